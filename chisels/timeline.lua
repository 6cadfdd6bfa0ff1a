local arguments = require "sysdrill.arguments"
local bounded = require "sysdrill.bounded"
local calls = require "sysdrill.calls"
local clock = require "sysdrill.clock"
local fields = require "sysdrill.fields"
local json = require "sysdrill.json"
local output = require "sysdrill.output"

short_description = "A timeline to open in Perfetto"
description = "Writes the calls as Trace Event JSON, with a track for each thread, for ui.perfetto.dev or " ..
    "chrome://tracing. It takes some 200 bytes a call, so add a filter to a large capture."
category = "Misc"

local given = arguments.declare({
    {name = "file", description = "The file to write; - is standard output.", argtype = "string"},
})

local quote = sysdrill.json_string

local read, file, start
local separator = "\n"
local NAMES = {what = "threads", loss = "some are counted twice", owner = "thread"}
local names = {process_name = bounded.map(NAMES), thread_name = bounded.map(NAMES)}
local call_count, thread_count = 0, 0

local function check(result, cause)
    if not result then
        output.refuse("cannot write the timeline: %s", cause)
    end
    return result
end

function on_init()
    output.start()
    sysdrill.take_exact_text()
    if file then
        output.refuse("a timeline is of one capture; give only one -r")
    elseif given.file:find("^%-.") or given.file:find("^[%w_]+%.[%w_.]+!?=") then
        output.refuse("give the file to write first, as in -c timeline trace.json proc.name=nginx")
    end
    read = fields.request({
        tid = "thread.tid",
        pid = "proc.pid",
        process = "proc.name",
        direction = "evt.dir",
        is_call = "syscall.type",
        category = "evt.category",
        latency = "evt.latency",
        arguments = "evt.args",
        result = "evt.res",
        descriptor = "fd.name",
    })
    chisel.set_filter(calls.ANY .. " or evt.type in (signaldeliver, procexit, drop)")
    return true
end

function on_capture_start()
    file = given.file == "-" and io.stdout or check(sysdrill.create_file(given.file))
    check(file:write('{"displayTimeUnit":"ns","traceEvents":['))
    return true
end

local function write_entry(text)
    check(file:write(separator, text))
    separator = ",\n"
end

local function write_name(kind, id, pid, tid, name)
    if names[kind].items[id] ~= name then
        names[kind]:put(id, name)
        write_entry(json.encode({ph = "M", name = kind, pid = pid, tid = tid, args = {name = name}}))
    end
end

local function name_tracks(pid, tid)
    local name = read.process() or "<NA>"
    thread_count = thread_count + (names.thread_name.items[tid] and 0 or 1)
    write_name("thread_name", tid, pid, tid, name)
    if pid == tid or not names.process_name.items[pid] then
        write_name("process_name", pid, pid, pid, name .. output.container_tag())
    end
end

local function microseconds(ns)
    return string.format("%d.%03d", math.floor(ns / 1000), ns % 1000)
end

-- A slice if it has a duration, and otherwise a mark.
local function write_call(call, duration, exit_arguments, result)
    local details = {}
    for _, detail in ipairs({{"fd", call.descriptor}, {"enter", call.arguments}, {"exit", exit_arguments},
        {"result", result}}) do
        details[#details + 1] = detail[2] and detail[2] ~= "" and quote(detail[1]) .. ":" .. quote(detail[2]) or nil
    end
    local shape = duration and '"X","dur":' .. microseconds(math.max(duration, 0)) or '"i","s":"t"'
    write_entry(string.format('{"ph":%s,"ts":%s,"pid":%d,"tid":%d,"name":%s,"cat":%s,"args":{%s}}', shape,
        microseconds(math.max(call.time - start, 0)), call.pid, call.tid, quote(call.name), quote(call.category),
        table.concat(details, ",")))
    call_count = call_count + 1
end

-- By thread.
local open_calls = bounded.map({what = "calls under way", loss = "the oldest are marked as not returning",
    owner = "thread", release = function(call)
        write_call(call, nil, nil, "did not return")
    end})

local function write_unfinished(tid, now)
    local call = open_calls:remove(tid)
    if call then
        write_call(call, now and now - call.time, nil, "did not return")
    end
end

local function on_exit(exit)
    local call = open_calls.items[exit.tid]
    if call and call.name == exit.name then
        open_calls:remove(exit.tid)
        call.descriptor = exit.descriptor or call.descriptor
        write_call(call, exit.time - call.time, exit.arguments, read.result())
        return
    end
    write_unfinished(exit.tid)
    -- The filter may have hidden the enter.
    local latency, exit_arguments = read.latency() or 0, exit.arguments
    exit.time, exit.arguments = exit.time - latency, nil
    write_call(exit, latency > 0 and latency or nil, exit_arguments, read.result())
end

function on_event()
    start = start or clock.capture_start()
    local name, now = evt.get_type(), clock.now()
    if name == "drop" then
        write_entry(string.format('{"ph":"i","s":"g","ts":%s,"pid":0,"tid":0,"name":"events lost"}',
            microseconds(math.max(now - start, 0))))
        return
    end
    local tid = read.tid() or -1
    local call = {name = name, time = now, tid = tid, pid = read.pid() or tid, category = read.category() or "other",
        descriptor = read.descriptor(), arguments = read.arguments()}
    name_tracks(call.pid, tid)
    if not read.is_call() then
        if name == "procexit" then
            write_unfinished(tid, now)
            names.thread_name:remove(tid)
            names.process_name:remove(tid)
        end
        write_call(call)
    elseif read.direction() == ">" then
        write_unfinished(tid)
        open_calls:put(tid, call)
    else
        on_exit(call)
    end
end

function on_capture_end(seconds, nanoseconds)
    local tids = open_calls:keys()
    table.sort(tids)
    for _, tid in ipairs(tids) do
        write_unfinished(tid, clock.at(seconds, nanoseconds))
    end
    check(file:write("\n],", '"otherData":', json.encode({start_ns = sysdig.get_firstevent_ts()}), "}\n"))
    if file == io.stdout then
        return
    end
    check(file:close())
    if output.json then
        output.print_json({file = given.file, events = call_count, threads = thread_count})
    else
        print(string.format("Wrote %d events of %d threads to %s; open it at https://ui.perfetto.dev", call_count,
            thread_count, given.file))
    end
end
