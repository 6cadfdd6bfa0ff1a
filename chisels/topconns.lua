local calls = require "sysdrill.calls"
local top = require "sysdrill.top"

short_description = "Connections that carry the most bytes"
description = "Ranks IP connections by the bytes read and written on them. If both ends are on this machine, each " ..
    "byte counts at both."
category = "Net"
args = {}

top.define(function()
    return {
        keys = top.keys_with_container(1, {"fd.l4proto", "Proto"}, {"fd.name", "Conn"}),
        value = top.BYTES,
        filter = calls.NETWORK_IO,
        limit = 30,
    }
end)
