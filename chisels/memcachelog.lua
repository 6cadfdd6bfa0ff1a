local arguments = require "sysdrill.arguments"
local calls = require "sysdrill.calls"
local clock = require "sysdrill.clock"
local fields = require "sysdrill.fields"
local output = require "sysdrill.output"

short_description = "A line for each memcached get and set"
description = "Prints the get and set requests of memcached's text protocol, on port 11211 or to a process " ..
    "named memcached."
category = "Application"

local given = arguments.declare({
    {name = "method", description = "get or set; both by default.", argtype = "string", optional = true,
        choices = {"get", "set"}},
    {name = "size", description = "Only sets of at least this many bytes.", argtype = "int", optional = true,
        least = 0},
})

local read

function on_init()
    output.start()
    read = fields.request({data = "evt.rawarg.data", process = "proc.name", pid = "proc.pid"})
    sysdig.set_snaplen(4096)
    chisel.set_filter(calls.IO .. " and evt.buflen>0 and (fd.sport=11211 or proc.name=memcached)")
    return true
end

local function show(method, key, size)
    if (given.method and method ~= given.method) or (given.size and size and size < given.size) then
        return
    end
    if output.json then
        local record = {["evt.time"] = clock.json(clock.now()), method = method, key = key, size = size}
        record["proc.name"], record["proc.pid"] = read.process(), read.pid()
        output.print_json(output.with_container(record))
    else
        print(string.format("%s%s method=%s size=%dB key=%s", clock.text(clock.now(), clock.DATE_AND_TIME, 9),
            output.container_tag(), method, size or 0, sysdrill.printable(key)))
    end
end

-- Shows the request that starts at `at`, and returns where the next one would; nil if there is none.
local function show_request(data, at)
    local key, size, after = data:match("^set (%S+) %d+ %-?%d+ (%d+)[^\n]*\n?()", at)
    if key then
        show("set", key, tonumber(size))
        return after + tonumber(size) + #"\r\n"
    end
    local keys, after_keys = data:match("^gets? ([^\r\n]+)\r?\n?()", at)
    for wanted in (keys or ""):gmatch("%S+") do
        show("get", wanted)
    end
    return after_keys
end

function on_event()
    local data, at = read.data() or "", 1
    while at and at <= #data do
        at = show_request(data, at)
    end
end
