local log_lines = require "sysdrill.log_lines"

short_description = "The messages sent to syslog"
description = "Prints each message that a process writes to /dev/log, with its facility and severity."
category = "Logs"

local WARNING = 4

local FIELDS = {
    facility = "syslog.facility.str",
    severity = "syslog.severity.str",
    level = "syslog.severity",
    message = "syslog.message",
}

local function color_of(level)
    return level < WARNING and "red" or level == WARNING and "yellow" or "green"
end

log_lines.define("syslog.message exists", FIELDS, function(read, show)
    local facility, severity, message = read.facility(), read.severity(), read.message()
    local record = {[FIELDS.facility] = facility, [FIELDS.severity] = severity, [FIELDS.message] = message}
    local text = string.format("%s.%s %s[%s] %s", facility or "<NA>", severity or "<NA>", read.process() or "<NA>",
        read.pid() or "<NA>", message)
    show(record, text, color_of(read.level() or math.huge))
end)
