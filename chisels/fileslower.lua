local calls = require "sysdrill.calls"
local slow_calls = require "sysdrill.slow_calls"

short_description = "Slow calls on files"
description = "Lists each call on a file or a folder that takes longer than min_ms milliseconds, devices aside: " ..
    "reads and writes, but also fsync, open, stat, rename and the rest."
category = "Performance"

-- Reads of a terminal wait for someone to type.
slow_calls.define(calls.FILE_CALLS .. " and not (fs.file startswith /dev/ and not fs.file startswith /dev/shm/)",
    slow_calls.io_columns("fs.file"))
