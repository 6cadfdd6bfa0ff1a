local arguments = require "sysdrill.arguments"
local columns = require "sysdrill.columns"
local output = require "sysdrill.output"
local top = require "sysdrill.top"
local units = require "sysdrill.units"

short_description = "Requests by target, with errors and percentiles"
description = "Ranks the HTTP, gRPC, DNS, Redis, PostgreSQL and MySQL requests that processes serve and make, " ..
    "and counts the connections that are encrypted."
category = "Application"

local given = arguments.declare({
    {name = "by", description = "time, which is their total and the default; count, failed, longest or bytes.",
        argtype = "string", optional = true, choices = {"time", "count", "failed", "longest", "bytes"},
        default = "time"},
    {name = "rows", description = "How many rows to show: 30 by default, and 0 for all.", argtype = "int",
        optional = true, least = 0, default = 30},
    {name = "keys", description = "Fields to group by in place of the usual, such as proc.name,req.status.",
        argtype = "string", optional = true, is_word = true},
})

local function figure(key, title, format)
    return {key = key, title = title, width = 8, right = true, format = format}
end

local FIGURES = {
    figure("count", "Count", units.count), figure("failed", "Failed", units.count),
    figure("total_time", "Total", units.duration), figure("p50", "p50", units.duration),
    figure("p90", "p90", units.duration), figure("p99", "p99", units.duration),
    figure("longest", "Longest", units.duration),
}
local USUAL_KEYS = {
    {"proc.name", "Process"}, {"req.proto", "Protocol"}, {"req.side", "Side"}, {"req.method", "Method"},
    {"req.target", "Target"},
}
local ENCRYPTED_KEYS = {{"proc.name", "Process"}, {"evt.arg.proto", "Protocol"}, {"fd.sport", "Port"},
    {"evt.arg.name", "Server name"}}
local KEY_WIDTH_LIMIT = 40
local CLEAR_SCREEN = "\27[2J\27[H"
local LINES_BESIDE_ROWS = 8

local keys, encrypted_keys, totals, encrypted

local function names_of(list)
    local names = {}
    for i, key in ipairs(list) do
        names[i] = key[1]
    end
    return names
end

-- Gives the rows' keys the names of their fields, and returns the columns for them.
local function name_keys(rows, list, figures)
    local shown = {unpack(figures)}
    for i, key in ipairs(list) do
        local width = #key[2]
        for _, row in ipairs(rows) do
            width = math.max(width, #row[i])
            row[key[1]], row[i] = row[i] ~= "" and row[i] or nil, nil
        end
        shown[#shown + 1] = {key = key[1], title = key[2], width = math.min(width, KEY_WIDTH_LIMIT)}
    end
    return columns.new(shown)
end

local function print_rows(rows, list, figures)
    local layout = name_keys(rows, list, figures)
    layout:heading()
    for _, row in ipairs(rows) do
        layout:row(row)
    end
end

local function print_remarks(rows, shown_count)
    local sums = {unanswered = 0, pending = 0, unknown = 0}
    for _, row in ipairs(rows) do
        for name, sum in pairs(sums) do
            sums[name] = sum + row[name]
        end
    end
    for _, remark in ipairs({
        {#rows - shown_count, "Rows not shown: %d."},
        {sums.unanswered, "Failed for want of a reply: %d (req.status=none)."},
        {sums.pending, "Still waiting at the end: %d (req.status=pending)."},
        {sums.unknown, "Outcome not captured, and not counted as failed: %d (req.status=unknown)."},
    }) do
        if remark[1] > 0 then
            print(string.format(remark[2], remark[1]))
        end
    end
end

local function print_encrypted(limit)
    local rows = encrypted:rows(limit)
    if #rows == 0 then
        return
    end
    for _, row in ipairs(rows) do
        row.encrypted_connections, row.value = row.value, nil
    end
    if not output.json then
        print("\nEncrypted connections, whose requests cannot be read:")
    end
    print_rows(rows, encrypted_keys, {figure("encrypted_connections", "Count", units.count)})
end

local function report(limit)
    local rows = totals:rows(given.by)
    local shown = {}
    for i = 1, limit > 0 and math.min(limit, #rows) or #rows do
        shown[i] = rows[i]
    end
    print_rows(shown, keys, FIGURES)
    if not output.json then
        print_remarks(rows, #shown)
    end
    print_encrypted(limit)
end

local function redraws()
    return sysdig.is_live() and sysdig.is_tty() and not output.json
end

function on_init()
    output.start()
    if not totals then
        keys = given.keys and top.chosen_keys(given.keys) or top.keys_with_container(1, unpack(USUAL_KEYS))
        encrypted_keys = top.keys_with_container(1, unpack(ENCRYPTED_KEYS))
        totals = sysdrill.requests({keys = names_of(keys)})
        encrypted = sysdrill.top({keys = names_of(encrypted_keys), optional = names_of(encrypted_keys),
            sum = "evt.count", filter = "evt.type=encrypted"})
    end
    if redraws() then
        chisel.set_interval_s(1)
    end
    return true
end

function on_interval()
    sysdrill.write(CLEAR_SCREEN)
    local room = math.max(sysdig.get_terminal_info().height - LINES_BESIDE_ROWS, 1)
    report(given.rows > 0 and math.min(given.rows, room) or room)
    return true
end

function on_capture_end()
    if redraws() then
        sysdrill.write(CLEAR_SCREEN)
    end
    report(given.rows)
end
