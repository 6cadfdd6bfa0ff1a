local clock = require "sysdrill.clock"
local columns = require "sysdrill.columns"
local output = require "sysdrill.output"

short_description = "Processes that died badly, and why"
description = "Prints each process that ended by a signal or with a status other than 0: with the signal's " ..
    "sender, a fault's address, or the cgroup whose limit called the OOM killer. The filter " ..
    "death.cause!=failure leaves out the exit statuses."
category = "Errors"
args = {}

local FIELDS = {
    "proc.name", "proc.pid", "proc.ppid", "proc.cmdline", "death.cause", "death.summary", "death.status",
    "death.signal", "death.core", "death.sender", "death.sender.pid", "death.sender.name", "death.sender.uid",
    "death.sender.ppid", "death.sender.pname", "death.fault.tid", "death.oom.scope", "death.oom.cgroup",
    "death.oom.limit",
}
local COLORS = {oom = "red", crash = "red", signal = "yellow"}

local handles, layout, count = {}, nil, 0

local function time_of_day(time)
    return clock.text(time, clock.TIME, 3)
end

function on_init()
    output.start()
    for _, name in ipairs(FIELDS) do
        handles[name] = chisel.request_field(name)
    end
    chisel.set_filter("death.cause!=success")
    layout = columns.new({
        {key = "evt.time", title = "TIME", width = 12, format = time_of_day, json = clock.json},
        columns.CONTAINER_NAME,
        {key = "proc.name", title = "PROCESS", width = 15},
        {key = "proc.pid", title = "PID", width = 7, right = true},
        {key = "death.summary", title = "DEATH"},
    })
    return true
end

function on_event()
    local record = output.with_container({["evt.time"] = clock.now()})
    for name, handle in pairs(handles) do
        record[name] = evt.field(handle)
    end
    -- As text, since a Lua number would round an address.
    record["death.fault.address"] = record["death.fault.tid"] and record["death.summary"]:match("0x%x+")
    count = count + 1
    if count == 1 then
        layout:heading()
    end
    layout:row(record, COLORS[record["death.cause"]])
end

function on_capture_end()
    if count == 0 and not output.json then
        print("No process died badly.")
    end
end
