local calls = require "sysdrill.calls"
local top = require "sysdrill.top"

short_description = "Processes that move the most file bytes"
description = "Ranks processes by the bytes that they read from and write to files, sendfile and splice included."
category = "I/O"
args = {}

top.define(function()
    return {keys = top.process_keys(), value = top.BYTES, filter = calls.FILE_IO, limit = 10}
end)
