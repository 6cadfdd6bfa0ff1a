local calls = require "sysdrill.calls"
local slow_calls = require "sysdrill.slow_calls"

short_description = "Slow calls on the network"
description = "Lists each call on an IP socket that takes longer than min_ms milliseconds: reads and writes, but " ..
    "also connect, close and the rest. Waiting in accept is left out."
category = "Performance"

slow_calls.define(calls.NETWORK_CALLS, slow_calls.io_columns("fd.name"))
