-- Whole chisels that list the calls that take longer than their argument.
local arguments = require "sysdrill.arguments"
local clock = require "sysdrill.clock"
local columns = require "sysdrill.columns"
local fields = require "sysdrill.fields"
local output = require "sysdrill.output"
local units = require "sysdrill.units"

local slow_calls = {}

local TIME = {
    key = "evt.time",
    title = "evt.datetime",
    width = 23,
    json = clock.json,
    format = function(time)
        return clock.text(time, clock.DATE_AND_TIME, 3)
    end,
}

local function whole_milliseconds(ns)
    return string.format("%d", math.floor(ns / units.MILLISECOND))
end

local function exact_milliseconds(ns)
    return tostring(ns / units.MILLISECOND)
end

-- `name_field` is what the last column reads.
function slow_calls.io_columns(name_field)
    return {
        {key = "proc.name", width = 12, cut = true},
        {key = "evt.type", width = 8},
        {key = "evt.latency", title = "LATENCY(ms) ", width = 12, right = true, format = whole_milliseconds},
        {key = "fd.name", field = name_field, width = 41},
    }
end

slow_calls.CALL_COLUMNS = {
    {key = "proc.name", width = 23},
    {key = "evt.latency", title = "LATENCY(ms)", width = 20, format = exact_milliseconds},
    {key = "evt.type", width = 20},
}

function slow_calls.define(filter, own_columns)
    local given = arguments.declare({
        {name = "min_ms", description = "Show calls that take longer than this.", argtype = "int", least = 0},
        arguments.DISABLE_COLOR,
    })
    local read, report, last_shown

    function _G.on_init()
        output.start(arguments.disables_color(given))
        local names = {["proc.pid"] = "proc.pid"}
        for _, column in ipairs(own_columns) do
            names[column.key] = column.field or column.key
        end
        read = fields.request(names)
        report = columns.new({TIME, columns.CONTAINER_ID, columns.CONTAINER_NAME, unpack(own_columns)})
        sysdrill.take_each_side()
        chisel.set_filter(string.format("%s and evt.latency>%d", filter, given.min_ms * units.MILLISECOND))
        return true
    end

    function _G.on_capture_start()
        report:underlined_heading()
        last_shown = nil
        return true
    end

    function _G.on_event()
        -- Without a descriptor in the row, the two sides of a transfer would look the same.
        if evt.get_num() == last_shown and not read["fd.name"] then
            return
        end
        last_shown = evt.get_num()
        local record = output.with_container({["evt.time"] = clock.now()})
        for key, value_of in pairs(read) do
            record[key] = value_of()
        end
        report:row(record, "blue")
    end
end

return slow_calls
