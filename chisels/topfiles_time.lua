local calls = require "sysdrill.calls"
local top = require "sysdrill.top"

short_description = "Files with the most time in calls"
description = "Ranks files and folders by the time that calls on them take: reads and writes, but also fsync, " ..
    "open, stat, rename and the rest."
category = "I/O"
args = {}

top.define(function()
    return {
        keys = top.keys_with_container(2, {"fs.file", "Filename", name = "fd.name"}),
        value = top.TIME,
        filter = calls.FILE_CALLS,
        limit = 10,
    }
end)
