-- Whole chisels that show the state at the first event that passes the command line's filter, and then stop.
local arguments = require "sysdrill.arguments"
local output = require "sysdrill.output"

local snapshot = {}

local function in_order(by_number)
    local numbers, values = {}, {}
    for number in pairs(by_number) do
        numbers[#numbers + 1] = number
    end
    table.sort(numbers)
    for i, number in ipairs(numbers) do
        values[i] = by_number[number]
    end
    return values, numbers
end

-- The keys that all these chisels give for a thread.
function snapshot.record_of(thread)
    local record = {["thread.tid"] = thread.tid, ["proc.pid"] = thread.pid, ["proc.name"] = thread.comm}
    if output.containers then
        record["container.id"] = thread.container_id
        record["container.name"] = output.container_label(thread.container_id, thread.container_name)
    end
    return record
end

-- Calls visit(thread, number, descriptor) in order, once for each descriptor of a process.
function snapshot.each_descriptor(filter, visit)
    for _, thread in ipairs((in_order(sysdrill.get_threads(filter, true)))) do
        local descriptors, numbers = in_order(thread.fdtable)
        for i, descriptor in ipairs(descriptors) do
            visit(thread, numbers[i], descriptor)
        end
    end
end

function snapshot.threads(filter)
    return (in_order(sysdrill.get_threads(filter)))
end

function snapshot.declare_filter(description)
    return arguments.declare({{name = "filter", description = description, argtype = "filter", optional = true}})
end

-- Sets the chisel's callbacks. `show` gets the filter among the `given` arguments.
function snapshot.define(given, show)
    local shown

    local function show_once()
        if not shown then
            shown = true
            show(given.filter)
            sysdig.end_capture()
        end
        return true
    end

    function _G.on_init()
        output.start()
        shown = false
        -- There are no threads yet, but a mistake in the filter is refused before the capture starts.
        sysdrill.get_threads(given.filter)
        -- A quiet process may never give an event.
        if sysdig.is_live() and sysdig.get_filter() == "" then
            chisel.set_precise_interval_ns(1e8)
        end
        return true
    end

    _G.on_event = show_once
    _G.on_interval = show_once

    function _G.on_capture_end()
        if sysdig.get_filter() == "" then
            show_once()
        elseif not shown then
            sysdrill.warn("no event passed the filter, which chooses the moment to show. To choose rows, " ..
                "put a filter straight after the chisel's name, in quotes")
        end
    end
end

return snapshot
