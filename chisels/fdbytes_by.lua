local arguments = require "sysdrill.arguments"
local calls = require "sysdrill.calls"
local top = require "sysdrill.top"

short_description = "I/O bytes for each value of a field"
description = "Adds up the bytes read and written on all descriptors for each value of a field. Several fields may " ..
    "be joined by commas."
category = "I/O"

local given = arguments.declare({top.KEY_ARGUMENT})

top.define(function()
    return {keys = top.chosen_keys(given.key), value = top.BYTES, filter = calls.IO, limit = 30}
end)
