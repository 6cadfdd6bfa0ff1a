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
    local layout = {}
    for i, column in ipairs(shown) do
        local is_padded = column.width and column.width > 0 and (column.right or i < #shown)
        layout[i] = "%" .. (is_padded and (column.right and "" or "-") .. column.width or "") ..
            (column.cut and "." .. column.width or "") .. "s"
    end
    return setmetatable({shown = shown, layout = table.concat(layout, " "), cells = {}}, Columns)
end

-- Making a cell printable can change its width, but few lines have such a cell.
function Columns:join(text_of, record)
    local cells = self.cells
    for i, column in ipairs(self.shown) do
        cells[i] = text_of(column, record)
    end
    local line = self.layout:format(unpack(cells))
    if sysdrill.printable(line) == line then
        return line
    end
    for i, column in ipairs(self.shown) do
        cells[i] = sysdrill.printable(column.cut and cells[i]:sub(1, column.width) or cells[i])
    end
    return self.layout:format(unpack(cells))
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

local function cell_text(column, record)
    local value = record[column.key]
    if value == nil then
        return "-"
    end
    return column.format and column.format(value, record) or tostring(value)
end

function Columns:text(record)
    return self:join(cell_text, record)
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
