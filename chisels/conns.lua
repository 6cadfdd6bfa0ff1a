local bounded = require "sysdrill.bounded"
local calls = require "sysdrill.calls"
local clock = require "sysdrill.clock"
local columns = require "sysdrill.columns"
local fields = require "sysdrill.fields"
local output = require "sysdrill.output"
local units = require "sysdrill.units"

short_description = "A row for each connection, and how it went"
description = "Prints each IP connection soon after it closes, and the open ones at the end: its process, its two " ..
    "ends, the bytes received and sent, how long it lasted, and the outcome of connect. An error that ended it " ..
    "later follows the outcome."
category = "Net"
args = {}

local IS_ACCEPT = calls.set(calls.ACCEPTS)
local NOT_YET = calls.set({"EINPROGRESS", "EALREADY", "EINTR", "ERESTARTSYS", "ERESTARTNOINTR"})
local BREAKS = calls.set({"ECONNREFUSED", "ECONNRESET", "ECONNABORTED", "EPIPE", "ETIMEDOUT", "EHOSTUNREACH",
    "ENETUNREACH"})
-- A copy of the descriptor, from dup or fork, may be used after a close.
local GRACE = units.SECOND
-- A server's UDP socket is never closed, so its exchange with a peer is over after this much silence.
local DATAGRAM_TIMEOUT = 30 * units.SECOND

local read, report
-- Each connection is in one of these two, as its own key. The closed ones wait out the grace time.
local open, closed
-- These only help to find them.
local sockets = {} -- by descriptor id, then by peer: an unconnected UDP socket has many
local owned = {} -- by pid: the set of connections

local function lasted(ns, record)
    return (record.was_open and ">" or "") .. units.duration(ns) .. (record.is_open and "+" or "")
end

local function outcome_text(outcome, record)
    return record.error and outcome .. ", then " .. record.error or outcome
end

function on_init()
    output.start()
    read = fields.request({
        pid = "proc.pid",
        process = "proc.name",
        name = "fd.name",
        protocol = "fd.l4proto",
        is_server = "fd.is_server",
        client_address = "fd.cip",
        client_port = "fd.cport",
        server_address = "fd.sip",
        server_port = "fd.sport",
        target = "evt.arg.addr",
        result = "evt.res",
        latency = "evt.latency",
        bytes = "evt.io_bytes",
        direction = "evt.io_dir",
        option = "evt.arg.optname",
        option_value = "evt.arg.val",
    })
    report = columns.new({
        {key = "start", title = "Start", width = 12, json = clock.json, format = function(time)
            return clock.text(time, clock.TIME, 3)
        end},
        {key = "proc.name", title = "Process", width = 15},
        {key = "proc.pid", title = "PID", width = 7, right = true},
        columns.CONTAINER_NAME,
        {key = "fd.l4proto", title = "Proto", width = 5},
        {key = "client", title = "Client", width = 21},
        {key = "server", title = "Server", width = 21},
        {key = "received", title = "Received", width = 9, right = true, format = units.bytes},
        {key = "sent", title = "Sent", width = 9, right = true, format = units.bytes},
        {key = "duration", title = "Duration", width = 9, right = true, format = lasted},
        {key = "outcome", title = "Outcome", width = 12, format = outcome_text},
    })
    sysdrill.take_each_side()
    chisel.set_filter(string.format("(evt.dir=< and %s and (evt.is_io=true or %s)) or " ..
        "(evt.type=procexit and thread.ismain=true)", calls.ON_NETWORK,
        calls.named(calls.ACCEPTS, {"connect", "getsockopt", "close"})))
    chisel.set_interval_s(1)
    return true
end

function on_capture_start()
    report:underlined_heading()
    return true
end

local function endpoint(address, port)
    if not address or not port or port == 0 then
        return nil
    end
    return string.format(address:find(":") and "[%s]:%d" or "%s:%d", address, port)
end

local function note_ends(record)
    record.client = endpoint(read.client_address(), read.client_port()) or record.client
    record.server = endpoint(read.server_address(), read.server_port()) or record.server
    record["fd.l4proto"], record.role = read.protocol(), read.is_server() and "server" or "client"
end

local function disown(connection)
    local pid = connection.record["proc.pid"]
    if owned[pid] then
        owned[pid][connection] = nil
        owned[pid] = next(owned[pid]) and owned[pid] or nil
    end
end

-- A connection belongs to the process that last used it, which in a forking server is the child.
local function note_owner(connection)
    local record, pid = connection.record, read.pid() or -1
    if record["proc.pid"] ~= pid then
        disown(connection)
        owned[pid] = owned[pid] or {}
        owned[pid][connection] = true
    end
    record["proc.pid"], record["proc.name"] = pid, read.process()
    output.with_container(record)
end

local function peer_key()
    return read.protocol() ~= "tcp" and read.name() or ""
end

local function begin(id, outcome, start)
    local connection = {id = id, peer = peer_key(), number = evt.get_num(), last_used = clock.now()}
    connection.record = {start = start, outcome = outcome, received = 0, sent = 0}
    open:put(connection, connection)
    sockets[id] = sockets[id] or {}
    sockets[id][connection.peer] = connection
    note_ends(connection.record)
    note_owner(connection)
    return connection
