local calls = require "sysdrill.calls"
local top = require "sysdrill.top"

short_description = "Processes that move the most network bytes"
description = "Ranks processes by the bytes that they send and receive on IP sockets, sendfile and splice included."
category = "Net"
args = {}

top.define(function()
    return {keys = top.process_keys(), value = top.BYTES, filter = calls.NETWORK_IO, limit = 100}
end)
