local calls = require "sysdrill.calls"
local slow_calls = require "sysdrill.slow_calls"

short_description = "Slow file reads and writes"
description = "Lists each read and write of a file that takes longer than min_ms milliseconds, devices aside."
category = "Performance"

-- Reads of a terminal wait for someone to type.
slow_calls.define(calls.FILE_IO .. " and not fd.name startswith /dev/", slow_calls.IO_COLUMNS)
