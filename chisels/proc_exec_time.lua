local arguments = require "sysdrill.arguments"
local columns = require "sysdrill.columns"
local fields = require "sysdrill.fields"
local output = require "sysdrill.output"
local units = require "sysdrill.units"

short_description = "How long each process lived"
description = "Prints the lifetime and the arguments of each process as it exits, if the capture saw it start."
category = "Performance"

local given = arguments.declare({arguments.DISABLE_COLOR})

local LONG_LIFE, VERY_LONG_LIFE = 3 * units.SECOND, 10 * units.SECOND

local read, report

function on_init()
    output.start(arguments.disables_color(given))
    read = fields.request({duration = "proc.duration", name = "proc.name", pid = "proc.pid", arguments = "proc.args"})
    report = columns.new({
        {key = "proc.duration", width = 13, format = units.duration},
        columns.CONTAINER_ID,
        columns.CONTAINER_NAME,
        {key = "proc.name", width = 12},
        {key = "proc.args", width = 20},
    })
    chisel.set_filter("evt.type=procexit and thread.ismain=true and proc.duration>0")
    return true
end

function on_capture_start()
    report:underlined_heading()
    return true
end

function on_event()
    local duration = read.duration()
    local record = output.with_container({
        ["proc.duration"] = duration,
        ["proc.name"] = read.name(),
        ["proc.pid"] = read.pid(),
        ["proc.args"] = read.arguments(),
    })
    report:row(record, duration > VERY_LONG_LIFE and "red" or duration > LONG_LIFE and "yellow" or "green")
end
