-- The standard top table. A row is an array of key texts with a `value`. A view has the keys of the `viz` table that
-- print_sorted_table takes.
local bounded = require "sysdrill.bounded"
local json = require "sysdrill.json"
local units = require "sysdrill.units"

local ranking = {}

local COLUMN_WIDTH = 20
local RULE = string.rep("-", 80)

-- Exactly `width` bytes, of which the last is a space.
function ranking.fit(text, width)
    if #text < width then
        return text .. string.rep(" ", width - #text)
    end
    return width > 0 and text:sub(1, width - 1) .. " " or ""
end

local function comes_before(a, b)
    if a.value ~= b.value then
        return a.value > b.value
    end
    for i = 1, math.min(#a, #b) do
        if a[i] ~= b[i] then
            return a[i] < b[i]
        end
    end
    return #a < #b
end

-- Sorts the rows in place, largest first and ties by key, and keeps the first `limit`, or all for 0.
function ranking.first(rows, limit)
    table.sort(rows, comes_before)
    for i = #rows, (limit > 0 and limit or #rows) + 1, -1 do
        rows[i] = nil
    end
    return rows
end

local Tally = {}
Tally.__index = Tally

local function value_of(row)
    return row.value
end

-- Adds up rows that have the same keys, or takes the mean of those that say how many `samples` their value is the
-- mean of.
function ranking.tally()
    local rows = bounded.map({what = "rows", loss = "some small amounts are left out", limit = bounded.ROW_LIMIT,
        worth = value_of})
    return setmetatable({by_key = rows}, Tally)
end

function Tally:add(row)
    local key = table.concat(row, "\0")
    local known = self.by_key.items[key]
    if not known then
        self.by_key:put(key, {value = row.value, samples = row.samples, unpack(row)})
    elseif row.samples then
        known.samples = known.samples + row.samples
        known.value = known.value + (row.value - known.value) * row.samples / known.samples
    else
        known.value = known.value + row.value
    end
end

function Tally:rows(limit)
    return ranking.first(self.by_key:values(), limit)
end

local function value_text(value, view, span)
    if view.value_units == "bytes" then
        return units.bytes(value)
    elseif view.value_units == "time" then
        return units.duration(value)
    elseif view.value_units == "timepct" then
        return string.format("%.2f%%", span > 0 and value / span * 100 or 0)
    end
    return units.count(value)
end

function ranking.print_text(rows, view, span)
    local heading = {ranking.fit(view.value_desc, COLUMN_WIDTH)}
    for i, title in ipairs(view.key_desc) do
        heading[i + 1] = ranking.fit(title, COLUMN_WIDTH)
    end
    print(table.concat(heading))
    print(RULE)
    for _, row in ipairs(rows) do
        local cells = {ranking.fit(value_text(row.value, view, span), COLUMN_WIDTH)}
        for i, key in ipairs(row) do
            cells[i + 1] = i < #row and ranking.fit(key, COLUMN_WIDTH) or key
        end
        print(sysdrill.printable(table.concat(cells)))
    end
end

-- `is_total` marks the last table of a live capture, which covers all the ones before it.
function ranking.print_json(rows, view, seconds, nanoseconds, is_total)
    local data, info = {}, {}
    for i, row in ipairs(rows) do
        data[i] = {unpack(row)}
        data[i][#row + 1] = row.value
    end
    for i, name in ipairs(view.key_fld) do
        info[i] = {name = name, desc = view.key_desc[i], is_key = true}
    end
    info[#info + 1] = {name = view.value_fld, desc = view.value_desc, is_key = false}
    local ts = string.format("%d%09d", seconds, nanoseconds)
    print(json.encode({ts = ts, data = data, info = info, total = is_total or nil}))
end

return ranking
