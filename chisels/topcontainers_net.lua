local calls = require "sysdrill.calls"
local top = require "sysdrill.top"

short_description = "Containers that move the most network bytes"
description = "Ranks containers by the bytes that they send and receive on IP sockets. The host is left out."
category = "Net"
args = {}

top.define(function()
    return {
        keys = {top.CONTAINER},
        value = top.BYTES,
        filter = calls.NETWORK_IO .. " and " .. calls.IN_CONTAINER,
        limit = 100,
    }
end)
