local arguments = require "sysdrill.arguments"
local payloads = require "sysdrill.payloads"

short_description = "The data exchanged on a port"
description = "Prints the data read and written on sockets that have the port at either end."
category = "Net"

local given = arguments.declare({
    {name = "host_port", description = "A port number or a service name.", argtype = "int"},
    arguments.DISABLE_COLOR,
})

payloads.define_for_sockets(function()
    return {filter = "fd.port=" .. arguments.quote(given.host_port), disable_color = arguments.disables_color(given)}
end)
