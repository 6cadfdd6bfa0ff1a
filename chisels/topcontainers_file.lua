local calls = require "sysdrill.calls"
local top = require "sysdrill.top"

short_description = "Containers that move the most file bytes"
description = "Ranks containers by the bytes that they read from and write to files. The host is left out."
category = "I/O"
args = {}

top.define(function()
    return {
        keys = {top.CONTAINER},
        value = top.BYTES,
        filter = calls.FILE_IO .. " and " .. calls.IN_CONTAINER,
        limit = 10,
    }
end)
