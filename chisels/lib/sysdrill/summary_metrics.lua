-- What wsysdig_summary counts. A metric's `view` and `filter` are where a click on it leads in Sysdig Inspect.
local calls = require "sysdrill.calls"

local metrics = {LIST = {}}

metrics.CATEGORIES = {
    {id = "general", name = "General"}, {id = "file", name = "File"}, {id = "network", name = "Network"},
    {id = "napps", name = "Network Apps"}, {id = "security", name = "Security"},
    {id = "performance", name = "Performance"}, {id = "logs", name = "Logs"},
}

metrics.FIELDS = {
    failed = "evt.failed", result = "evt.rawres", bytes = "evt.io_bytes", direction = "evt.io_dir",
    number = "evt.num", latency = "evt.latency", fd_type = "fd.type", fd_name = "fd.containername",
    port = "fd.sport", is_syslog = "evt.is_syslog", program = "proc.name", parent = "proc.pname", tty = "proc.tty",
    protocol = "req.proto", request_failed = "req.failed",
}

local category
local function metric(id, name, description, view, more)
    local entry = more or {}
    entry.id, entry.name, entry.description, entry.view, entry.category = id, name, description, view, category
    table.insert(metrics.LIST, entry)
end

local function calls_metric(id, name, description, list, more)
    local entry = more or {}
    entry.filter = "evt.dir=< and " .. calls.named(list) .. " and evt.failed=" .. tostring(entry.failed or false)
    metric(id, name, description, "dig", entry)
end

category = "general"
metric("processes", "Running Processes", "The most that were alive at once", "procs", {always = true, is_level = true})
metric("containers", "Running Containers", "The most that had a process at once", "containers",
    {always = true, is_level = true})
metric("calls", "System Calls", "Calls that returned", "syscalls", {always = true})

category = "file"
for _, each in ipairs({{"file", "In+Out", "read and written", 2}, {"file_read", "In", "read", 0},
    {"file_write", "Out", "written", 1}}) do
    metric(each[1], "File Bytes " .. each[2], "Bytes " .. each[3], "files",
        {always = true, key = "fd.directory", column = each[4]})
end
metric("used_files", "Accessed Files", "Different files that were opened, read or written", "files",
    {key = "fd.directory", column = 2})
metric("written_files", "Modified Files", "Different files that were written", "files",
    {key = "fd.directory", column = 1})

category = "network"
for _, each in ipairs({{"net", "In+Out", "received and sent", 3}, {"net_read", "In", "received", 1},
    {"net_write", "Out", "sent", 2}}) do
    metric(each[1], "Net Bytes " .. each[2], "Bytes " .. each[3] .. " on IP sockets", "sports",
        {always = true, key = "fd.sport", column = each[4]})
end
metric("connections", "Active Network Connections", "Different connections that moved data", "connections",
    {key = "fd.sport"})
metric("ports", "Listening Ports", "The most that were open at once", "port_bindings", {is_level = true})
calls_metric("listens", "New Listening Ports", "IP sockets that began to listen", {"listen"}, {noteworthy = true})
calls_metric("accepts", "New Inbound Connections", "IP connections that were accepted", calls.ACCEPTS)
metric("connects", "New Outbound Connections", "IP connections that were started", "dig",
    {filter = "evt.dir=< and evt.type=connect and " .. calls.ON_NETWORK})

category = "napps"
local APPLICATION_OF_PORT = {}
for _, each in ipairs({{"HTTP", 80, 8080}, {"HTTPS", 443, 8443}, {"SSH", 22}, {"DNS", 53}, {"MySQL", 3306},
    {"PostgreSQL", 5432}, {"Redis", 6379}, {"Memcached", 11211}, {"MongoDB", 27017}, {"Kafka", 9092}}) do
    local ports = table.concat(each, ", ", 2)
    metric(each[1], each[1] .. " Bytes", "Bytes on the server ports " .. ports, "connections",
        {filter = "fd.sport in (" .. ports .. ")"})
    for i = 2, #each do
        APPLICATION_OF_PORT[each[i]] = each[1]
    end
end

category = "security"
metric("commands", "Executed Commands", "Programs that were started", "spy_users_wsysdig",
    {always = true, noteworthy = true})
metric("typed", "Executed Interactive Commands", "Programs that a shell with a terminal started", "spy_users_wsysdig",
    {noteworthy = true, filter = "proc.tty!=0 and proc.pname endswith sh"})
metric("sudo", "Sudo Invocations", "Starts of sudo", "spy_users_wsysdig",
    {noteworthy = true, filter = "proc.name=sudo"})
local DELETES, SYMLINKS = {"unlink", "unlinkat"}, {"symlink", "symlinkat"}
calls_metric("deletes", "Deleted Files", "Names that were removed", DELETES)
calls_metric("symlinks", "New Symlinks", "Symbolic links that were made", SYMLINKS, {noteworthy = true})
calls_metric("setns", "Setns Invocations", "Entries into another namespace", {"setns"}, {noteworthy = true})

category = "performance"
local HTTP = "req.proto in (http, http2)"
metric("requests", "HTTP Requests", "Requests that were made or served", "dig", {noteworthy = true, filter = HTTP})
metric("failed_requests", "HTTP Errors", "Those that failed or got no reply", "dig",
    {noteworthy = true, filter = HTTP .. " and req.failed=true"})
