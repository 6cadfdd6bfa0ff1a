local bounded = require "sysdrill.bounded"
local columns = require "sysdrill.columns"
local output = require "sysdrill.output"
local units = require "sysdrill.units"

short_description = "Why is it slow? Where each process's time goes"
description = "Splits the time of each process's threads into CPU, file I/O, network, locks, sleep, other waits, " ..
    "waiting for a CPU, a cgroup's quota and page faults, keeping idle waiting apart. It then names what was waited " ..
    "on longest: the file, the connection, the lock and who held it, the neighbour or the cgroup. Filter by " ..
    "process, such as proc.name=nginx."
category = "Performance"
args = {}

local KINDS = {{"cpu", "CPU"}, {"file", "File"}, {"network", "Network"}, {"locks", "Locks"}, {"sleep", "Sleep"},
    {"other", "Other"}, {"idle", "Idle"}, {"runnable", "Runnable"}, {"throttled", "Throttled"}, {"faults", "Faults"}}
local PROCESS = {key = "proc.name", title = "Process", width = 15}
local PID = {key = "proc.pid", title = "PID", width = 7, right = true}
local SHOWN_PROCESSES, SHOWN_CAUSES = 30, 15
local SHOWN_CHOSEN = 5 -- of the sleeps and other waits, which every shell and daemon has, when room is short
local NEGLIGIBLE = 0.001 -- as a share of the longest cause

local waits

function on_init()
    output.start()
    waits = waits or sysdrill.waits({ended_limit = bounded.HISTORY_LIMIT})
    return true
end

local function duration_or_dash(ns)
    return ns > 0 and units.duration(ns) or "-"
end

local function print_processes(records)
    local list = {PROCESS, PID, columns.CONTAINER_NAME, {key = "threads", title = "Threads", width = 7, right = true}}
    for _, kind in ipairs(KINDS) do
        list[#list + 1] = {key = kind[1], title = kind[2], width = math.max(8, #kind[2]), right = true,
            format = duration_or_dash}
    end
    local report = columns.new(list)
    report:underlined_heading()
    for i = 1, output.json and #records or math.min(#records, SHOWN_PROCESSES) do
        report:row(records[i])
    end
    if not output.json and #records > SHOWN_PROCESSES then
        print(string.format("and %d less busy processes, which -j shows", #records - SHOWN_PROCESSES))
    end
end

local function with_details(on, cause)
    if cause.kind == "runnable" then
        return "a CPU, behind " .. on
    elseif cause.disk then
        return string.format("%s (%s for the disk)", on, units.duration(cause.disk))
    elseif cause.waker_tid then
        return string.format("%s, released by %s (%d)", on, cause.waker_name or "<NA>", cause.waker_tid)
    elseif cause.round_trip then
        local round_trip = cause.round_trip > 0 and units.duration(cause.round_trip) or "unknown"
        return string.format("%s (round trip %s, %d retransmitted)", on, round_trip, cause.retransmissions)
    end
    return on
end

local function print_causes(records)
    local causes = {}
    for _, record in ipairs(records) do
        for _, cause in ipairs(record.causes) do
            cause.order = #causes
            causes[#causes + 1] = setmetatable(cause, {__index = {
                ["proc.name"] = record["proc.name"], ["proc.pid"] = record["proc.pid"],
                ["container.name"] = record["container.name"],
            }})
        end
    end
    table.sort(causes, function(a, b)
        return a.time > b.time or (a.time == b.time and a.order < b.order)
    end)
    local report = columns.new({
        {key = "time", title = "Waited", width = 8, right = true, format = units.duration},
        {key = "calls", title = "Calls", width = 7, right = true},
        {key = "longest", title = "Longest", width = 8, right = true, format = units.duration},
        PROCESS,
        PID,
        columns.CONTAINER_NAME,
        {key = "kind", title = "Kind", width = 9},
        {key = "on", title = "On", width = 22, format = with_details},
    })
    print()
    report:underlined_heading()
    local shown, chosen = 0, 0
    for _, cause in ipairs(causes) do
        local is_chosen = cause.kind == "sleep" or cause.kind == "other"
        chosen = chosen + (is_chosen and 1 or 0)
        local gives_way = is_chosen and chosen > SHOWN_CHOSEN and #causes > SHOWN_CAUSES
        if shown < SHOWN_CAUSES and cause.time >= causes[1].time * NEGLIGIBLE and not gives_way then
            report:row(cause)
            shown = shown + 1
        end
    end
end

function on_capture_end()
    local records = waits:rows()
    print_processes(records)
    if not output.json then
        print_causes(records)
    end
    if #records == 0 then
        sysdrill.warn("no thread that passes the filter ran; -c stuck lists those that are blocked")
    end
end
