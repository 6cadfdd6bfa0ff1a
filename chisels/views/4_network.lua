local calls = require "sysdrill.calls"
local parts = require "view_parts"

local action, sorting = parts.action, parts.sorting
local CONNECTED = "evt.dir=< and " .. calls.ON_NETWORK .. ' and fd.name!=""'
local ACCEPTED = "evt.dir=< and evt.failed=false and " .. calls.named(calls.ACCEPTS)

parts.define({
    id = "connections",
    name = "Connections",
    description = "The bytes and calls of each network connection that is in use.",
    tips = {"A connection with both ends on this machine is one row, in which each byte is both in and out."},
    from = "top container group process thread port result fd_type",
    filter = CONNECTED,
    propagate_filter = false,
    drilldown_target = "incoming_connections",
    columns = {
        parts.no_pc(parts.key("fd.name")),
        parts.pc(parts.key("fd.containername")),
        {"PROTO", "fd.l4proto", "The protocol."},
        {"LIP", "fd.lip", "The address of this end.", colsize = 39},
        {"LPORT", "fd.lport", "Its port."},
        {"RIP", "fd.rip", "The address of the other end.", colsize = 39},
        {"RPORT", "fd.rport", "Its port."},
        sorting(parts.BYTES_IN), parts.BYTES_OUT,
        parts.rate("IOPS", "evt.count", "System calls each second."),
        parts.CONTAINER, parts.COMMAND,
    },
    actions = {
        action("C", "Watch its packets",
            "tcpdump -n -i any host %fd.lip and host %fd.rip and port %fd.lport and port %fd.rport"),
        action("l", "Watch those of this end's address", "tcpdump -n -i any host %fd.lip"),
        action("r", "Watch those of the other end's", "tcpdump -n -i any host %fd.rip"),
        action("n", "Look up the other end's name", "nslookup %fd.rip"),
        action("P", "Ping the other end", "ping %fd.rip"),
        action("t", "Trace the route to it", "traceroute %fd.rip"),
    },
})

parts.define({
    id = "sports",
    name = "Server ports",
    description = "The bytes and calls of all the connections to each server port, here or elsewhere.",
    from = "top container group process thread result",
    filter = CONNECTED,
    propagate_filter = false,
    drilldown_target = "connections",
    columns = {
        parts.key("fd.sport"),
        {"SPORT", "fd.sport", "The server's port."},
        sorting(parts.BYTES_IN), parts.BYTES_OUT,
        parts.sum("IO CALLS", "evt.count", "System calls."),
    },
    actions = {action("t", "Watch its packets", "tcpdump -n -i any port %fd.sport")},
})

parts.define({
    id = "backlog",
    name = "Accept queues",
    description = "How many connections waited on each port for its server to accept them.",
    tips = {"A full queue turns clients away. A server that has stopped accepting has no row."},
    from = "top container group process port",
    filter = ACCEPTED,
    propagate_filter = false,
    drilldown_target = "connections",
    columns = {
        parts.key("fd.sport"),
        parts.PID,
        {"PORT", "fd.sport", "The port."},
        sorting({"BACKLOG", "evt.rawarg.queuelen", "The longest queue that an accept left.", aggregation = "MAX"}),
        {"PCT", "evt.rawarg.queuepct", "The same as a percentage of the limit.", aggregation = "MAX"},
        {"MAX", "evt.rawarg.queuemax", "The limit.", aggregation = "MAX"},
        {"PROC", "proc.name", "The server.", colsize = 0},
    },
})

parts.define({
    id = "incoming_connections",
    name = "New connections",
    description = "Each connection that a server accepts.",
    view_type = "list",
    from = "top container group process thread file port",
    filter = ACCEPTED,
    columns = {
        parts.TIME,
        {"CONNECTION", "fd.name", "The client and the server.", colsize = 48},
        parts.CONTAINER, parts.COMMAND,
    },
})

parts.define({
    id = "port_bindings",
    name = "Port bindings",
    description = "Each time that a process binds an IP socket to a port.",
    view_type = "list",
    from = "top",
    tags = {"wsysdig", "nocsysdig"},
    filter = "evt.type=bind and evt.dir=< and evt.failed=false and " .. calls.ON_NETWORK,
    columns = {
        parts.TIME,
        {"OPERATION", "evt.type", "The call."},
        {"PORT", "fd.sport", "The port."},
        parts.COMMAND,
    },
})