end

local function close(connection)
    if open:remove(connection) then
        connection.last_used = clock.now()
        closed:put(connection, connection)
    end
end

local function note_error(record, name)
    if record.outcome == "pending" then
        record.outcome = name
    elseif record.outcome ~= name then
        record.error = record.error or name
    end
end

local function on_connect(id, connection)
    local result = read.result() or "SUCCESS"
    local outcome = (result == "SUCCESS" or result == "EISCONN") and "connected" or NOT_YET[result] and "pending"
    if connection and connection.record.outcome == "pending" then
        connection.record.outcome = outcome or result
        return
    elseif connection and result == "EISCONN" then
        return
    elseif connection then
        close(connection)
    end
    connection = begin(id, outcome or result, clock.now() - (read.latency() or 0))
    connection.record.server = connection.record.server or read.target()
    if not outcome then
        close(connection)
    end
end

local function on_socket_error_read(connection)
    if not connection or not (read.option() or ""):find("SO_ERROR") or read.result() ~= "SUCCESS" then
        return
    end
    local name = (read.option_value() or ""):match("E%u+")
    if name then
        note_error(connection.record, name)
    elseif connection.record.outcome == "pending" then
        connection.record.outcome = "connected"
    end
end

local function on_io(id, connection)
    local bytes = read.bytes()
    if not bytes then
        local result = read.result()
        if connection and BREAKS[result] then
            note_error(connection.record, result)
        end
        return
    end
    if not connection then
        local is_stream = read.protocol() == "tcp"
        connection = begin(id, is_stream and "already open" or "datagrams", clock.now())
        connection.record.was_open = is_stream or nil
    end
    local record, side = connection.record, read.direction() == "read" and "received" or "sent"
    record[side], connection.last_used = record[side] + bytes, clock.now()
    if closed:remove(connection) then
        open:put(connection, connection)
    end
    if record.outcome == "pending" and bytes > 0 then
        record.outcome = "connected"
    end
    if not record.client then
        note_ends(record)
    end
    note_owner(connection)
end

local function on_close(id)
    for _, connection in pairs(sockets[id] or {}) do
        if connection.record["proc.pid"] == read.pid() then
            close(connection)
        end
    end
end

local function on_process_exit(pid)
    for connection in pairs(owned[pid] or {}) do
        close(connection)
    end
end

function on_event()
    local name, id = evt.get_type(), sysdrill.descriptor_id()
    if name == "procexit" then
        on_process_exit(read.pid() or -1)
        return
    elseif not id then
        return
    end
    local connection = sockets[id] and sockets[id][peer_key()]
    if name == "connect" then
        on_connect(id, connection)
    elseif name == "getsockopt" then
        on_socket_error_read(connection)
    elseif name == "close" then
        on_close(id)
    elseif not IS_ACCEPT[name] then
        on_io(id, connection)
    elseif read.result() == "SUCCESS" then
        begin(id, "accepted", clock.now())
    end
end

local function forget(connection)
    local peers = sockets[connection.id]
    if peers and peers[connection.peer] == connection then
        peers[connection.peer] = nil
        sockets[connection.id] = next(peers) and peers or nil
    end
    open:remove(connection)
    closed:remove(connection)
    disown(connection)
end

-- `now` is for one that is still open.
local function print_and_forget(connection, now)
    local record = connection.record
    record.is_open, record.duration = now ~= nil, math.max((now or connection.last_used) - record.start, 0)
    forget(connection)
    report:row(record, (record.error or record.outcome:find("^E")) and "red" or nil)
end

open = bounded.map({what = "open connections", loss = "the oldest are printed early, and may get a second row",
    owner = "descriptor", owner_of = function(connection)
        return connection.id
    end,
    release = function(connection, _, is_gone)
        print_and_forget(connection, not is_gone and clock.now() or nil)
    end})
closed = bounded.map({what = "connections that have just closed", loss = "some may get a second row",
    release = function(connection)
        print_and_forget(connection)
    end})

local function in_order(list, more)
    for _, connection in ipairs(more) do
        list[#list + 1] = connection
    end
    table.sort(list, function(a, b)
        return a.number < b.number
    end)
    return ipairs(list)
end

function on_interval(seconds, nanoseconds)
    local now = clock.at(seconds, nanoseconds)
    -- One that has moved no data may have gone to a child that has yet to speak, so it is given longer.
    local over = closed:values(function(connection)
        local record = connection.record
        local is_unused = record.outcome == "accepted" and record.received + record.sent == 0
        return now - connection.last_used >= (is_unused and 60 * GRACE or GRACE)
    end)
    local silent = open:values(function(connection)
        return connection.record.outcome == "datagrams" and now - connection.last_used >= DATAGRAM_TIMEOUT
    end)
    for _, connection in in_order(over, silent) do
        print_and_forget(connection)
    end
    return true
end

function on_capture_end(seconds, nanoseconds)
    local now = clock.at(seconds, nanoseconds)
    for _, connection in in_order(closed:values(), open:values()) do
        print_and_forget(connection, open.items[connection] and now)
    end
end
