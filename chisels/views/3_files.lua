local calls = require "sysdrill.calls"
local parts = require "view_parts"

local sorting, sum = parts.sorting, parts.sum
local FROM = "top container group process thread port result"
local OPENS = "evt.dir=< and " .. calls.named(calls.OPENS)
-- A path is the process's own, which may be in a container.
local PID = {"pid", "proc.pid", "", is_hidden = true, aggregation = "LAST"}

local function define_files_by(field, container_field, title, view)
    view.filter = 'evt.dir=< and fd.type in (file, directory) and fd.name!=""'
    view.propagate_filter = false
    view.columns = {
        parts.no_pc(parts.key(field)),
        parts.pc(parts.key(container_field)),
        sum("BYTES IN", "evt.buflen.file.in", "Bytes read."),
        sum("BYTES OUT", "evt.buflen.file.out", "Bytes written."),
        sorting(sum("OPS", "evt.count", "System calls.")),
        sum("OPENS", "evt.count", "Those that opened it.", OPENS),
        sum("ERRORS", "evt.count.error", "Those that failed."),
        parts.CONTAINER,
        {title, field, "The path.", colsize = 0},
        PID,
    }
    parts.define(view)
end

define_files_by("fd.name", "fd.containername", "FILENAME", {
    id = "files",
    name = "Files",
    description = "The calls and bytes of each file that is in use.",
    tips = {"F5 shows the data of the selected file, and Enter the processes that use it."},
    from = FROM .. " directory fd_type",
    drilldown_target = "procs",
    actions = {parts.action("l", "Read it", "less -L /proc/%proc.pid/root%fd.name", parts.FULL_SCREEN)},
})

define_files_by("fd.directory", "fd.containerdirectory", "DIRNAME", {
    id = "directories",
    name = "Directories",
    description = "The calls and bytes of the files in each directory.",
    from = FROM,
    drilldown_target = "files",
    actions = {parts.action("l", "List it", "ls -alq /proc/%proc.pid/root%fd.directory/")},
})

parts.define({
    id = "io_by_type",
    name = "I/O by type",
    description = "The calls, bytes and time of each type of descriptor: files, sockets, pipes and the rest.",
    from = FROM,
    filter = "evt.dir=< and fd.type exists",
    propagate_filter = false,
    drilldown_target = "procs",
    columns = {
        parts.key("fd.type"),
        parts.BYTES_IN, parts.BYTES_OUT,
        sorting(parts.rate("IOPS", "evt.count", "System calls each second.")),
        sum("TIME", "evt.latency", "The time that they took."),
        {"TYPE", "fd.type", "The type.", colsize = 0},
    },
})

parts.define({
    id = "slow_io",
    name = "Slow file I/O",
    description = "Each read or write of a file, outside /dev, that took more than a millisecond.",
    from = "top container group process thread file directory",
    filter = "evt.is_io=true and fd.type=file and not fd.name startswith /dev/ and evt.latency>1ms",
    drilldown_target = "dig",
    columns = {
        parts.key("evt.rawtime"),
        parts.TIME,
        sorting({"LATENCY", "evt.latency", "How long it took."}),
        {"FILENAME", "fd.name", "The file.", colsize = 40},
        parts.CONTAINER, parts.PID, parts.COMMAND,
    },
})

parts.define({
    id = "file_opens",
    name = "File opens",
    description = "Each attempt to open a file.",
    view_type = "list",
    from = FROM .. " file directory",
    filter = OPENS,
    columns = {
        parts.TIME,
        {"RES", "evt.res", "SUCCESS, or the error."},
        {"FILE", "fd.name", "The file.", colsize = 40},
        parts.CONTAINER, parts.COMMAND,
    },
})
