local calls = require "sysdrill.calls"
local top = require "sysdrill.top"

short_description = "Files with the most time in reads and writes"
description = "Ranks files by the time that reads and writes of them take."
category = "I/O"
args = {}

top.define(function()
    return {
        keys = top.keys_with_container(2, {"fd.name", "Filename"}),
        value = top.TIME,
        filter = calls.FILE_IO,
        limit = 10,
    }
end)
