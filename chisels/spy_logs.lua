local log_lines = require "sysdrill.log_lines"

short_description = "The lines written to log files"
description = "Prints each line that any process writes to a file under /var/log, or with .log or _log in its name."
category = "Logs"

local LOG_FILES = "fd.type=file and (fd.name contains .log or fd.name contains _log or fd.name contains /var/log/)" ..
    " and not (fd.name endswith .gz or fd.name endswith .tgz or fd.name endswith .journal)"

local function color_of(line)
    local words = line:lower()
    for _, word in ipairs({"error", "crit", "emerg", "alert", "fatal", "panic"}) do
        if words:find(word, 1, true) then
            return "red"
        end
    end
    return words:find("warn", 1, true) and "yellow" or "green"
end

log_lines.define(LOG_FILES, {file = "fd.name", data = "evt.rawarg.data"}, function(read, show)
    local file = read.file()
    for line in (read.data() or ""):gmatch("[^\r\n]+") do
        local text = string.format("%s %s %s", read.process() or "<NA>", file, line)
        show({["fd.name"] = file, line = line}, text, color_of(line))
    end
end)
