local calls = require "sysdrill.calls"
local throughput = require "sysdrill.throughput"

short_description = "File bytes each second"
description = "Prints each second the bytes read and written on files."
category = "I/O"
args = {}

throughput.define(calls.FILE_IO)
