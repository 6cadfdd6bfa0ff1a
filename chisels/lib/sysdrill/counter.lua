-- A sysdrill.top whose container.name keys never lose a row: a container with no known name goes by its id.
local output = require "sysdrill.output"

local Counter = {}
Counter.__index = Counter

local counter = {}

-- Takes the options of sysdrill.top.
function counter.new(options)
    local self = setmetatable({key_count = #options.keys}, Counter)
    local keys, optional = {unpack(options.keys)}, {unpack(options.optional or {})}
    for i, name in ipairs(options.keys) do
        if name == "container.name" and not self.container_key then
            self.container_key = i
            keys[#keys + 1] = "container.id"
            optional[#optional + 1] = name
            optional[#optional + 1] = "container.id"
        end
    end
    self.top = sysdrill.top({
        keys = keys,
        optional = optional,
        sum = options.sum,
        distinct = options.distinct,
        filter = options.filter,
        sums_transfers = options.sums_transfers,
    })
    return self
end

-- The names, and container.name after them under -pc.
function counter.keys(...)
    local keys = {...}
    keys[#keys + 1] = output.containers and "container.name" or nil
    return keys
end

-- The first `limit` rows, or all for 0 or nil.
function Counter:rows(limit)
    local rows, left_out = self.top:rows(limit)
    if left_out > 0 then
        sysdrill.warn(string.format("the table is full, and %d events are not in it; narrow the filter", left_out))
    end
    if self.container_key then
        for _, row in ipairs(rows) do
            local id = table.remove(row)
            row[self.container_key] = output.container_label(id, row[self.container_key])
        end
    end
    return rows
end

-- All the rows, after which the counting starts afresh.
function Counter:take()
    local rows = self:rows()
    self.top:clear()
    return rows
end

return counter
