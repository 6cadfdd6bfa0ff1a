local calls = require "sysdrill.calls"
local throughput = require "sysdrill.throughput"

short_description = "I/O bytes each second"
description = "Prints each second the bytes read and written on all descriptors."
category = "I/O"
args = {}

throughput.define(calls.IO)
