local bounded = require "sysdrill.bounded"
local clock = require "sysdrill.clock"
local columns = require "sysdrill.columns"
local output = require "sysdrill.output"
local units = require "sysdrill.units"

short_description = "A row for each connection, and how it went"
description = "Prints each IP connection soon after it closes, and the open ones at the end: its process, its two " ..
    "ends, the bytes received and sent, how long it lasted, and the outcome of connect. An error that ended it " ..
    "later follows the outcome."
category = "Net"
args = {}

local report, conns

local function lasted(ns, record)
    return (record.was_open and ">" or "") .. units.duration(ns) .. (record.is_open and "+" or "")
end

local function outcome_text(outcome, record)
    return record.error and outcome .. ", then " .. record.error or outcome
end

local function print_connection(record, seconds, nanoseconds)
    record.start = clock.at(seconds, nanoseconds)
    report:row(record, (record.error or record.outcome:sub(1, 1) == "E") and "red" or nil)
end

function on_init()
    output.start()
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
    conns = conns or sysdrill.conns({on_connection = print_connection, open_limit = bounded.OPEN_LIMIT})
    return true
end

function on_capture_start()
    report:underlined_heading()
    return true
end
