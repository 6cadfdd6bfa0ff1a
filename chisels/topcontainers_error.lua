local calls = require "sysdrill.calls"
local top = require "sysdrill.top"

short_description = "Containers with the most failed calls"
description = "Ranks containers by how many of their system calls fail. The host is left out."
category = "Errors"
args = {}

top.define(function()
    return {
        keys = {top.CONTAINER},
        value = top.ERRORS,
        filter = calls.FAILED .. " and " .. calls.IN_CONTAINER,
        limit = 100,
    }
end)
