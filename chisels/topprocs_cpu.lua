local top = require "sysdrill.top"

short_description = "Processes that use the most CPU"
description = "Ranks processes by CPU use, as a percentage of one CPU, by the kernel's own accounting."
category = "CPU Usage"
args = {}

top.define(function()
    return {keys = top.process_keys(), value = top.CPU, filter = "evt.type=procinfo", limit = 10}
end)
