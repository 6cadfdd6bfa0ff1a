local top = require "sysdrill.top"

short_description = "Containers that use the most CPU"
description = "Ranks containers, and the host beside them, by CPU use as a percentage of one CPU."
category = "CPU Usage"
args = {}

top.define(function()
    return {keys = {top.CONTAINER}, value = top.CPU, filter = "evt.type=procinfo", limit = 10}
end)
