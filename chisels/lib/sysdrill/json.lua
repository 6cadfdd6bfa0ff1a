-- JSON that is valid whatever bytes a string holds, with sorted keys and exact integers. dkjson gives none of these.
local json = {}

local Verbatim = {}

-- Text that is JSON already.
function json.verbatim(text)
    return setmetatable({text = text}, Verbatim)
end

local function encode_number(number)
    if number ~= number or math.abs(number) == math.huge then
        return "null"
    end
    return string.format(number % 1 == 0 and "%.0f" or "%.14g", number)
end

local function encode_array(array)
    local items = {}
    for i, item in ipairs(array) do
        items[i] = json.encode(item)
    end
    return "[" .. table.concat(items, ",") .. "]"
end

local function encode_object(object)
    local members = {}
    for key in pairs(object) do
        members[#members + 1] = key
    end
    table.sort(members)
    for i, key in ipairs(members) do
        members[i] = sysdrill.json_string(key) .. ":" .. json.encode(object[key])
    end
    return "{" .. table.concat(members, ",") .. "}"
end

-- An empty table is an array.
function json.encode(value)
    local kind = type(value)
    if kind == "string" then
        return sysdrill.json_string(value)
    elseif kind == "number" then
        return encode_number(value)
    elseif kind == "boolean" then
        return tostring(value)
    elseif kind ~= "table" then
        return "null"
    elseif getmetatable(value) == Verbatim then
        return value.text
    elseif value[1] ~= nil or next(value) == nil then
        return encode_array(value)
    end
    return encode_object(value)
end

return json
