local arguments = require "sysdrill.arguments"
local calls = require "sysdrill.calls"
local clock = require "sysdrill.clock"
local columns = require "sysdrill.columns"
local counter = require "sysdrill.counter"
local machine = require "sysdrill.machine"
local output = require "sysdrill.output"
local units = require "sysdrill.units"

short_description = "A line of vital signs for each interval"
description = "Prints for each interval the system calls, context switches, forks, failed calls, and file and " ..
    "network bytes in it, of the processes that pass the filter. Live, it adds vmstat's columns for the whole " ..
    "machine: runnable and blocked tasks, memory in KiB, pages swapped in and out, and CPU percentages."
category = "Performance"

local given = arguments.declare({
    {name = "seconds", description = "The length of an interval; 1 by default.", argtype = "int", optional = true,
        least = 0.01, default = 1},
})

local COUNTED = {
    {key = "calls", width = 8, filter = calls.EXIT},
    {key = "switches", width = 8, filter = "evt.type=switch"},
    {key = "forks", width = 5, filter = calls.named(calls.FORKS) .. " and evt.dir=< and evt.rawres>0"},
    {key = "errors", width = 6, filter = calls.FAILED},
    {key = "file_in", filter = calls.FILE_IO .. " and evt.io_dir=read", is_bytes = true},
    {key = "file_out", filter = calls.FILE_IO .. " and evt.io_dir=write", is_bytes = true},
    {key = "net_in", filter = calls.NETWORK_IO .. " and evt.io_dir=read", is_bytes = true},
    {key = "net_out", filter = calls.NETWORK_IO .. " and evt.io_dir=write", is_bytes = true},
}
local MACHINE_COLUMNS = {{"r", 3}, {"b", 3}, {"swpd", 7}, {"free", 9}, {"buff", 7}, {"cache", 9}, {"si", 4}, {"so", 4},
    {"us", 3}, {"sy", 3}, {"id", 3}, {"wa", 3}, {"st", 3}}

local counters, report, previous_sample
local lines_since_heading, printed_until = 0, nil
local has_switches = false

local function make_report()
    local digits = given.seconds % 1 ~= 0 and 3 or nil
    local list = {
        {key = "evt.time", title = "date       time", width = digits and 23 or 19, json = clock.json,
            format = function(time)
                return clock.text(time, clock.DATE_AND_TIME, digits)
            end},
        columns.CONTAINER_NAME,
    }
    for _, counted in ipairs(COUNTED) do
        local format = counted.is_bytes and units.bytes or nil
        list[#list + 1] = {key = counted.key, width = counted.width or 9, right = true, format = format}
    end
    for _, column in ipairs(sysdig.is_live() and MACHINE_COLUMNS or {}) do
        list[#list + 1] = {key = column[1], width = column[2], right = true}
    end
    return columns.new(list)
end

local function make_counters()
    local made = {}
    for _, counted in ipairs(COUNTED) do
        -- A table needs a key, and evt.count is the same for every event.
        made[counted.key] = counter.new({
            keys = counter.keys("evt.count"),
            sum = counted.is_bytes and "evt.io_bytes" or "evt.count",
            filter = counted.filter,
        })
    end
    return made
end

function on_init()
    output.start()
    counters, report = counters or make_counters(), make_report()
    chisel.set_precise_interval_ns(given.seconds * units.SECOND)
    return true
end

function on_capture_start()
    previous_sample = sysdig.is_live() and machine.sample()
    has_switches, printed_until = sysdig.is_live(), nil
    report:heading()
    return true
end

local function machine_figures()
    local sample = machine.sample()
    local figures, all_ticks = sample.levels, 0
    for name, pages in pairs(sample.swapped) do
        figures[name] = pages - previous_sample.swapped[name]
    end
    for name, ticks in pairs(sample.ticks) do
        all_ticks = all_ticks + ticks - previous_sample.ticks[name]
    end
    for name, ticks in pairs(all_ticks > 0 and sample.ticks or {}) do
        figures[name] = math.max(math.floor((ticks - previous_sample.ticks[name]) / all_ticks * 100 + 0.5), 0)
    end
    previous_sample = sample
    return figures
end

-- One record, or under -pc one for each container. None if nothing was counted.
local function take_records()
    local records, by_container = {}, {}
    for _, counted in ipairs(COUNTED) do
        for _, row in ipairs(counters[counted.key]:take()) do
            local container = row[2] or ""
            if not by_container[container] then
                by_container[container] = {["container.name"] = row[2]}
                records[#records + 1] = by_container[container]
            end
            local record = by_container[container]
            record[counted.key] = (record[counted.key] or 0) + row.value
            has_switches = has_switches or counted.key == "switches"
        end
    end
    return records
end

local function repeat_heading_each_screen(line_count)
    local height = sysdig.get_terminal_info().height
    lines_since_heading = lines_since_heading + line_count
    if height > 2 and lines_since_heading > height - 2 then
        report:heading()
        lines_since_heading = line_count
    end
end

local function print_interval(end_time, records)
    local figures = previous_sample and machine_figures() or {}
    records[1] = records[1] or {}
    repeat_heading_each_screen(#records)
    for _, record in ipairs(records) do
        for _, counted in ipairs(COUNTED) do
            -- A recording with a filter may hold no switches, and 0 would then be untrue.
            record[counted.key] = record[counted.key] or ((has_switches or counted.key ~= "switches") and 0 or nil)
        end
        for name, figure in pairs(figures) do
            record[name] = figure
        end
        record["evt.time"] = end_time
        report:row(record)
    end
    printed_until = end_time
end

function on_interval(seconds, nanoseconds, span)
    print_interval(clock.at(seconds, nanoseconds) + span, take_records())
    return true
end

function on_capture_end(seconds, nanoseconds)
    local records = take_records()
    -- The machine can be busy though nothing passes the filter. Its CPU figures move in ticks of 10 ms.
    local has_ticked = previous_sample and printed_until and
        clock.at(seconds, nanoseconds) - printed_until >= 10 * units.MILLISECOND
    if #records > 0 or has_ticked or (not printed_until and seconds > 0) then
        print_interval(clock.at(seconds, nanoseconds), records)
    end
end
