-- Rows of columns as text, or under -j as one JSON object each.
local output = require "sysdrill.output"

local Columns = {}
Columns.__index = Columns

local columns = {}

columns.CONTAINER_ID = {key = "container.id", width = 20, container = true}
columns.CONTAINER_NAME = {key = "container.name", width = 20, container = true}

-- A column has a `key` into the records, and may have a `title` (the key otherwise), a `width`, `right` to align
-- it so, `cut` to keep it to its width, a `format` function for text, and `container` to appear only under -pc.
function columns.new(list)
    local shown = {}
    for _, column in ipairs(list) do
        if output.containers or not column.container then
            shown[#shown + 1] = column
        end
    end
    return setmetatable({shown = shown}, Columns)
end

function Columns:join(text_of, pad_last)
    local cells = {}
    for i, column in ipairs(self.shown) do
        local text, width = text_of(column), column.width or 0
        text = sysdrill.printable(column.cut and text:sub(1, width) or text)
        local padding = string.rep(" ", width - #text)
        if column.right then
            cells[i] = padding .. text
        else
            cells[i] = (i < #self.shown or pad_last) and text .. padding or text
        end
    end
    return table.concat(cells, " ")
end

function Columns:heading()
    if not output.json then
        print(self:join(function(column)
            return column.title or column.key
        end))
    end
end

function Columns:underlined_heading()
    self:heading()
    if not output.json then
        print(self:join(function(column)
            return string.rep("-", column.width or #(column.title or column.key))
        end))
    end
end

function Columns:text(record)
    return self:join(function(column)
        local value = record[column.key]
        if value == nil then
            return "-"
        end
        return column.format and column.format(value, record) or tostring(value)
    end)
end

-- JSON gets the whole record, keys with no column too, and passes a value through its column's `json` function.
function Columns:row(record, color)
    if not output.json then
        print(output.paint(color, self:text(record)))
        return
    end
    for _, column in ipairs(self.shown) do
        if column.json and record[column.key] ~= nil then
            record[column.key] = column.json(record[column.key])
        end
    end
    output.print_json(record)
end

return columns
