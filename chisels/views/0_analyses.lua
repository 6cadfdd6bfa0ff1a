-- Views of what libsinsp works out. Their fields are the values that userspace/cli/top/feed_analyses.c names.
local parts = require "view_parts"

local FROM = "top container group process"

local function shown_key(name, field, description, width)
    return {name, field, description, is_key = true, is_hidden = false, colsize = width}
end

parts.define({
    id = "findings",
    name = "Findings",
    description = "What is wrong, worst first, as -c overview tells it. Live, it covers the time since this view " ..
        "was opened.",
    tips = {"The whole of the selected finding is below the rows, with the chisel that goes deeper."},
    view_type = "findings",
    from = FROM,
    drilldown_target = "threads",
    columns = {
        parts.key("proc.pid"),
        {"order", "finding.order", "", is_hidden = true, is_sorting = true},
        {"SEVERITY", "finding.severity", "critical, warning or note."},
        {"KIND", "finding.kind", "What sort of trouble it is.", colsize = 14},
        parts.pc({"CONTAINER", "container.name", "The container's name.", colsize = 20}),
        {"FINDING", "finding.text", "Who has it, and the figure.", colsize = 0},
        {"DEEPER", "finding.command", "The options that go deeper.", colsize = 0},
    },
})

local function share(name, kind, description)
    return {name, "waits." .. kind, description, aggregation = "PERCENT"}
end

parts.define({
    id = "waits",
    name = "Waits",
    description = "Where each process's time goes, as -c waits tells it. 100 is all the time of one thread.",
    view_type = "waits",
    from = FROM,
    drilldown_target = "threads",
    columns = {
        shown_key("PID", "proc.pid", "The process's id."),
        {"PROCESS", "proc.name", "Its name.", colsize = 15},
        parts.sorting(share("HELD", "held_up", "All the time that it had work and was held up: the next columns.")),
        share("FILE", "file", "Waiting for files."),
        share("NET", "network", "Waiting for the network."),
        share("LOCK", "locks", "Waiting for locks."),
        share("QUEUE", "runnable", "Waiting for a CPU."),
        share("QUOTA", "throttled", "Stopped by its CPU quota."),
        share("FAULT", "faults", "Waiting for memory."),
        share("CPU", "cpu", "Running."),
        parts.pc({"CONTAINER", "container.name", "The container's name.", colsize = 20}),
        {"MOSTLY ON", "waits.on", "What held it up the longest.", colsize = 0},
    },
})

parts.define({
    id = "requests",
    name = "Requests",
    description = "HTTP, DNS and database requests by their target, with their failures and durations.",
    view_type = "requests",
    from = FROM .. " port",
    drilldown_target = "request_log",
    columns = {
        parts.sum("COUNT", "requests.count", "Requests."),
        parts.sum("FAILED", "requests.failed", "Those that failed or got no reply."),
        parts.sorting(parts.sum("TIME", "requests.time", "The sum of their durations.")),
        {"P50", "requests.p50", "Half took no longer."},
        {"P99", "requests.p99", "99 in 100 took no longer."},
        shown_key("PROCESS", "proc.name", "Who made or served them.", 15),
        shown_key("SIDE", "req.side", "Which of those."),
        shown_key("PROTO", "req.proto", "The protocol."),
        shown_key("METHOD", "req.method", "The method or command."),
        shown_key("TARGET", "req.target", "The path, name, key or statement.", 0),
    },
})

parts.define({
    id = "request_log",
    name = "Request log",
    description = "Each request, as it ends.",
    view_type = "list",
    from = FROM .. " port",
    filter = "evt.type=request",
    columns = {
        parts.TIME,
        {"DURATION", "req.duration", "From the request to the reply."},
        {"STATUS", "req.status", "The reply's status."},
        {"PROCESS", "proc.name", "Who made or served it.", colsize = 15},
        {"METHOD", "req.method", "The method or command."},
        {"TARGET", "req.target", "The path, name, key or statement.", colsize = 50},
        parts.CONTAINER,
        {"CONNECTION", "fd.name", "The client and the server.", colsize = 0},
    },
})
