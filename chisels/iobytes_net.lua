local calls = require "sysdrill.calls"
local throughput = require "sysdrill.throughput"

short_description = "Network bytes each second"
description = "Prints each second the bytes read and written on IP sockets."
category = "Net"
args = {}

throughput.define(calls.NETWORK_IO)
