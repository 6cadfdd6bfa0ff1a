-- Maps whose memory is bounded. Whatever a stock chisel keeps from one event to the next goes in one.
local bounded = {
    OPEN_LIMIT = 100000, -- for what exists at one moment: threads, connections, requests
    ROW_LIMIT = 50000, -- for the rows of a report
    HISTORY_LIMIT = 1000, -- for large records of what is over
    FIRST_SWEEP = 1024,
}

local Map = {}
Map.__index = Map

local told = {}

-- Read a map through its `items`, and change it through its methods. The options are:
--   what     its entries, in the plural, and `loss`, what leaving some out means: both for the warning
--   limit    OPEN_LIMIT by default. Past it half are dropped: the oldest, or those with the least `worth(value)`
--   owner    "thread" or "descriptor": an entry is dropped, with no warning, some time after that has gone. A filter
--            can hide an exit or a close, so the tables are asked. The id is the key, or else `owner_of(value)`
--   release  called with a value that has been dropped, its key, and whether its owner has gone
function bounded.map(options)
    return setmetatable({options = options, items = {}, ages = {}, count = 0, added = 0,
        sweep_at = bounded.FIRST_SWEEP}, Map)
end

function Map:remove(key)
    local value = self.items[key]
    if value ~= nil then
        self.items[key], self.ages[key], self.count = nil, nil, self.count - 1
    end
    return value
end

-- Oldest first; with `test`, only those whose value and key pass it.
function Map:keys(test)
    local keys, ages = {}, self.ages
    for key, value in pairs(self.items) do
        if not test or test(value, key) then
            keys[#keys + 1] = key
        end
    end
    table.sort(keys, function(a, b)
        return ages[a] < ages[b]
    end)
    return keys
end

function Map:values(test)
    local values = self:keys(test)
    for i, key in ipairs(values) do
        values[i] = self.items[key]
    end
    return values
end

function Map:drop(keys, count, is_gone)
    for i = 1, count do
        local value = self:remove(keys[i])
        if value ~= nil and self.options.release then
            self.options.release(value, keys[i], is_gone)
        end
    end
end

function Map:sweep()
    local owner_of = self.options.owner_of
    local living, living_count = sysdrill.living(self.options.owner)
    local gone = self:keys(function(value, key)
        return not living[owner_of and owner_of(value) or key]
    end)
    self:drop(gone, #gone, true)
    -- So that sweeping costs a constant for each entry that is added, however large the tables are.
    self.sweep_at = self.count + math.max(bounded.FIRST_SWEEP, self.count, living_count / 4)
end

function Map:halve()
    local options, keys, ages = self.options, self:keys(), self.ages
    if options.worth then
        local worths = {}
        for key, value in pairs(self.items) do
            worths[key] = options.worth(value)
        end
        table.sort(keys, function(a, b)
            return worths[a] < worths[b] or (worths[a] == worths[b] and ages[a] < ages[b])
        end)
    end
    if not told[options.what] then
        told[options.what] = true
        sysdrill.warn(string.format("there are more than %d %s, so %s; narrow the filter", self.count, options.what,
            options.loss))
    end
    self:drop(keys, math.ceil(#keys / 2), false)
end

-- Returns the value. Room is made first, so the new entry is never the one to be dropped.
function Map:put(key, value)
    if self.items[key] == nil then
        if self.options.owner and self.count >= self.sweep_at then
            self:sweep()
        end
        if self.count >= (self.options.limit or bounded.OPEN_LIMIT) then
            self:halve()
        end
        self.count, self.added = self.count + 1, self.added + 1
        self.ages[key] = self.added
    end
    self.items[key] = value
    return value
end

return bounded
