local calls = require "sysdrill.calls"
local fields = require "sysdrill.fields"
local heat_map = require "sysdrill.heat_map"

short_description = "A heat map of call latencies"
description = "Draws a row for each period. From left to right are latencies from 100 ns to 100 s, on a " ..
    "logarithmic scale; the more calls take that long, the hotter the cell."
category = "CPU Usage"

local LEAST_POWER, DECADES = 2, 9

heat_map.define(500, function()
    local read = fields.request({latency = "evt.latency"})
    chisel.set_filter(calls.EXIT .. " and evt.latency>0")
    local marks = {}
    for decade = 0, DECADES - 1 do
        marks[decade + 1] = {position = decade / DECADES, ns = 10 ^ (LEAST_POWER + decade)}
    end
    return marks, function()
        return (math.log10(read.latency()) - LEAST_POWER) / DECADES
    end
end)
