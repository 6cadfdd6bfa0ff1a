local calls = require "sysdrill.calls"
local top = require "sysdrill.top"

short_description = "Processes with the most failed calls"
description = "Ranks processes by how many of their system calls fail."
category = "Errors"
args = {}

top.define(function()
    return {keys = top.process_keys(), value = top.ERRORS, filter = calls.FAILED, limit = 100}
end)
