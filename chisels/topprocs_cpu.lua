local top = require "sysdrill.top"

short_description = "Processes that use the most CPU"
description = "Ranks processes by CPU use, as a percentage of one CPU, from the samples taken each second."
category = "CPU Usage"
args = {}

top.define(function()
    return {keys = top.process_keys(), value = top.CPU, filter = "evt.type=procinfo", limit = 10}
end)
