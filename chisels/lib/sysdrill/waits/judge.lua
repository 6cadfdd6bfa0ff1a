-- Decides what kind of time a call took. A call is {name, descriptor, direction, path, category, result, ...}; one
-- that has not returned has no result.
local calls = require "sysdrill.calls"
local descriptors = require "sysdrill.waits.descriptors"
local readiness = require "sysdrill.waits.readiness"
local units = require "sysdrill.units"

local judge = {}

local FUTEX_WAIT, FUTEX_LOCK_PI, FUTEX_WAIT_BITSET, FUTEX_WAIT_REQUEUE_PI, FUTEX_LOCK_PI2 = 0, 6, 9, 11, 13
local FUTEX_COMMAND_MASK = 0x7f
-- What C libraries, Go and Rust keep in a mutex that has waiters.
local CONTENDED, WAITERS_BIT = 2, 2 ^ 31
local ETIMEDOUT = -110
-- A read that is quicker than this found its data there, and so was work.
local BLOCKED_NS = units.MILLISECOND

local by_name = {}

local function rule(names, judge_call)
    for _, name in ipairs(names) do
        by_name[name] = judge_call
    end
end

local function always(kind, names, label)
    for _, name in ipairs(names) do
        local subject = {name = label and string.format("%s (%s)", label, name) or name}
        by_name[name] = function(thread, _, ns)
            thread:charge(kind, ns, subject)
        end
    end
end

always("sleep", calls.SLEEPS)
always("other", calls.CHILD_WAITS, "a child")
always("other", {"vfork"}, "a child")
always("locks", {"semop", "semtimedop"}, "a semaphore")
always("file", {"sync", "syncfs", "msync"})

local function idle(thread, _, ns)
    thread:wait_quietly(ns)
end

rule(calls.SIGNAL_WAITS, idle)
rule(calls.COMPLETION_WAITS, idle)
rule(calls.ACCEPTS, idle)
rule({"io_uring_enter", "msgrcv", "mq_timedreceive", "futex_wait", "futex_waitv"}, idle)
-- It resumes a sleep, a poll or a futex wait that a signal interrupted, and does not say which.
rule({"restart_syscall"}, idle)

rule(calls.POLLS, function(thread, call, ns)
    if not call.result or call.result <= 0 then
        thread:give_up_on_unknown()
        thread:time_out(ns)
        return
    end
    local any_known = false
    for _, ready in ipairs(readiness.ready_descriptors(thread.process)) do
        local descriptor = descriptors.find(thread.process, ready.number)
        if descriptor and thread:wait_on(descriptor, ready.direction, ns) then
            return
        end
        any_known = any_known or descriptor ~= nil
    end
    if any_known then
        thread:wait_quietly(ns)
    else
        thread:wait_on_unknown(ns)
    end
end)

local function is_mutex_wait(command, value, address)
    if command == FUTEX_WAIT then
        -- Before glibc 2.25 a condition variable waited in this way too, on its second word.
        return (value == 1 and address % 8 == 0) or value == CONTENDED or value >= WAITERS_BIT
    end
    return command == FUTEX_LOCK_PI or command == FUTEX_LOCK_PI2 or
        (command == FUTEX_WAIT_BITSET and value == CONTENDED)
end

rule({"futex"}, function(thread, call, ns)
    local command = call.operation and bit.band(call.operation, FUTEX_COMMAND_MASK)
    local is_mutex = is_mutex_wait(command, call.value or 0, call.address or 0) and call.result ~= ETIMEDOUT
    if is_mutex then
        thread:charge("locks", ns, {name = string.format("the mutex at 0x%x", call.address or 0)})
    elseif command == FUTEX_WAIT or command == FUTEX_WAIT_BITSET or command == FUTEX_WAIT_REQUEUE_PI then
        thread:wait_quietly(ns, "locks", {name = string.format("the condition at 0x%x", call.address or 0)})
    else
        thread:charge(command and "cpu" or "idle", ns)
    end
end)

local function plain_call(thread, call, ns)
    local descriptor = call.descriptor
    local class = descriptor and descriptor.class
    if call.direction and descriptor then
        if thread:wait_on(descriptor, call.direction, ns) then
            return
        elseif ns >= BLOCKED_NS then
            thread:wait_quietly(ns)
            return
        end
    end
    if class == "socket" then
        thread:charge("network", ns, descriptor)
    elseif class == "file" then
        thread:charge("file", ns, descriptor)
    elseif call.category == "file" and not class then
        thread:charge("file", ns, {name = call.path or call.name})
    elseif call.direction and ns >= BLOCKED_NS then
        thread:charge("other", ns, {name = call.name .. " on an unknown descriptor"})
    else
        thread:charge("cpu", ns)
    end
end

rule({"flock", "fcntl"}, function(thread, call, ns)
    if call.name == "flock" or (call.command or ""):find("SETLKW") then
        thread:charge("locks", ns, call.descriptor or {name = call.name})
    else
        plain_call(thread, call, ns)
    end
end)

function judge.call(thread, call, ns)
    (by_name[call.name] or plain_call)(thread, call, ns)
end

-- Whether the call can have been under way for long when the capture began.
function judge.may_block(call)
    return by_name[call.name] ~= nil and call.name ~= "vfork" or call.direction ~= nil
end

return judge
