local columns = require "sysdrill.columns"
local snapshot = require "sysdrill.snapshot"

short_description = "The IP sockets, like netstat"
description = "Lists the IP sockets with their state and owner, as they are at the first event that passes the " ..
    "command line's filter."
category = "System State"

local given = snapshot.declare_filter("Which sockets to list, such as fd.sport=80.")

local function has_peer(socket)
    return socket.cip ~= nil and socket.cport ~= 0
end

local function owner(name, record)
    return string.format("%d/%d/%s", record["thread.tid"], record["proc.pid"], name)
end

snapshot.define(given, function(filter)
    local report = columns.new({
        {key = "fd.l4proto", title = "Proto", width = 5},
        {key = "server", title = "Server Address", width = 24},
        {key = "client", title = "Client Address", width = 24},
        {key = "state", title = "State", width = 14},
        columns.CONTAINER_NAME,
        {key = "proc.name", title = "TID/PID/Program Name", format = owner},
    })
    report:heading()
    snapshot.each_descriptor(filter, function(thread, _, socket)
        if not socket.l4proto then
            return
        end
        local anywhere = socket.type == "ipv6" and "::" or "0.0.0.0"
        local record = snapshot.record_of(thread)
        record["fd.l4proto"], record.state = socket.l4proto, socket.state
        record.server = string.format("%s:%d", socket.sip or anywhere, socket.sport or 0)
        record.client = has_peer(socket) and string.format("%s:%d", socket.cip, socket.cport) or anywhere .. ":*"
        report:row(record)
    end)
end)
