local arguments = require "sysdrill.arguments"
local calls = require "sysdrill.calls"
local output = require "sysdrill.output"
local units = require "sysdrill.units"

short_description = "The slowest system calls"
description = "Lists the ten longest system calls, with their enter and exit lines. Calls that idle threads wait " ..
    "in are left out; the waits chisel accounts for those."
category = "Performance"

local given = arguments.declare({calls.WITH_WAITS_ARGUMENT})

local SHOWN = 10

local slowest

function on_init()
    output.start()
    slowest = slowest or sysdrill.slowest({filter = calls.working(given.with_waits), count = SHOWN})
    return true
end

local function print_line(call, event, direction, latency)
    local container = call["container.id"] and string.format("%s (%s) ", call["container.name"], call["container.id"])
    print(string.format("%d) %d.%09d %s%s (%d) %s %s %s", event["evt.num"], math.floor(latency / units.SECOND),
        latency % units.SECOND, container or "", call["proc.name"] or "<NA>", call["thread.tid"], direction,
        call["evt.type"], event["evt.args"] or ""))
end

function on_capture_end()
    for _, call in ipairs(slowest:rows()) do
        if output.json then
            output.print_json(call)
        else
            if call.enter then
                print_line(call, call.enter, ">", 0)
            end
            print_line(call, call.exit, "<", call["evt.latency"])
        end
    end
end
