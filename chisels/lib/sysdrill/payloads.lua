-- A whole chisel that shows what is read and written.
local calls = require "sysdrill.calls"
local clock = require "sysdrill.clock"
local fields = require "sysdrill.fields"
local output = require "sysdrill.output"
local units = require "sysdrill.units"

local payloads = {}

local SNAP_LENGTH = 2000

local function record_of(read, data)
    return output.with_container({
        ["evt.time"] = clock.json(clock.now()),
        ["evt.io_dir"] = read.direction(),
        ["proc.name"] = read.process(),
        ["proc.pid"] = read.pid(),
        ["fd.name"] = read.name(),
        bytes = read.bytes(),
        data = data,
    })
end

-- Sets the chisel's callbacks. `describe` is called from on_init. It returns `filter` and `print`, and may add
-- `disable_color`, `snap_length`, a `buffer_mode`, `with_empty` for calls that move nothing too, and `raw` for the data
-- as it is. `print` gets the readers of the event's fields and the data, which is nil for a call such as sendfile that
-- never shows it to the process.
function payloads.define(describe)
    local read, style

    function _G.on_init()
        style = describe()
        output.start(style.disable_color)
        sysdig.set_snaplen(style.snap_length or SNAP_LENGTH)
        sysdig.set_output_format(style.buffer_mode or "normal")
        sysdrill.take_each_side()
        local sizes = style.with_empty and " and evt.io_bytes>=0" or " and evt.io_bytes>0"
        chisel.set_filter(calls.IO .. sizes .. (style.filter and " and " .. style.filter or ""))
        read = fields.request({
            data = style.raw and "evt.rawarg.data" or "evt.arg.data",
            bytes = "evt.io_bytes",
            direction = "evt.io_dir",
            name = "fd.name",
            process = "proc.name",
            pid = "proc.pid",
        })
        return true
    end

    function _G.on_event()
        if output.json then
            output.print_json(record_of(read, read.data()))
        else
            style.print(read, read.data())
        end
    end
end

-- A line that gives the direction and the size and ends in `rest`, and then the data.
function payloads.print_with_banner(read, data, rest)
    local is_read = read.direction() == "read"
    local banner = string.format("------ %s %s%s", is_read and "Read" or "Write", units.bytes(read.bytes()), rest)
    local color = is_read and "red" or "blue"
    print(output.paint(color, banner))
    if data then
        print(output.paint(color, data))
    end
end

-- The chisels that show one connection or port.
function payloads.define_for_sockets(describe)
    payloads.define(function()
        local style = describe()
        function style.print(read, data)
            payloads.print_with_banner(read, data, output.container_tag())
        end
        return style
    end)
end

-- The chisels that show one standard stream.
function payloads.define_for_stream(number, direction, disables_color)
    payloads.define(function()
        local style = {raw = true, disable_color = disables_color and disables_color()}
        style.filter = string.format("fd.num=%d and evt.io_dir=%s", number, direction)
        function style.print(_, data)
            local id, name = output.container()
            if data and id then
                local line = string.format("%-20s %-20s %s", id, name, output.printable_lines(data))
                print(output.paint(id == "host" and "green" or "blue", line))
            elseif data then
                print(output.printable_lines(data))
            end
        end
        return style
    end)
end

return payloads
