-- Where each process's time went: by kind, and within a kind by cause.
local bounded = require "sysdrill.bounded"
local columns = require "sysdrill.columns"
local output = require "sysdrill.output"
local units = require "sysdrill.units"

local ledger = {}

local KINDS = {"cpu", "file", "network", "locks", "sleep", "other", "idle"}
local TITLES = {cpu = "CPU", file = "File", network = "Network", locks = "Locks", sleep = "Sleep", other = "Other",
    idle = "Idle"}
local CAUSE_LIMIT = 1000 -- of one kind in one process
local SHOWN_PROCESSES, SHOWN_CAUSES = 30, 15
local NEGLIGIBLE = 0.001 -- as a share of the longest cause

local opened_count, cause_count
local running, ended -- accounts, by key. Each of the first kind has a thread, which bounds them.

local function busy_time(account)
    local record = account.record
    return record.cpu + record.file + record.network + record.locks + record.sleep + record.other
end

local function release(account)
    for _, causes in pairs(account.causes) do
        cause_count = cause_count - causes.count
    end
end

function ledger.clear()
    running, opened_count, cause_count = {}, 0, 0
    ended = bounded.map({what = "processes that have ended", loss = "the least busy are left out",
        limit = bounded.HISTORY_LIMIT, worth = busy_time, release = release})
end

ledger.clear()

local function new_account(key, pid, name)
    local record = output.with_container({["proc.pid"] = pid, ["proc.name"] = name, threads = 0})
    for _, kind in ipairs(KINDS) do
        record[kind] = 0
    end
    opened_count = opened_count + 1
    return {key = key, order = opened_count, record = record, causes = {}, users = 0}
end

-- The account of the current event's process, for one thread until ledger.close(). A process that runs another
-- program gets another account.
function ledger.open(pid, name)
    local key = pid .. " " .. name
    local account = running[key] or ended:remove(key) or new_account(key, pid, name)
    running[key], account.users = account, account.users + 1
    return account
end

function ledger.close(account)
    account.users = account.users - 1
    if account.users == 0 then
        running[account.key] = nil
        ended:put(account.key, account)
    end
end

-- Causes past the limits are added up under a name that says so.
local function cause_named(account, kind, name)
    local causes = account.causes[kind] or {count = 0, by_name = {}}
    local cause = causes.by_name[name]
    if cause then
        return cause
    end
    if causes.count >= (cause_count < bounded.ROW_LIMIT and CAUSE_LIMIT or SHOWN_CAUSES) then
        name = "many others, beyond those that fit"
    end
    if not causes.by_name[name] then
        causes.by_name[name] = {kind = kind, name = name, time = 0, calls = 0, longest = 0}
        account.causes[kind], causes.count, cause_count = causes, causes.count + 1, cause_count + 1
    end
    return causes.by_name[name]
end

-- `subject` is {name}, or nil. Those with the same `group`, as connections to one server are, make one cause.
function ledger.charge(account, kind, ns, subject)
    account.record[kind] = account.record[kind] + ns
    if not subject then
        return
    end
    local cause = cause_named(account, kind, subject.group or subject.name)
    cause.time, cause.calls, cause.longest = cause.time + ns, cause.calls + 1, math.max(cause.longest, ns)
    if subject.group and subject.counted_in ~= cause then
        subject.counted_in, cause.members, cause.member = cause, (cause.members or 0) + 1, subject.name
    end
end

local function label_of(cause)
    if cause.members == 1 then
        return cause.member
    end
    return cause.members and string.format("%d connections %s", cause.members, cause.name) or cause.name
end

local function longer_cause(a, b)
    if a.time ~= b.time then
        return a.time > b.time
    end
    return a.kind .. a.on < b.kind .. b.on
end

local function causes_of(account)
    local list = {}
    for kind, causes in pairs(account.causes) do
        for _, cause in pairs(causes.by_name) do
            list[#list + 1] = {kind = kind, on = label_of(cause), time = cause.time, calls = cause.calls,
                longest = cause.longest}
        end
    end
    table.sort(list, longer_cause)
    return {unpack(list, 1, math.min(#list, SHOWN_CAUSES))}
end

local function ranked_records()
    local accounts, records = ended:values(), {}
    for _, account in pairs(running) do
        accounts[#accounts + 1] = account
    end
    for _, account in ipairs(accounts) do
        local record = account.record
        record.busy, record.causes = busy_time(account), causes_of(account)
        records[#records + 1] = record.busy + record.idle > 0 and account or nil
    end
    table.sort(records, function(a, b)
        return a.record.busy > b.record.busy or (a.record.busy == b.record.busy and a.order < b.order)
    end)
    for i, entry in ipairs(records) do
        records[i] = entry.record
    end
    return records
end

local function duration_or_dash(ns)
    return ns > 0 and units.duration(ns) or "-"
end

local PROCESS = {key = "proc.name", title = "Process", width = 15}
local PID = {key = "proc.pid", title = "PID", width = 7, right = true}

local function print_processes(records)
    local list = {PROCESS, PID, columns.CONTAINER_NAME, {key = "threads", title = "Threads", width = 7, right = true}}
    for _, kind in ipairs(KINDS) do
        list[#list + 1] = {key = kind, title = TITLES[kind], width = 8, right = true, format = duration_or_dash}
    end
    local report = columns.new(list)
    report:underlined_heading()
    for i = 1, output.json and #records or math.min(#records, SHOWN_PROCESSES) do
        report:row(records[i])
    end
    if not output.json and #records > SHOWN_PROCESSES then
        print(string.format("and %d less busy processes, which -j shows", #records - SHOWN_PROCESSES))
    end
end

local function print_causes(records)
    local causes = {}
    for _, record in ipairs(records) do
        for _, cause in ipairs(record.causes) do
            cause.order = #causes
            causes[#causes + 1] = setmetatable(cause, {__index = record})
        end
    end
    table.sort(causes, function(a, b)
        return a.time > b.time or (a.time == b.time and a.order < b.order)
    end)
    local report = columns.new({
        {key = "time", title = "Waited", width = 8, right = true, format = units.duration},
        {key = "calls", title = "Calls", width = 7, right = true},
        {key = "longest", title = "Longest", width = 8, right = true, format = units.duration},
        PROCESS,
        PID,
        columns.CONTAINER_NAME,
        {key = "kind", title = "Kind", width = 7},
        {key = "on", title = "On", width = 22},
    })
    print()
    report:underlined_heading()
    for i = 1, math.min(#causes, SHOWN_CAUSES) do
        if causes[i].time >= causes[1].time * NEGLIGIBLE then
            report:row(causes[i])
        end
    end
end

function ledger.print()
    local records = ranked_records()
    print_processes(records)
    if not output.json then
        print_causes(records)
    end
end

return ledger
