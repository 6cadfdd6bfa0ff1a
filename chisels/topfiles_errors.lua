local calls = require "sysdrill.calls"
local top = require "sysdrill.top"

short_description = "Files with the most failed calls"
description = "Ranks files by how many calls on them fail, attempts to open them included."
category = "Errors"
args = {}

top.define(function()
    return {
        keys = top.keys_with_container(2, {"fd.name", "Filename"}),
        value = top.ERRORS,
        filter = string.format("%s and (%s or %s)", calls.FAILED, calls.ON_FILE, calls.named(calls.OPENS)),
        limit = 100,
    }
end)
