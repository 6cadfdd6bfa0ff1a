local arguments = require "sysdrill.arguments"
local calls = require "sysdrill.calls"
local top = require "sysdrill.top"

short_description = "System calls that take the most time"
description = "Ranks system calls by the time spent in them. Calls that idle threads wait in are left out; the " ..
    "waits chisel accounts for those."
category = "Performance"

local given = arguments.declare({calls.WITH_WAITS_ARGUMENT})

top.define(function()
    return {
        keys = top.keys_with_container(2, {"evt.type", "Syscall"}),
        value = top.TIME,
        filter = "evt.dir=< and " .. calls.working(given.with_waits),
        limit = 30,
    }
end)
