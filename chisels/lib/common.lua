-- The globals that chisels written for sysdig expect from `require "common"`.
local ranking = require "sysdrill.ranking"
local units = require "sysdrill.units"

local has_dkjson, dkjson = pcall(require, "dkjson")
json = has_dkjson and dkjson or setmetatable({}, {
    __index = function()
        error("the Lua module dkjson is missing; install it (Debian and Ubuntu: lua-dkjson)", 2)
    end,
})

ONE_S_IN_NS = units.SECOND
ONE_MS_IN_NS = units.MILLISECOND
ONE_US_IN_NS = units.MICROSECOND

extend_string = ranking.fit
format_bytes = units.bytes
format_time_interval = units.duration

function split(text, separator)
    local pieces, start = {}, 1
    while true do
        local first, last = string.find(text, separator, start)
        if not first or last < first then
            break
        end
        pieces[#pieces + 1] = string.sub(text, start, first - 1)
        start = last + 1
    end
    pieces[#pieces + 1] = string.sub(text, start)
    return pieces
end

function starts_with(text, prefix)
    return string.sub(text, 1, #prefix) == prefix
end

function ends_with(text, suffix)
    return suffix == "" or string.sub(text, -#suffix) == suffix
end

function ts_to_str(seconds, nanoseconds)
    return string.format("%d%09d", seconds, nanoseconds)
end

local function key_order(a, b)
    if type(a) == type(b) and (type(a) == "number" or type(a) == "string") then
        return a < b
    end
    return type(a) .. tostring(a) < type(b) .. tostring(b)
end

local function sorted_keys(map, less)
    local keys = {}
    for key in pairs(map) do
        keys[#keys + 1] = key
    end
    table.sort(keys, less)
    return keys
end

function pairs_top_by_val(map, count, less)
    local keys = sorted_keys(map, function(a, b)
        local before, after = less(map, a, b), less(map, b, a)
        if (not before) == (not after) then
            return key_order(a, b)
        end
        return before
    end)
    local index = 0
    return function()
        index = index + 1
        if keys[index] ~= nil and (count == 0 or index <= count) then
            return keys[index], map[keys[index]]
        end
    end
end

-- Older chisels give their one key as a string.
local function as_array(value)
    return type(value) == "table" and value or {value}
end

function print_sorted_table(map, seconds, nanoseconds, span, given_view)
    local view = setmetatable({key_fld = as_array(given_view.key_fld), key_desc = as_array(given_view.key_desc)},
        {__index = given_view})
    local rows = {}
    for key, value in pairs(map) do
        local row = split(tostring(key), "\1\1")
        row.value = value
        rows[#rows + 1] = row
    end
    ranking.first(rows, tonumber(view.top_number) or 0)
    if view.output_format == "json" then
        ranking.print_json(rows, view, seconds, nanoseconds)
    else
        ranking.print_text(rows, view, span)
    end
end

function parse_numeric_input(value, name)
    local number = tonumber(value)
    if not number then
        sysdrill.warn(string.format("%s must be a number, not '%s'", tostring(name), tostring(value)))
        os.exit(1)
    end
    return number
end

local function copy(value, copies)
    if type(value) ~= "table" then
        return value
    end
    if not copies[value] then
        local result = {}
        copies[value] = result
        for key, item in next, value do
            result[copy(key, copies)] = copy(item, copies)
        end
        setmetatable(result, copy(getmetatable(value), copies))
    end
    return copies[value]
end

function copytable(original)
    return copy(original, {})
end

function concattable(target, source)
    for i = 1, #source do
        target[#target + 1] = source[i]
    end
    return target
end

function typeof(value)
    local metatable = getmetatable(value)
    return type(metatable) == "table" and metatable._NAME or type(value)
end

local function dump(value, depth, style)
    if type(value) == "string" then
        return string.format("%q", value)
    elseif type(value) ~= "table" then
        return tostring(value)
    elseif style.open[value] or depth >= style.depth_limit then
        return "{...}"
    end
    style.open[value] = true
    local parts = {"{"}
    for _, key in ipairs(sorted_keys(value, key_order)) do
        local item = dump(value[key], depth + 1, style)
        parts[#parts + 1] = string.rep(style.indent, depth + 1) .. tostring(key) .. " = " .. item .. ","
    end
    parts[#parts + 1] = string.rep(style.indent, depth) .. "}"
    style.open[value] = nil
    return table.concat(parts, style.line_end)
end

function st(value, name, one_line, depth_limit)
    local style = {open = {}, depth_limit = depth_limit or math.huge}
    style.indent, style.line_end = one_line and "" or " ", one_line and " " or "\n"
    return (name and name .. " = " or "") .. dump(value, 0, style)
end
