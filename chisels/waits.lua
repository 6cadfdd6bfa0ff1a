local bounded = require "sysdrill.bounded"
local calls = require "sysdrill.calls"
local clock = require "sysdrill.clock"
local descriptors = require "sysdrill.waits.descriptors"
local fields = require "sysdrill.fields"
local judge = require "sysdrill.waits.judge"
local ledger = require "sysdrill.waits.ledger"
local output = require "sysdrill.output"
local readiness = require "sysdrill.waits.readiness"
local waiting_thread = require "sysdrill.waits.thread"

short_description = "Why is it slow? Where each process's time goes"
description = "Splits the time of each process's threads into CPU, file I/O, network, locks, sleep, and other " ..
    "waits for pipes and children, keeping idle waiting apart, and names what was waited on longest. Time in poll, " ..
    "select or epoll is charged to the descriptor that ended the wait. Filter by process only, such as " ..
    "proc.name=nginx: the calls that a filter hides count as CPU."
category = "Performance"
args = {}

local IS_ACCEPT, IS_EXEC = calls.set(calls.ACCEPTS), calls.set(calls.EXECS)
local EINPROGRESS = -115
local PREEMPTED = {name = "off the CPU between calls: preempted, or in a page fault"}

local read
local threads
local processes = {} -- of those threads
local saw_enter, saw_exit, saw_gap

function on_init()
    output.start()
    read = fields.request({
        tid = "thread.tid",
        pid = "proc.pid",
        process = "proc.name",
        event_direction = "evt.dir",
        category = "evt.category",
        result = "evt.rawres",
        direction = "evt.io_dir",
        bytes = "evt.io_bytes",
        path = "fs.path.name",
        operation = "evt.rawarg.op",
        value = "evt.rawarg.val",
        address = "evt.rawarg.addr",
        command = "evt.arg.cmd",
        next_tid = "evt.rawarg.next",
    })
    descriptors.request_fields()
    readiness.request_fields()
    -- A poll names descriptors other than the one that its event acts on.
    sysdrill.keep_tables()
    chisel.set_filter(calls.ANY .. " or evt.type in (switch, procexit, drop)")
    return true
end

local function open_account(thread)
    local earlier = thread.account
    thread.account = ledger.open(thread.process.pid, thread.process.name)
    if thread.account ~= earlier then
        thread.account.record.threads = thread.account.record.threads + 1
    end
    if earlier then
        ledger.close(earlier)
    end
end

local function new_thread(tid)
    local thread = threads:put(tid, waiting_thread.new())
    local pid = read.pid() or tid
    local process = processes[pid] or descriptors.start({pid = pid, epolls = {}, threads = 0})
    process.name = (pid == tid or not process.name) and (read.process() or "<NA>") or process.name
    processes[pid], process.threads, thread.process = process, process.threads + 1, process
    open_account(thread)
    return thread
end

-- Takes what the enter or the exit has to tell.
local function fill_in(call, process)
    call.descriptor = descriptors.find(process) or call.descriptor
    call.direction = read.direction()
    if call.name == "futex" then
        call.operation = read.operation() or call.operation
        call.value, call.address = read.value() or call.value, read.address() or call.address
    elseif call.name == "fcntl" then
        call.command = read.command() or call.command
    elseif not call.direction and not call.descriptor then
        call.category, call.path = read.category(), read.path() or call.path
    end
    return call
end

local function charge_time_between_calls(thread, now, subject)
    if thread.returned_at and now > thread.returned_at then
        thread:charge("cpu", now - thread.returned_at, subject)
        thread.returned_at = now
    end
end

local function on_switch(leaving, arriving, now)
    if leaving and leaving.returned_at then
        charge_time_between_calls(leaving, now)
        leaving.is_off_cpu = true
    end
    if arriving and arriving.is_off_cpu then
        charge_time_between_calls(arriving, now, PREEMPTED)
        arriving.is_off_cpu = nil
    end
