local calls = require "sysdrill.calls"
local parts = require "view_parts"

local sorting = parts.sorting
local FROM = "top container group process thread file directory port"
local CALLS = sorting(parts.rate("CALLS/S", "evt.count", "Calls each second."))
local TIME = parts.sum("TOT TIME", "evt.latency", "The time that they took, waiting included.")

parts.define({
    id = "syscalls",
    name = "System calls",
    description = "How often each system call is made, and how long it takes.",
    from = FROM .. " result",
    filter = calls.EXIT,
    propagate_filter = false,
    drilldown_target = "syscall_procs",
    columns = {
        parts.key("evt.type"),
        CALLS, TIME,
        {"AVG TIME", "evt.latency", "The mean time of one.", aggregation = "AVG"},
        {"SYSCALL", "evt.type", "Its name.", colsize = 0},
    },
})

parts.define({
    id = "syscall_procs",
    name = "Callers",
    description = "The processes that make a system call.",
    from = "call",
    filter = calls.EXIT,
    propagate_filter = false,
    drilldown_target = "threads",
    columns = {parts.key("proc.pid"), CALLS, TIME, parts.CONTAINER, parts.COMMAND},
})

parts.define({
    id = "errors",
    name = "Errors",
    description = "How often system calls fail with each error.",
    from = FROM .. " call",
    filter = calls.FAILED,
    propagate_filter = false,
    drilldown_target = "procs_errors",
    columns = {
        parts.key("evt.res"),
        sorting(parts.sum("COUNT", "evt.count", "Failed calls.")),
        {"ERROR", "evt.res", "The error.", colsize = 0},
    },
})

local function define_spectrogram(id, what, filter)
    parts.define({
        id = id,
        name = "Spectrogram of " .. what,
        description = "How long " .. what .. " take: a line for each interval, from the quickest on the left. " ..
            "The hotter a place, the more of them.",
        tips = {"Enter shows the calls of a line, and dragging the mouse those of a rectangle."},
        view_type = "spectrogram",
        from = FROM .. " result call",
        tags = {},
        filter = filter .. " and evt.latency>0",
        columns = {
            parts.key("evt.latency.quantized"),
            {"LATENCY", "evt.latency.quantized", "The number of digits in the nanoseconds."},
            parts.sum("COUNT", "evt.count", "Calls."),
        },
    })
end

define_spectrogram("spectro_all", "all calls", "evt.dir=<")
define_spectrogram("spectro_file", "file calls", "evt.dir=< and " .. calls.ON_FILE)
