-- A whole chisel that shows log messages, and can save the events around them.
local arguments = require "sysdrill.arguments"
local clock = require "sysdrill.clock"
local excerpt = require "sysdrill.excerpt"
local fields = require "sysdrill.fields"
local output = require "sysdrill.output"

local log_lines = {}

local SNAP_LENGTH = 2000

-- `names` are the fields for `on_write`, which gets their readers and a function that shows one message. That takes
-- the message's own JSON keys, its text and its colour.
function log_lines.define(filter, names, on_write)
    local given = arguments.declare({excerpt.file_argument(true), excerpt.RANGE_ARGUMENT, arguments.DISABLE_COLOR})
    local read, saved

    local function show(record, text, color)
        if output.json then
            record["evt.time"] = clock.json(clock.now())
            record["proc.name"], record["proc.pid"] = read.process(), read.pid()
            output.print_json(output.with_container(record))
        else
            local _, container = output.container()
            print(output.paint(color, (container and container .. " " or "") .. output.printable_lines(text)))
        end
    end

    function _G.on_init()
        output.start(arguments.disables_color(given))
        saved = saved or excerpt.new(given)
        names.process, names.pid, names.tid = "proc.name", "proc.pid", "thread.tid"
        read = fields.request(names)
        sysdig.set_snaplen(SNAP_LENGTH)
        chisel.set_filter("evt.dir=< and evt.is_io_write=true and evt.buflen>0 and evt.failed=false and " .. filter)
        return true
    end

    function _G.on_capture_start()
        if saved then
            saved:note_source()
        end
        return true
    end

    function _G.on_event()
        if saved then
            saved:add_current_event(read.tid())
        end
        on_write(read, show)
    end

    function _G.on_capture_end()
        if saved then
            saved:save()
        end
    end
end

return log_lines
