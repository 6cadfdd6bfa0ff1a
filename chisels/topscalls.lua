local calls = require "sysdrill.calls"
local top = require "sysdrill.top"

short_description = "The most frequent system calls"
description = "Ranks system calls by their number of events. The enter and the exit of a call each count."
category = "Performance"
args = {}

top.define(function()
    return {
        keys = top.keys_with_container(2, {"evt.type", "Syscall"}),
        value = top.CALLS,
        filter = calls.ANY,
        limit = 30,
    }
end)
