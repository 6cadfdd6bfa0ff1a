-- A whole top chisel. A file gets one table. A live capture gets one each second, and the total at the end.
local clock = require "sysdrill.clock"
local counter = require "sysdrill.counter"
local output = require "sysdrill.output"
local ranking = require "sysdrill.ranking"
local units = require "sysdrill.units"

local top = {}

local CLEAR_SCREEN = "\27[2J\27[H"
local LINES_BESIDE_ROWS = 3

-- A column is a field and its title. JSON gives it the field's name, or else its `name`.
top.CONTAINER = {"container.name", "container.name"}

-- Bytes moved, under the name that sysdig's JSON gives them.
top.BYTES = {sum = "evt.io_bytes", name = "evt.rawarg.res", title = "Bytes", units = "bytes"}
top.TIME = {sum = "evt.latency", title = "Time", units = "time"}
top.ERRORS = {sum = "evt.count", title = "#Errors", units = "none"}
top.CALLS = {sum = "evt.count", title = "# Calls", units = "none"}
top.CPU = {sum = "thread.cputime", name = "thread.exectime", title = "CPU%", units = "timepct"}

function top.process_keys()
    if output.containers then
        return {{"proc.name", "Process"}, {"proc.pid", "Host_pid"}, {"proc.vpid", "Container_pid"}, top.CONTAINER}
    end
    return {{"proc.name", "Process"}, {"proc.pid", "PID"}}
end

-- The columns, with the container at that place among them under -pc.
function top.keys_with_container(place, ...)
    local keys = {...}
    for _, key in ipairs(keys) do
        if key[1] == top.CONTAINER[1] then
            return keys
        end
    end
    if output.containers then
        table.insert(keys, place, top.CONTAINER)
    end
    return keys
end

top.KEY_ARGUMENT = {
    name = "key",
    description = "The field to group by, such as fd.sport or proc.name.",
    argtype = "string",
}

function top.split_at_commas(text)
    local pieces = {}
    for piece in text:gmatch("[^,]+") do
        pieces[#pieces + 1] = piece
    end
    return pieces
end

-- Columns for the fields that the user has named.
function top.chosen_keys(text)
    local keys = {}
    for i, name in ipairs(top.split_at_commas(text)) do
        keys[i] = {name, name}
    end
    return top.keys_with_container(#keys + 1, unpack(keys))
end

local function view_of(table_spec)
    local value = table_spec.value
    local view = {key_fld = {}, key_desc = {}, value_fld = value.name or value.sum, value_desc = value.title}
    view.value_units = value.units
    for i, key in ipairs(table_spec.keys) do
        view.key_fld[i], view.key_desc[i] = key.name or key[1], key[2]
    end
    return view
end

local function counted_in_c(table_spec)
    local fields = {}
    for i, key in ipairs(table_spec.keys) do
        fields[i] = key[1]
    end
    local counts = counter.new({
        keys = fields,
        optional = output.containers and {"proc.vpid"} or nil,
        sum = table_spec.value.sum,
        filter = table_spec.filter,
        sums_transfers = table_spec.value.units == "bytes",
    })
    return function(limit)
        return limit and counts:rows(limit) or counts:take()
    end
end

local Display = {}
Display.__index = Display

function Display:print(rows, seconds, nanoseconds, span, is_total)
    if output.json then
        ranking.print_json(rows, self.view, seconds, nanoseconds, is_total)
        return
    end
    if is_total then
        print("Total over " .. units.duration(span))
    end
    ranking.print_text(rows, self.view, span)
end

function Display:add_to_total()
    local rows = self.source()
    for _, row in ipairs(rows) do
        self.total:add(row)
    end
    return rows
end

local function redraws()
    return sysdig.is_tty() and not output.json
end

function Display:show_second(seconds, nanoseconds, span)
    local limit = self.limit
    if redraws() then
        sysdrill.write(CLEAR_SCREEN)
        local room = sysdig.get_terminal_info().height - LINES_BESIDE_ROWS
        limit = room > 0 and (limit == 0 or room < limit) and room or limit
    end
    self:print(ranking.first(self:add_to_total(), limit), seconds, nanoseconds, span)
    self.span, self.drawn_until = self.span + span, clock.at(seconds, nanoseconds) + span
end

function Display:show_end(seconds, nanoseconds, span)
    if not sysdig.is_live() then
        -- The rows go on growing with each further file.
        self.span = self.span + span
        self:print(self.source(self.limit), seconds, nanoseconds, self.span)
        return
    end
    self:add_to_total()
    -- Attaching the probes takes time in which nothing is counted, so a percentage starts with the first table.
    if self.drawn_until and self.view.value_units == "timepct" then
        span = self.span + math.max(clock.at(seconds, nanoseconds) - self.drawn_until, 0)
    end
    if self.drawn_until and redraws() then
        sysdrill.write(CLEAR_SCREEN)
    end
    self:print(self.total:rows(self.limit), seconds, nanoseconds, span, true)
end

-- Sets the chisel's callbacks. `describe` is called once the options are known, and returns `keys`, `value`, `limit`
-- and `filter`. A chisel that counts in Lua gives `source` too: a function that returns the first `limit` rows, or
-- for no limit all the rows since it was last so called.
function top.define(describe)
    local display

    function _G.on_init()
        output.start()
        if not display then
            local table_spec = describe()
            local view = view_of(table_spec)
            display = setmetatable({view = view, limit = table_spec.limit, total = ranking.tally(), span = 0}, Display)
            display.source = table_spec.source or counted_in_c(table_spec)
        end
        if sysdig.is_live() then
            chisel.set_precise_interval_ns(units.SECOND)
        end
        return true
    end

    function _G.on_interval(seconds, nanoseconds, span)
        display:show_second(seconds, nanoseconds, span)
        return true
    end

    function _G.on_capture_end(seconds, nanoseconds, span)
        display:show_end(seconds, nanoseconds, span)
    end
end

return top
