local arguments = require "sysdrill.arguments"
local http_exchanges = require "sysdrill.http_exchanges"
local ranking = require "sysdrill.ranking"
local top = require "sysdrill.top"

short_description = "The busiest HTTP URLs"
description = "Ranks the URLs of plain HTTP/1 exchanges by their number, their mean time, or their bytes."
category = "Application"

local given = arguments.declare({
    {
        name = "by",
        description = "ncalls, which is the default, time or bytes.",
        argtype = "string",
        optional = true,
        choices = {"ncalls", "time", "bytes"},
        default = "ncalls",
    },
})

local MEASURES = {
    ncalls = {units = "none"},
    time = {units = "time", key = "latency", is_mean = true},
    bytes = {units = "bytes", key = "size"},
}

local current_exchange
local tally = ranking.tally()

function on_event()
    local exchange, measure = current_exchange(), MEASURES[given.by]
    if measure.key and not exchange[measure.key] then
        return
    end
    local row = {exchange.method, exchange.url}
    if exchange.container then
        table.insert(row, 1, exchange.container)
    end
    row.value, row.samples = exchange[measure.key] or 1, measure.is_mean and 1 or nil
    tally:add(row)
end

local function rows(limit)
    local counted = tally
    if not limit then
        tally = ranking.tally()
    end
    return counted:rows(limit or 0)
end

top.define(function()
    current_exchange = http_exchanges.request()
    local keys = top.keys_with_container(1, {"method", "method"}, {"url", "url"})
    if #keys > 2 then
        keys[1] = {"container", "container"}
    end
    local value = {name = given.by, title = given.by, units = MEASURES[given.by].units}
    return {keys = keys, value = value, limit = 30, source = rows}
end)