calls_metric("failed_opens", "File Open Errors", "Opens that failed", calls.OPENS, {failed = true})
metric("forks", "Fork Count", "New processes and threads", "dig",
    {filter = calls.named(calls.FORKS) .. " and evt.rawres=0"})
metric("signals", "Received Signals", "Signals that were delivered", "dig", {filter = "evt.type=signaldeliver"})
metric("slow", "Slow File I/O calls (1ms+)", "Reads and writes outside /dev that took over a millisecond", "slow_io",
    {column = 1})

category = "logs"
metric("log_writes", "App Log Messages", "Writes to files that end in .log or lie in /var/log", "echo",
    {filter = "evt.is_io_write=true and fd.type=file and (fd.name endswith .log or fd.name startswith /var/log/)"})
metric("syslog", "Syslog Messages", "Writes to /dev/log", "spy_syslog")

local IS_IP = {ipv4 = true, ipv6 = true}

local function count_file_io(event, bytes, direction)
    local name = event.get("fd_name") or ""
    event.add("file", bytes)
    event.add("file_" .. direction, bytes)
    event.add_new("used_files", name)
    if event.get("latency") > 1e6 and not name:find("^[^:]*:/dev/") then
        event.add("slow")
    end
    if direction == "write" then
        event.add_new("written_files", name)
        event.add("log_writes", (name:find("%.log$") or name:find("^[^:]*:/var/log/")) and 1 or 0)
    end
end

local function count_io(event, bytes)
    local fd_type, direction = event.get("fd_type"), event.get("direction")
    if fd_type == "file" then
        count_file_io(event, bytes, direction)
    elseif IS_IP[fd_type] then
        event.add("net", bytes)
        event.add("net_" .. direction, bytes)
        event.add_new("connections", event.get("fd_name"))
        event.add(APPLICATION_OF_PORT[tonumber(event.get("port"))] or "other_port", bytes)
    elseif event.get("is_syslog") then
        event.add("syslog")
    end
end

local on_success = {}
local function on_each(list, count)
    for _, name in ipairs(list) do
        on_success[name] = count
    end
end

local function adding(id, only_on_ip)
    return function(event)
        event.add(id, (not only_on_ip or IS_IP[event.get("fd_type")]) and 1 or 0)
    end
end

on_each(calls.ACCEPTS, adding("accepts", true))
on_each({"listen"}, adding("listens", true))
on_each(DELETES, adding("deletes"))
on_each(SYMLINKS, adding("symlinks"))
on_each({"setns"}, adding("setns"))
on_each(calls.OPENS, function(event)
    event.add_new("used_files", event.get("fd_type") == "file" and event.get("fd_name") or nil)
end)
on_each(calls.FORKS, function(event)
    event.add("forks", event.get("result") == 0 and 1 or 0)
end)
on_each(calls.EXECS, function(event)
    event.add("commands")
    event.add("sudo", event.get("program") == "sudo" and 1 or 0)
    event.add("typed", (event.get("tty") or 0) ~= 0 and (event.get("parent") or ""):find("sh$") and 1 or 0)
end)

local IS_OPEN = calls.set(calls.OPENS)
local count_connect = adding("connects", true)
local latest_call

-- `event` has get(key of FIELDS), add(metric, amount) and add_new(metric, value).
function metrics.count(event, name)
    if name == "signaldeliver" then
        return event.add("signals")
    elseif name == "request" then
        local is_http = event.get("protocol"):find("^http")
        event.add("requests", is_http and 1 or 0)
        return event.add("failed_requests", is_http and event.get("request_failed") and 1 or 0)
    end
    local bytes, number = event.get("bytes"), event.get("number")
    event.add("calls", number ~= latest_call and 1 or 0) -- a transfer comes once for each side
    latest_call = number
    if bytes then
        return bytes > 0 and count_io(event, bytes)
    elseif name == "connect" then
        count_connect(event)
    elseif event.get("failed") then
        event.add("failed_opens", IS_OPEN[name] and 1 or 0)
    elseif on_success[name] then
        on_success[name](event)
    end
end

-- The levels at this moment, of what the filter selects; nil under a filter about events, which no table can answer.
-- It also notes each container's name by its id.
function metrics.census(container_names)
    local filter = sysdig.get_filter()
    local fits_tables, threads = pcall(sysdrill.get_threads, filter, true)
    if not fits_tables then
        assert(threads:find("is about an event", 1, true), threads)
        return nil
    end
    local levels, known = {processes = 0, containers = 0, ports = 0}, {}
    local function count(level, key)
        levels[level] = levels[level] + (known[level .. key] and 0 or 1)
        known[level .. key] = true
    end
    for _, thread in pairs(threads) do
        count("processes", thread.pid)
        if (thread.container_id or "host") ~= "host" then
            count("containers", thread.container_id)
            container_names[thread.container_id] = thread.container_name or ""
        end
        for _, fd in pairs(thread.fdtable) do
            if fd.state == "LISTEN" and fd.sport then
                count("ports", (thread.container_id or "host") .. ":" .. fd.sport)
            end
        end
    end
    return levels
end

return metrics
