-- A whole chisel that prints the bytes read and written in each second.
local clock = require "sysdrill.clock"
local counter = require "sysdrill.counter"
local output = require "sysdrill.output"

local throughput = {}

local function print_line(time, sums)
    local total = sums.read + sums.write
    if output.json then
        output.print_json({
            ["evt.time"] = clock.json(time),
            ["container.name"] = sums.container,
            ["in"] = sums.read,
            out = sums.write,
            tot = total,
        })
    else
        print(string.format("%s in:%d out:%d tot:%d%s", clock.text(time, clock.TIME), sums.read, sums.write, total,
            sums.container and " container:" .. sums.container or ""))
    end
end

local function print_second(time, rows)
    local lines, by_container = {}, {}
    for _, row in ipairs(rows) do
        local direction, container = row[1], row[2]
        local sums = by_container[container or ""]
        if not sums then
            sums = {read = 0, write = 0, container = container}
            by_container[container or ""], lines[#lines + 1] = sums, sums
        end
        sums[direction] = sums[direction] + row.value
    end
    lines[1] = lines[1] or {read = 0, write = 0}
    for _, sums in ipairs(lines) do
        print_line(time, sums)
    end
end

function throughput.define(filter)
    local counts

    function _G.on_init()
        output.start()
        counts = counts or counter.new({keys = counter.keys("evt.io_dir"), sum = "evt.io_bytes", filter = filter})
        chisel.set_interval_s(1)
        return true
    end

    function _G.on_interval(seconds, nanoseconds)
        print_second(clock.at(seconds, nanoseconds), counts:take())
        return true
    end

    -- A line has the time at which its second ended.
    function _G.on_capture_end(seconds)
        local rows = counts:take()
        if #rows > 0 then
            print_second(clock.at(seconds + 1, 0), rows)
        end
    end
end

return throughput
