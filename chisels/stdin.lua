local payloads = require "sysdrill.payloads"

short_description = "What processes read on standard input"
description = "Prints the data that processes read on descriptor 0. Add a filter to choose the processes."
category = "I/O"
args = {}

payloads.define_for_stream(0, "read")
