local arguments = require "sysdrill.arguments"
local bounded = require "sysdrill.bounded"
local clock = require "sysdrill.clock"
local fields = require "sysdrill.fields"
local output = require "sysdrill.output"
local units = require "sysdrill.units"

short_description = "Slow requests, with what their threads did meanwhile"
description = "Prints each request that took longer than so many milliseconds, with the calls and waits of the " ..
    "thread that served it, and the requests that this made in turn."
category = "Application"

local given = arguments.declare({
    {name = "min_ms", description = "The shortest request to show, in milliseconds.", argtype = "int", least = 0},
    {name = "call_us", description = "The shortest call to show, in microseconds: a hundredth of that by default.",
        argtype = "int", optional = true, least = 0},
})

local STEP_LIMIT = 2000 -- kept of each thread
local ALL_STEPS_LIMIT = 500000
local ROWS_SHOWN = 12
-- What the scheduler says of a call's time, beside plain sleep. Each is a field under evt.latency.
local SHARES = {
    {"cpu", "on a CPU"}, {"runnable", "waiting for a CPU"}, {"throttled", "throttled"},
    {"disk", "waiting for a disk"},
}

local read, histories
local step_count = 0

local function history_of(tid)
    return histories.items[tid] or histories:put(tid, {first = 1, last = 0})
end

local function forget_oldest(history)
    history.known_from = history[history.first].finish
    history[history.first], history.first, step_count = nil, history.first + 1, step_count - 1
end

-- A step is {start, finish, kind, what, on}. A request also has a status, and a call may have a waker and SHARES.
local function remember(tid, step)
    local history = history_of(tid)
    history.last, step_count = history.last + 1, step_count + 1
    history[history.last] = step
    if history.last - history.first >= STEP_LIMIT or step_count > ALL_STEPS_LIMIT then
        forget_oldest(history)
    end
end

local function add_to_row(row, step, time)
    row.count, row.time, row.waker = row.count + 1, row.time + time, step.waker or row.waker
    for _, share in ipairs(SHARES) do
        local name = share[1]
        row[name] = step[name] and (row[name] or 0) + math.min(step[name], time) or row[name]
    end
end

