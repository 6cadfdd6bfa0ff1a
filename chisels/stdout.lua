local payloads = require "sysdrill.payloads"

short_description = "What processes write on standard output"
description = "Prints the data that processes write on descriptor 1. Add a filter to choose the processes."
category = "I/O"
args = {}

payloads.define_for_stream(1, "write")
