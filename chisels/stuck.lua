local arguments = require "sysdrill.arguments"
local columns = require "sysdrill.columns"
local glance = require "sysdrill.glance"
local output = require "sysdrill.output"

short_description = "Blocked threads, and who holds them up"
description = "Lists the threads that have not run for a second or more: the call, what it waits for, and who " ..
    "has the other end of a lock, a mutex, a pipe or a local connection. It names each deadlock's circle. " ..
    "Live, it answers after a second, or at the end if -M or --run gives one."
category = "Performance"

local given = arguments.declare({
    {
        name = "all",
        description = "The word all lists the idle threads too.",
        argtype = "string",
        optional = true,
        choices = {"all"},
    },
})

local LOOK_SECONDS = 1.2
-- So few idle threads are listed anyway, as they are then probably the ones that were asked about.
local FEW = 12
local COLORS = {deadlocked = "red", stuck = "yellow"}
local SPANS = {{2 * 86400, 86400, "d"}, {2 * 3600, 3600, "h"}, {120, 60, "min"}, {10, 1, "s"}}

local rows, layout

-- Cut, and never rounded up.
local function span(ns)
    local seconds = ns / 1e9
    for _, unit in ipairs(SPANS) do
        if seconds >= unit[1] then
            return string.format("%d %s", math.floor(seconds / unit[2]), unit[3])
        end
    end
    return string.format("%.1f s", math.floor(seconds * 10) / 10)
end

function on_init()
    output.start()
    glance.end_after(LOOK_SECONDS)
    rows = rows or sysdrill.stuck()
    layout = columns.new({
        columns.CONTAINER_NAME,
        {key = "proc.name", title = "THREAD", width = 15},
        {key = "thread.tid", title = "TID", width = 7, right = true},
        {key = "duration", title = "AT LEAST", width = 8, right = true, format = span},
        {key = "state", title = "STATE", width = 8, cut = true, format = function(state)
            return state == "uninterruptible" and "D" or state
        end},
        {key = "call", title = "CALL", width = 15},
        {key = "wchan", title = "WCHAN", width = 21, cut = true},
        {key = "summary", title = "WAITS FOR"},
    })
    return true
end

local function print_rows(list, title)
    if #list > 0 and title and not output.json then
        print("\n" .. title)
    end
    for i, row in ipairs(list) do
        if i == 1 then
            layout:heading()
        end
        layout:row(row, COLORS[row.level])
    end
    for _, row in ipairs(output.json and {} or list) do
        if row.circle then
            print("\n" .. output.paint("red", "Deadlock: " .. row.circle .. "."))
        end
    end
end

function on_capture_end()
    local present, idle, ended = {}, {}, {}
    for _, row in ipairs(rows()) do
        if not output.containers then
            row["container.id"], row["container.name"] = nil, nil
        end
        table.insert(row.ended and ended or row.level == "idle" and idle or present, row)
    end
    if given.all or output.json or (#present == 0 and #idle <= FEW) then
        for _, row in ipairs(idle) do
            table.insert(present, row)
        end
        idle = {}
    end
    print_rows(present)
    if #present == 0 and not output.json then
        print(#idle > 0 and "No thread is stuck." or "No thread is blocked.")
    end
    if #idle > 0 then
        print(string.format("%sIdle threads, which `-c stuck all` lists: %d", #present > 0 and "\n" or "", #idle))
    end
    print_rows(ended, "Stuck earlier, and no longer:")
end
