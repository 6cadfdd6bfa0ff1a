local arguments = require "sysdrill.arguments"
local payloads = require "sysdrill.payloads"

short_description = "What processes write on standard error"
description = "Prints the data that processes write on descriptor 2. Add a filter to choose the processes."
category = "I/O"

local given = arguments.declare({arguments.DISABLE_COLOR})

payloads.define_for_stream(2, "write", function()
    return arguments.disables_color(given)
end)
