local calls = require "sysdrill.calls"
local slow_calls = require "sysdrill.slow_calls"

short_description = "Slow system calls"
description = "Lists each system call that takes longer than min_ms milliseconds."
category = "Performance"

slow_calls.define(calls.EXIT, slow_calls.CALL_COLUMNS)
