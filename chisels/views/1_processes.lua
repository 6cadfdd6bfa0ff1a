local calls = require "sysdrill.calls"
local parts = require "view_parts"

local action, sampled, sorting = parts.action, parts.sampled, parts.sorting
local FROM = "top container group file directory port call fd_type core"

local ACTIONS = {
    action("k", "Ask it to end", "kill %proc.pid", parts.ASKS_ONLY),
    action("9", "Kill it", "kill -9 %proc.pid", parts.ASKS_ONLY),
    action("C", "Dump its core here", "gcore %proc.pid", parts.ASKS),
    action("g", "Attach gdb", "gdb -p %proc.pid", parts.ASKS_ONLY),
    action("s", "Print each thread's stack", "gdb -p %proc.pid -batch -ex 'thread apply all bt'", parts.ASKS),
    action("l", "Trace its library calls", "ltrace -p %proc.pid", parts.ASKS),
    action("f", "List its open files", "lsof -p %proc.pid"),
    action("[", "Lower its priority", "renice $(($(ps -o nice= -p %proc.pid) + 1)) -p %proc.pid"),
    action("]", "Raise its priority", "renice $(($(ps -o nice= -p %proc.pid) - 1)) -p %proc.pid"),
}

parts.define({
    id = "procs",
    name = "Processes",
    description = "What each process uses: CPU, memory, files and the network.",
    tips = {"Enter leads to a process's threads, and from there to its files. F2 offers the other views of a level."},
    from = FROM,
    is_root = true,
    drilldown_target = "threads",
    columns = {
        parts.key("proc.pid"),
        parts.PID,
        sampled("PPID", "proc.ppid", "Its parent's id."),
        parts.VPID,
        sorting(parts.CPU),
        sampled("USER", "user.name", "The effective user."),
        sampled("TH", "proc.nthreads", "The most threads that it had.", "MAX"),
        parts.VIRT, parts.RES, parts.FILE, parts.NET, parts.CONTAINER, parts.COMMAND,
    },
    actions = ACTIONS,
})

parts.define({
    id = "threads",
    name = "Threads",
    description = "What each thread uses: CPU, files and the network.",
    from = "top container group process file directory port result core",
    is_root = true,
    drilldown_target = "files",
    columns = {
        parts.key("thread.tid"),
        parts.with(parts.PID, {is_required = true}),
        sampled("TID", "thread.tid", "The thread's id."),
        parts.VPID,
        parts.pc(sampled("VTID", "thread.vtid", "The thread's id inside its container.")),
        sorting(parts.CPU), parts.FILE, parts.NET, parts.CONTAINER, parts.COMMAND,
    },
    actions = ACTIONS,
})

parts.define({
    id = "procs_cpu",
    name = "Processes by CPU",
    description = "Each process's CPU time, in its own code and in the kernel, beside its rate of system calls.",
    from = FROM,
    is_root = true,
    drilldown_target = "threads",
    columns = {
        parts.key("proc.pid"),
        parts.PID, parts.VPID,
        sorting(parts.with(parts.CPU, {"TOT"})),
        parts.cpu("USER", "thread.cputime.user", "The part of it in user mode."),
        parts.cpu("SYS", "thread.cputime.system", "The part of it in the kernel."),
        parts.rate("SYSCALLS", "evt.count", "System calls each second.", calls.EXIT),
        parts.CONTAINER, parts.COMMAND,
    },
    actions = ACTIONS,
})

parts.define({
    id = "procs_errors",
    name = "Processes by errors",
    description = "Each process's failed system calls, by their area.",
    tips = {"Many failures are harmless, such as EAGAIN and a search along a path. Enter tells them apart."},
    from = FROM .. " result",
    drilldown_target = "errors",
    columns = {
        parts.key("proc.pid"),
        sorting(parts.FILE_ERRORS), parts.NET_ERRORS, parts.MEMORY_ERRORS, parts.OTHER_ERRORS,
        parts.PID, parts.CONTAINER, parts.COMMAND,
    },
    actions = ACTIONS,
})

-- At each sample, and at the usual calls that add a descriptor.
local function peak(name, field, description)
    local others = {"socket", "socketpair", "pipe", "pipe2", "dup"}
    local makers = "evt.dir=< and " .. calls.named(calls.OPENS, calls.ACCEPTS, calls.FORKS, others)
    return {name, field, description, aggregation = "MAX", filter = "evt.type=procinfo or (" .. makers .. ")"}
end

parts.define({
    id = "procs_fd_usage",
    name = "Processes by descriptors",
    description = "How many descriptors each process has open, and how near that is to its limit.",
    from = FROM,
    is_root = true,
    drilldown_target = "io_by_type",
    columns = {
        parts.key("proc.pid"),
        parts.PID, parts.VPID,
        sorting(peak("OPEN", "proc.fdopencount", "The most descriptors that it had.")),
        sampled("MAX", "proc.fdlimit", "Its limit."),
        peak("PCT", "proc.fdusage", "The one as a percentage of the other."),
        parts.CONTAINER, parts.COMMAND,
    },
    actions = ACTIONS,
})

parts.define({
    id = "page_faults",
    name = "Page faults",
    description = "The page faults since it started of each process's thread that has had the most.",
    from = FROM,
    drilldown_target = "errors",
    columns = {
        parts.key("proc.pid"),
        sorting(sampled("MAJOR", "thread.pfmajor", "Faults that waited for a disk.", "MAX")),
        sampled("MINOR", "thread.pfminor", "The other faults.", "MAX"),
        parts.PID, parts.VPID, parts.CONTAINER, parts.COMMAND,
    },
    actions = ACTIONS,
})

parts.define({
    id = "cores",
    name = "Cores",
    description = "How busy each core is. It follows every context switch, which a busy machine has many of.",
    from = "top container group process",
    filter = "evt.type=switch and thread.tid>0",
    propagate_filter = false,
    drilldown_target = "procs",
    columns = {
        parts.key("thread.tid"),
        parts.key("evt.cpu", {is_groupby_key = true}),
        {"CORE", "evt.cpu", "The core's number."},
        sorting(parts.total({"CPU", "thread.exectime", "The share of its time in use.", aggregation = "PERCENT"})),
        parts.total({"THREADS", "evt.count", "The threads that ran on it."}),
    },
})
