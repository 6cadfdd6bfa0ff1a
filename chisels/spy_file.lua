local arguments = require "sysdrill.arguments"
local calls = require "sysdrill.calls"
local clock = require "sysdrill.clock"
local output = require "sysdrill.output"
local payloads = require "sysdrill.payloads"
local units = require "sysdrill.units"

short_description = "The data read from and written to files"
description = "Prints each read and write of a file, with its time, process, size and data."
category = "I/O"

local given = arguments.declare({
    {
        name = "read_or_write",
        description = "R for reads, W for writes, or RW for both, which is the default.",
        argtype = "string",
        optional = true,
        choices = {"R", "W", "RW"},
        default = "RW",
    },
    {name = "spy_on_file_name", description = "The full path of one file.", argtype = "string", optional = true},
})

-- Showing a terminal's traffic on a terminal would feed on itself.
local FILES = calls.ON_FILE .. " and not (fd.name startswith /dev/tty or fd.name startswith /dev/pt)"
local DIRECTION_FILTERS = {R = " and evt.io_dir=read", W = " and evt.io_dir=write", RW = ""}

local function print_payload(read, data)
    print(string.format("%s%s %s(%s) %s %s %s %s", clock.text(clock.now(), clock.TIME, 9), output.container_tag(),
        read.process() or "<NA>", read.pid() or "<NA>", read.direction() == "read" and "R" or "W",
        units.bytes(read.bytes()), read.name() or "<NA>", data or ""))
end

payloads.define(function()
    local name = given.spy_on_file_name
    local files = name and "fd.name=" .. arguments.quote(name) or FILES
    return {
        filter = files .. DIRECTION_FILTERS[given.read_or_write],
        print = print_payload,
        buffer_mode = "ascii",
        with_empty = true,
        snap_length = 8000,
    }
end)