end

local function on_enter(thread, now)
    charge_time_between_calls(thread, now)
    thread.is_off_cpu = nil
    thread.call, thread.returned_at = fill_in({name = evt.get_type(), entered_at = now}, thread.process), nil
    saw_enter = true
end

local function note_effects(thread, call)
    local descriptor, succeeded = call.descriptor, (call.result or 0) >= 0
    if call.name == "epoll_ctl" and succeeded then
        readiness.note_epoll_ctl(thread.process)
    elseif IS_EXEC[call.name] and succeeded then
        thread:finish()
        thread.process.name, thread.process.epolls = read.process() or "<NA>", {}
        open_account(thread)
    elseif not descriptor then
        return
    elseif call.name == "close" then
        thread:close(descriptor)
    elseif IS_ACCEPT[call.name] and succeeded then
        descriptor.role = "server"
    elseif call.name == "connect" and call.result == EINPROGRESS then
        thread:connect(descriptor)
    elseif call.name == "connect" and succeeded then
        descriptor.role = "client"
    elseif call.direction and (read.bytes() or 0) > 0 then
        thread:move_data(descriptor, call.direction)
    end
end

-- A thread's first exit may be of a call that was under way when the capture began.
local function under_way_since(thread, call)
    return not thread.has_history and not saw_gap and judge.may_block(call) and clock.capture_start()
end

local function on_exit(thread, now)
    local name = evt.get_type()
    local call = thread.call and thread.call.name == name and thread.call or {name = name}
    fill_in(call, thread.process).result = read.result()
    if call.descriptor then
        if name == "connect" or name == "bind" or (call.descriptor.is_datagram and not call.descriptor.last) then
            descriptors.describe(call.descriptor)
        end
        thread:touch(call.descriptor, call.direction)
    end
    local since = call.entered_at or under_way_since(thread, call)
    if since and now > since then
        judge.call(thread, call, now - since)
    end
    note_effects(thread, call)
    thread.call, thread.returned_at, saw_exit = nil, now, true
end

-- Without `now`, nobody knows when its last call ended.
local function finish(thread, now)
    local call, process = thread.call, thread.process
    if call and now and now > call.entered_at then
        judge.call(thread, call, now - call.entered_at)
    end
    thread:finish()
    process.threads = process.threads - 1
    if process.threads == 0 then
        processes[process.pid] = nil
    end
end

threads = bounded.map({what = "threads", loss = "the times of the oldest are too low", owner = "thread",
    release = function(thread)
        finish(thread)
        ledger.close(thread.account)
    end})

local function on_thread_exit(tid, now)
    local thread = threads:remove(tid)
    if thread then
        finish(thread, now)
        ledger.close(thread.account)
    end
end

-- What threads did during lost events is unknown, so it is charged to nothing.
local function on_gap()
    saw_gap = true
    for _, thread in pairs(threads.items) do
        thread.call, thread.returned_at = nil, nil
    end
end

function on_event()
    local name, tid, now = evt.get_type(), read.tid(), clock.now()
    if name == "drop" then
        on_gap()
    elseif name == "switch" then
        on_switch(threads.items[tid], threads.items[read.next_tid()], now)
    elseif name == "procexit" then
        on_thread_exit(tid or -1, now)
    elseif tid then
        local thread = threads.items[tid] or new_thread(tid)
        if read.event_direction() == ">" then
            on_enter(thread, now)
        else
            on_exit(thread, now)
        end
        thread.has_history = true
    end
end

function on_capture_end(seconds, nanoseconds)
    local tids = threads:keys()
    table.sort(tids)
    for _, tid in ipairs(tids) do
        finish(threads:remove(tid), clock.at(seconds, nanoseconds))
    end
    if saw_exit and not saw_enter then
        sysdrill.warn("this capture has no enter events, so it does not tell how long calls took")
        ledger.clear()
    end
    ledger.print()
    ledger.clear()
end
