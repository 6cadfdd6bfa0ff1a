local arguments = require "sysdrill.arguments"
local output = require "sysdrill.output"
local payloads = require "sysdrill.payloads"

short_description = "The data that processes read and write"
description = "Prints the data of every read and write, under a line with its direction, size, descriptor and " ..
    "process. Add a filter to choose the descriptors, and -A or -X to change how the data is shown."
category = "I/O"

local given = arguments.declare({arguments.DISABLE_COLOR})

local function print_payload(read, data)
    local place = string.format(" %s %s  %s (%s)", read.direction() == "read" and "from" or "to",
        output.container_tag(), read.name() or "", read.process() or "<NA>")
    payloads.print_with_banner(read, data, place)
end

payloads.define(function()
    return {print = print_payload, disable_color = arguments.disables_color(given)}
end)
