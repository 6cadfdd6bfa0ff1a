local calls = require "sysdrill.calls"
local slow_calls = require "sysdrill.slow_calls"

short_description = "Slow network reads and writes"
description = "Lists each read and write of an IP socket that takes longer than min_ms milliseconds."
category = "Performance"

slow_calls.define(calls.NETWORK_IO, slow_calls.IO_COLUMNS)
