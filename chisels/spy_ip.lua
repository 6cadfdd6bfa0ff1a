local arguments = require "sysdrill.arguments"
local payloads = require "sysdrill.payloads"

short_description = "The data exchanged with an IP address"
description = "Prints the data read and written on sockets that have the address at either end."
category = "Net"

local given = arguments.declare({
    {name = "host_ip", description = "An IPv4 or IPv6 address.", argtype = "ipv4"},
    arguments.DISABLE_COLOR,
})

payloads.define_for_sockets(function()
    return {filter = "fd.ip=" .. arguments.quote(given.host_ip), disable_color = arguments.disables_color(given)}
end)
