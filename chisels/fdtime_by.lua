local arguments = require "sysdrill.arguments"
local calls = require "sysdrill.calls"
local top = require "sysdrill.top"

short_description = "I/O time for each value of a field"
description = "Adds up the time in all calls on descriptors, accept aside, for each value of a field. Several " ..
    "fields may be joined by commas."
category = "I/O"

local given = arguments.declare({top.KEY_ARGUMENT})

top.define(function()
    return {keys = top.chosen_keys(given.key), value = top.TIME, filter = calls.DESCRIPTOR_CALLS, limit = 10}
end)
