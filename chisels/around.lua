local arguments = require "sysdrill.arguments"
local clock = require "sysdrill.clock"
local excerpt = require "sysdrill.excerpt"
local fields = require "sysdrill.fields"
local output = require "sysdrill.output"

short_description = "Save what happened around some events"
description = "Lists the events of a capture file that pass the filter, then saves to another file all that " ..
    "their threads did shortly before and after."
category = "Misc"

local given = arguments.declare({excerpt.file_argument(false), excerpt.RANGE_ARGUMENT})

local read, saved

function on_init()
    output.start()
    saved = saved or excerpt.new(given)
    if sysdig.get_filter() == "" then
        output.refuse("add a filter that chooses the events, as in -c around out.scap evt.res=ENOSPC")
    end
    read = fields.request({process = "proc.name", tid = "thread.tid"})
    return true
end

function on_capture_start()
    saved:note_source()
    return true
end

function on_event()
    local time, process, tid = clock.now(), read.process(), read.tid()
    saved:add_current_event(tid)
    if output.json then
        local record = {["evt.time"] = clock.json(time), ["proc.name"] = process, ["thread.tid"] = tid}
        output.print_json(output.with_container(record))
    else
        print(string.format("%s%s %s(%s)", clock.text(time, clock.TIME, 9), output.container_tag(), process or "<NA>",
            tid or "<NA>"))
    end
end

function on_capture_end()
    saved:save()
end
