local calls = require "sysdrill.calls"
local json = require "sysdrill.json"
local metrics = require "sysdrill.summary_metrics"
local output = require "sysdrill.output"

short_description = "The overview page of Sysdig Inspect"
description = "Prints the totals and timelines of a capture, as the JSON that Sysdig Inspect reads."
category = "Misc"
args = {
    {
        name = "samples_and_filter",
        description = "How many points a timeline has, 400 unless given; and after a space or a comma, a filter.",
        argtype = "string",
        optional = true,
    },
}

local MOST_POINTS, MOST_NAMES = 10000, 1000000
-- The capture's length is not known until its end. So it is counted in slices, which double in length whenever there
-- are too many of them, and each of which then goes to the point that holds its middle.
local SLICES_PER_POINT = 16

local point_count, filter = 400, nil
local field = {}
local slices, slice_length = {}, 1000
local first_time, progress
local containers = {}
local seen, seen_count = {}, 0 -- by metric, the values that it has counted

function on_set_arg(_, text)
    local count, rest = text:match("^(%d+)[ ,]*(.*)$")
    if not count or tonumber(count) > MOST_POINTS then
        output.refuse("the number of samples must be from 0 to %d, not '%s'", MOST_POINTS, text)
    end
    point_count = tonumber(count) > 0 and tonumber(count) or point_count
    filter = rest ~= "" and rest or nil
    return true
end

function on_init()
    sysdrill.take_exact_text()
    sysdrill.take_each_side()
    for key, name in pairs(metrics.FIELDS) do
        field[key] = chisel.request_field(name)
    end
    if filter then
        sysdig.set_filter(filter)
    end
    chisel.set_filter("(" .. calls.EXIT .. ") or evt.type in (signaldeliver, request)")
    chisel.set_interval_s(1)
    return true
end

local function double_slices()
    local joined = {}
    for index, slice in pairs(slices) do
        local into = math.floor(index / 2)
        joined[into] = joined[into] or {}
        for metric, value in pairs(slice) do
            joined[into][metric] = (joined[into][metric] or 0) + value
        end
    end
    slices, slice_length = joined, 2 * slice_length
end

local function since_start(seconds, nanoseconds)
    if not first_time then
        local text = string.rep("0", 10) .. (sysdig.get_firstevent_ts() or "")
        first_time = {tonumber(text:sub(1, -10)), tonumber(text:sub(-9))}
    end
    return math.max((seconds - first_time[1]) * 1e9 + nanoseconds - first_time[2], 0)
end

local function slice_at(time)
    while time / slice_length >= 2 * SLICES_PER_POINT * point_count do
        double_slices()
    end
    local index = math.floor(time / slice_length)
    slices[index] = slices[index] or {}
    return slices[index]
end

local slice
local event = {}

function event.get(key)
    return evt.field(field[key])
end

function event.add(metric, amount)
    slice[metric] = (slice[metric] or 0) + (amount or 1)
end

-- Counts a value where it first appears.
function event.add_new(metric, value)
    seen[metric] = seen[metric] or {}
    if value and not seen[metric][value] then
        seen[metric][value], seen_count = seen_count < MOST_NAMES or nil, seen_count + 1
        if seen_count == MOST_NAMES then
            sysdrill.warn("there are over a million files and connections, so later ones may count more than once")
        end
        event.add(metric)
    end
end

function on_event()
    slice = slice_at(since_start(evt.get_ts()))
    metrics.count(event, evt.get_type())
    return false
end

-- Each is {time, values}, and holds until the next.
local censuses = {}
local has_levels

local function take_census(time)
    local values = metrics.census(containers)
    has_levels = values ~= nil
    table.insert(censuses, {time, values or {}})
end

function on_capture_start()
    if not progress then
        progress = 0
        take_census(0)
    end
    return true
end

local opening = '{"slices": ['

local function print_slice(text)
    sysdrill.write(opening .. text)
    io.flush()
    opening = ""
end

function on_interval(seconds, nanoseconds)
    local time, percent = since_start(seconds, nanoseconds), math.floor(sysdig.get_read_progress())
    if time - censuses[#censuses][1] >= SLICES_PER_POINT * slice_length then
        take_census(time)
    end
    if percent > progress and percent < 100 then
        progress = percent
        print_slice(string.format('{"progress": %d},', percent))
    end
    return true
end

local function values_of(metric, span)
    local values, latest = {}, 1
    for point = 1, point_count do
        while censuses[latest + 1] and censuses[latest + 1][1] <= span * point / point_count do
            latest = latest + 1
        end
        values[point] = censuses[latest][2][metric.id] or 0
    end
    for index, each in pairs(slices) do
        local point = math.min(math.floor((index + 0.5) * slice_length / span * point_count) + 1, point_count)
        values[point] = values[point] + (each[metric.id] or 0)
    end
    return values
end

local function describe(metric, start, span)
    local data = {tot = 0, max = 0, timeLine = {}, noteworthy = metric.noteworthy or false}
    data.aggregation = metric.is_level and "avg" or "sum"
    data.excludable = not metric.always
    for point, value in ipairs(values_of(metric, span)) do
        local offset = string.format("%.0f", math.floor(span * (point - 1) / point_count))
        data.timeLine[point] = {t = sysdig.add_ts(start, offset), v = value}
        data.max = math.max(data.max, value)
        data.tot = metric.is_level and data.max or data.tot + value
    end
    return {
        name = metric.name, desc = metric.description, category = metric.category, data = data,
        targetView = metric.view, targetViewFilter = metric.filter, targetViewSortingCol = metric.column,
        targetViewTitle = metric.filter and metric.name, drillDownKey = metric.key or "NONE",
    }
end

function on_capture_end(seconds, nanoseconds)
    local span = math.max(since_start(seconds, nanoseconds), 1)
    local start = sysdig.make_ts(first_time[1], first_time[2])
    take_census(span)
    local described = {}
    for _, metric in ipairs(metrics.LIST) do
        local entry = describe(metric, start, span)
        if entry.data.tot > 0 or metric.always and (has_levels or not metric.is_level) then
            table.insert(described, entry)
        end
    end
    local info = {
        IndexFormatVersion = 1, startTs = start, endTs = sysdig.make_ts(seconds, nanoseconds), durationNs = span,
        containers = next(containers) and containers or json.verbatim("{}"), categories = metrics.CATEGORIES,
    }
    print_slice(json.encode({progress = 100, data = {metrics = described, info = info}}) .. "]}\n")
end
