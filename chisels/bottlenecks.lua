local arguments = require "sysdrill.arguments"
local bounded = require "sysdrill.bounded"
local calls = require "sysdrill.calls"
local fields = require "sysdrill.fields"
local output = require "sysdrill.output"
local units = require "sysdrill.units"

short_description = "The slowest system calls"
description = "Lists the ten longest system calls, with their enter and exit lines. Calls that idle threads wait " ..
    "in are left out; the waits chisel accounts for those."
category = "Performance"

local given = arguments.declare({calls.WITH_WAITS_ARGUMENT})

local SHOWN = 10

local read
local enters = bounded.map({what = "threads", loss = "some calls lack their enter lines", owner = "thread"})
local slowest = {}

function on_init()
    output.start()
    read = fields.request({
        direction = "evt.dir",
        latency = "evt.latency",
        arguments = "evt.args",
        process = "proc.name",
        tid = "thread.tid",
    })
    chisel.set_filter(string.format("(%s) or evt.type=procexit", calls.working(given.with_waits)))
    return true
end

local function note_exit(tid, enter)
    local latency = read.latency() or 0
    if latency <= (slowest[SHOWN] and slowest[SHOWN]["evt.latency"] or 0) then
        return
    end
    local place = #slowest + 1
    while place > 1 and slowest[place - 1]["evt.latency"] < latency do
        place = place - 1
    end
    local name = evt.get_type()
    table.insert(slowest, place, output.with_container({
        ["evt.latency"] = latency,
        ["evt.type"] = name,
        ["proc.name"] = read.process(),
        ["thread.tid"] = tid,
        enter = enter and enter.name == name and {["evt.num"] = enter.number, ["evt.args"] = enter.arguments} or nil,
        exit = {["evt.num"] = evt.get_num(), ["evt.args"] = read.arguments()},
    }))
    slowest[SHOWN + 1] = nil
end

function on_event()
    local tid, name = read.tid(), evt.get_type()
    if not tid then
        return
    elseif name == "procexit" then
        enters:remove(tid)
    elseif read.direction() == ">" then
        enters:put(tid, {name = name, number = evt.get_num(), arguments = read.arguments()})
    else
        note_exit(tid, enters:remove(tid))
    end
end

local function print_line(call, event, direction, latency)
    local container = call["container.id"] and string.format("%s (%s) ", call["container.name"], call["container.id"])
    print(string.format("%d) %d.%09d %s%s (%d) %s %s %s", event["evt.num"], math.floor(latency / units.SECOND),
        latency % units.SECOND, container or "", call["proc.name"] or "<NA>", call["thread.tid"], direction,
        call["evt.type"], event["evt.args"] or ""))
end

function on_capture_end()
    for _, call in ipairs(slowest) do
        if output.json then
            output.print_json(call)
        else
            if call.enter then
                print_line(call, call.enter, ">", 0)
            end
            print_line(call, call.exit, "<", call["evt.latency"])
        end
    end
end
