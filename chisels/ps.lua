local columns = require "sysdrill.columns"
local snapshot = require "sysdrill.snapshot"
local units = require "sysdrill.units"

short_description = "The threads, like ps"
description = "Lists the threads with their user, memory and descriptor limit, as they are at the first event " ..
    "that passes the command line's filter."
category = "System State"

local given = snapshot.declare_filter("Which threads to list, such as proc.name=nginx.")

local function kibibytes(count)
    return units.bytes(count * 1024)
end

snapshot.define(given, function(filter)
    local report = columns.new({
        {key = "thread.tid", title = "TID", width = 7},
        {key = "proc.pid", title = "PID", width = 7},
        {key = "user.name", title = "USER", width = 11},
        {key = "proc.vmsize", title = "VIRT", width = 10, format = kibibytes},
        {key = "proc.vmrss", title = "RES", width = 10, format = kibibytes},
        {key = "proc.fdlimit", title = "FDLIMIT", width = 9},
        columns.CONTAINER_NAME,
        {key = "proc.name", title = "CMD"},
    })
    report:heading()
    for _, thread in ipairs(snapshot.threads(filter)) do
        local record = snapshot.record_of(thread)
        record["user.name"], record["proc.fdlimit"] = thread.username, thread.fdlimit
        record["proc.vmsize"], record["proc.vmrss"] = thread.vmsize_kb, thread.vmrss_kb
        report:row(record)
    end
end)
