local calls = require "sysdrill.calls"
local clock = require "sysdrill.clock"
local heat_map = require "sysdrill.heat_map"

short_description = "A heat map of when calls begin"
description = "Draws a row for each period, with time running from left to right; the more calls begin at that " ..
    "moment, the hotter the cell. It shows bursts, pauses and timers that averages hide."
category = "CPU Usage"

local MARKS = 5

heat_map.define(1000, function(period)
    chisel.set_filter("evt.dir=> and " .. calls.ANY)
    local marks = {}
    for i = 0, MARKS - 1 do
        marks[i + 1] = {position = i / MARKS, ns = period * i / MARKS}
    end
    return marks, function(period_start)
        return (clock.now() - period_start) % period / period
    end
end)
