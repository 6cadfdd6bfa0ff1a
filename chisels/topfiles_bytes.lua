local calls = require "sysdrill.calls"
local top = require "sysdrill.top"

short_description = "Files with the most bytes read and written"
description = "Ranks files by the bytes read from and written to them, sendfile and splice included."
category = "I/O"
args = {}

top.define(function()
    return {
        keys = top.keys_with_container(1, {"fd.name", "Filename"}),
        value = top.BYTES,
        filter = calls.FILE_IO,
        limit = 10,
    }
end)
