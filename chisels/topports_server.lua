local calls = require "sysdrill.calls"
local top = require "sysdrill.top"

short_description = "Server ports that carry the most bytes"
description = "Ranks the ports at the server end of connections by the bytes read and written."
category = "Net"
args = {}

top.define(function()
    return {
        keys = top.keys_with_container(2, {"fd.sport", "Srv Port"}),
        value = top.BYTES,
        filter = calls.NETWORK_IO,
        limit = 100,
    }
end)