-- Like steps share a row, which has the part of their time that lies within the request.
local function rows_between(history, start, finish)
    local rows, by_key = {}, {}
    for i = history.first, history.last do
        local step = history[i]
        local time = math.min(step.finish, finish) - math.max(step.start, start)
        if time >= 0 and step.finish > start and (step.kind ~= "request" or step.start >= start) then
            local key = table.concat({step.what, step.on or "", step.status or ""}, "\0")
            if not by_key[key] then
                by_key[key] = {kind = step.kind, what = step.what, on = step.on, status = step.status, count = 0,
                    time = 0, after = math.max(step.start - start, 0)}
                rows[#rows + 1] = by_key[key]
            end
            add_to_row(by_key[key], step, time)
        end
    end
    table.sort(rows, function(a, b)
        return a.time > b.time or (a.time == b.time and a.after < b.after)
    end)
    return rows
end

local function time_outside_calls(rows, duration)
    for _, row in ipairs(rows) do
        duration = duration - (row.kind ~= "request" and row.time or 0)
    end
    return math.max(duration, 0)
end

local function describe(request)
    local words = {request["req.proto"], request["req.method"]}
    local target = request["req.target"]
    if target and target:upper():sub(1, #(words[2] or "") + 1) == (words[2] or "") .. " " then
        words[2] = nil -- a statement starts with its method
    end
    words[#words + 1] = target
    return table.concat(words, " ")
end

local function remarks_on(row)
    local remarks = {}
    for _, share in ipairs(SHARES) do
        if (row[share[1]] or 0) > row.time / 10 then
            remarks[#remarks + 1] = units.duration(row[share[1]]) .. " " .. share[2]
        end
    end
    remarks[#remarks + 1] = row.waker and string.format("woken by thread %d", row.waker)
    return #remarks > 0 and " (" .. table.concat(remarks, ", ") .. ")" or ""
end

local function print_text(request, start)
    print(sysdrill.printable(string.format("%s %s (%d)%s %s %s: %s after %s, on %s", clock.text(start, clock.TIME, 3),
        request["proc.name"] or "<NA>", request["thread.tid"] or -1, output.container_tag(),
        request["req.side"] == "server" and "served" or "made", describe(request), request["req.status"],
        units.duration(request["req.duration"]), request["fd.name"] or "<NA>")))
    for i, row in ipairs(request.steps) do
        if i > ROWS_SHOWN then
            print(string.format("    and %d more", #request.steps - ROWS_SHOWN))
            break
        end
        print(sysdrill.printable(string.format("    %8s %5dx  from +%-8s %-8s %s%s%s%s", units.duration(row.time),
            row.count, units.duration(row.after), row.kind, row.what, row.status and ": " .. row.status or "",
            row.on and ", on " .. row.on or "", remarks_on(row))))
    end
    if request.steps_are_cut then
        print("    Its earlier steps were too many to keep.")
    elseif (request.outside_calls or 0) > request["req.duration"] / 10 then
        print(string.format("    %8s running, waiting for a CPU, or in shorter calls",
            units.duration(request.outside_calls)))
    end
end

local function peer()
    local address = read.server_address()
    return address and address .. ":" .. (read.server_port() or "") or read.fd_name()
end

local function on_request(tid, duration)
    local is_served, is_slow = read.side() == "server", duration >= given.min_ms * units.MILLISECOND
    local request = {["req.proto"] = read.proto(), ["req.method"] = read.method(), ["req.target"] = read.target(),
        ["req.status"] = read.status(), ["req.side"] = read.side(), ["req.duration"] = duration}
    local start = clock.of(read.start())
    if is_slow then
        local history = history_of(tid)
        request["proc.name"], request["proc.pid"], request["thread.tid"] = read.process(), read.pid(), tid
        request["fd.name"] = read.fd_name()
        request.steps = is_served and rows_between(history, start, start + duration) or {}
        request.steps_are_cut = is_served and (history.known_from or start) > start or nil
        request.outside_calls = is_served and not request.steps_are_cut and
            time_outside_calls(request.steps, duration) or nil
        if output.json then
            request["req.start"] = clock.json(start)
            output.print_json(output.with_container(request))
        else
            print_text(request, start)
        end
    end
    if not is_served then
        remember(tid, {start = start, finish = start + duration, kind = "request", what = describe(request),
            on = peer(), status = request["req.status"]})
    end
end

function on_init()
    output.start()
    if sysdig.get_filter():find("%f[%w]req%.") then
        output.refuse("a filter on req. fields would hide the calls; choose by process or container")
    end
    local least = given.min_ms * units.MILLISECOND
    local least_call = given.call_us and given.call_us * units.MICROSECOND or least / 100
    chisel.set_filter(string.format("req.duration>=%.0f or (req.side=client and req.duration exists) or " ..
        "evt.latency>=%.0f", least, math.max(least_call, 1)))
    read = fields.request({
        proto = "req.proto", side = "req.side", method = "req.method", target = "req.target", status = "req.status",
        start = "evt.arg.start", duration = "req.duration", tid = "thread.tid", pid = "proc.pid", process = "proc.name",
        fd_name = "fd.name", server_address = "fd.sip", server_port = "fd.sport", latency = "evt.latency",
        waits = "evt.is_wait", waker = "evt.waker", cpu = "evt.latency.cpu", runnable = "evt.latency.runnable",
        throttled = "evt.latency.throttled", disk = "evt.latency.disk",
    })
    histories = bounded.map({what = "threads", loss = "the steps of some are left out", owner = "thread",
        release = function(history)
            step_count = step_count - (history.last - history.first + 1)
        end})
    step_count = 0
    return true
end

function on_event()
    local tid, duration = read.tid() or -1, read.duration()
    if duration then
        on_request(tid, duration)
        return
    end
    local now, name = clock.now(), read.fd_name()
    local step = {start = now - read.latency(), finish = now, kind = read.waits() and "wait" or "call",
        what = evt.get_type(), on = name ~= "" and name or nil, waker = read.waker()}
    for _, share in ipairs(SHARES) do
        step[share[1]] = read[share[1]]()
    end
    remember(tid, step)
end
