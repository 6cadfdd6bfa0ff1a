local calls = require "sysdrill.calls"
local parts = require "view_parts"

local FROM = "top container group process thread"
local JSON_ONLY = {"nocsysdig"}

local function commands(view, ...)
    view.name = "Commands"
    view.description = "Each program that is started, and each change of a shell's directory."
    view.from = FROM
    view.filter = "evt.dir=< and evt.failed=false and (" .. calls.named(calls.EXECS) ..
        " or (evt.type=chdir and proc.name endswith sh and proc.name!=ssh))"
    view.columns = {
        parts.TIME,
        {"USER", "user.name", "Who did it.", colsize = 12},
        {"SHELL", "proc.ppid", "The parent's id."},
        parts.CONTAINER, parts.COMMAND, ...
    }
    parts.define(view)
end

commands({id = "spy_users", view_type = "list", tags = {"Default"}})
commands({id = "spy_users_wsysdig", tags = {"wsysdig", "nocsysdig"}, drilldown_target = "threads",
    propagate_filter = false}, parts.key("thread.nametid"))

parts.define({
    id = "spy_syslog",
    name = "Syslog",
    description = "Each message that is written to /dev/log, as far as -s keeps it.",
    view_type = "list",
    from = FROM .. " port",
    filter = "evt.is_syslog=true and evt.dir=< and evt.failed=false",
    columns = {
        parts.PID,
        {"PROC", "proc.name", "The writer.", colsize = 15},
        {"FAC", "syslog.facility.str", "The facility."},
        {"SEV", "syslog.severity.str", "The severity."},
        parts.CONTAINER,
        {"MESSAGE", "syslog.message", "The message.", colsize = 0},
    },
})

parts.define({
    id = "notifications",
    name = "Notifications",
    description = "The notes that a capture holds.",
    view_type = "list",
    from = "top",
    tags = JSON_ONLY,
    filter = "evt.type=notification",
    columns = {
        parts.TIME,
        {"ID", "evt.arg.id", "The note's id.", colsize = 24},
        parts.CONTAINER,
        {"DESCRIPTION", "evt.arg.desc", "Its text.", colsize = 0},
    },
})

parts.define({
    id = "docker_events",
    name = "Docker events",
    description = "The events of Docker's that another tool has put in a capture.",
    view_type = "list",
    from = "top",
    tags = JSON_ONLY,
    filter = "evt.type=infra",
    columns = {
        parts.TIME,
        {"EVENT TYPE", "evt.infra.docker.name", "What happened.", colsize = 20},
        {"CONTAINER ID", "evt.infra.docker.container.id", "The container's id.", colsize = 20},
        {"CONTAINER IMAGE", "evt.infra.docker.container.image", "Its image.", colsize = 20},
        {"CONTAINER NAME", "evt.infra.docker.container.name", "Its name.", colsize = 0},
    },
})
