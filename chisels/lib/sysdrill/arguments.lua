-- Declares a chisel's arguments and checks their values.
local output = require "sysdrill.output"

local arguments = {}

local function parse(declared, text)
    if declared.choices then
        for _, choice in ipairs(declared.choices) do
            if text:lower() == choice:lower() then
                return choice
            end
        end
        output.refuse("%s must be %s, not '%s'", declared.name, table.concat(declared.choices, " or "), text)
    end
    if declared.is_word and text:find("[=<>]") then
        output.refuse("'%s' looks like a mistyped filter; %s must be a word", text, declared.name)
    elseif not declared.least then
        return text
    end
    local number = tonumber(text)
    if not (number and number >= declared.least and number <= (declared.most or 1e9)) then
        output.refuse("%s must be a number from %s to %d, not '%s'", declared.name, declared.least,
            declared.most or 1e9, text)
    end
    return number
end

-- Sets the globals `args` and on_set_arg, and returns a table that gets the values by name. Beside sysdig's keys,
-- an argument may have `default`, `choices`, `is_word`, or `least` and `most` for a number. An optional one that is
-- given as '' is left at its default.
function arguments.declare(list)
    local values, by_name = {}, {}
    for _, declared in ipairs(list) do
        values[declared.name] = declared.default
        by_name[declared.name] = declared
    end
    _G.args = list
    function _G.on_set_arg(name, text)
        if text ~= "" or not by_name[name].optional then
            values[name] = parse(by_name[name], text)
        end
        return true
    end
    return values
end

arguments.DISABLE_COLOR = {
    name = "disable_color",
    description = "The word disable_color turns colour off.",
    argtype = "string",
    optional = true,
    is_word = true,
}

function arguments.disables_color(values)
    return (values.disable_color or ""):lower() == "disable_color"
end

-- Any bytes as one value in a filter.
function arguments.quote(text)
    local escaped = text:gsub("[^%w/._-]", function(byte)
        return string.format("\\x%02x", byte:byte())
    end)
    return '"' .. escaped .. '"'
end

return arguments
