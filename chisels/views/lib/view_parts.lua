-- What the stock views share. A column is {name, field, description}, with any further keys of view_info's columns.
local calls = require "sysdrill.calls"

local parts = {}

-- The fields of the keys from which a view can be reached.
local KEYS = {
    top = {""},
    container = {"container.id"},
    group = {"proc.unit", "k8s.pod.id", "k8s.ns.name", "k8s.pod.replicaset", "k8s.pod.deployment"},
    process = {"proc.pid", "proc.name"},
    thread = {"thread.tid", "thread.nametid"},
    file = {"fd.name", "fd.containername"},
    directory = {"fd.directory", "fd.containerdirectory"},
    port = {"fd.sport", "fd.sproto"},
    call = {"evt.type"},
    result = {"evt.res"},
    fd_type = {"fd.type"},
    core = {"evt.cpu"},
}

local function with(original, changes)
    local copy = {}
    for _, source in ipairs({original, changes}) do
        for key, value in pairs(source) do
            copy[key] = value
        end
    end
    return copy
end
parts.with = with

function parts.key(field, changes)
    return with({field, field, "", is_key = true, is_required = true}, changes or {})
end

function parts.sorting(column)
    return with(column, {is_sorting = true})
end

-- Only with -pc, and only without it.
function parts.pc(column)
    return with(column, {tags = {"containers"}})
end

function parts.no_pc(column)
    return with(column, {tags = {"default"}})
end

function parts.sum(name, field, description, filter)
    return {name, field, description, filter = filter, aggregation = "SUM", groupby_aggregation = "SUM"}
end

function parts.rate(name, field, description, filter)
    return with(parts.sum(name, field, description, filter), {aggregation = "TIME_AVG"})
end

-- A fact about a thread, which is read once a second and not for each call.
function parts.sampled(name, field, description, aggregation)
    return {name, field, description, is_sampled = true, aggregation = aggregation or "LAST"}
end

-- The same, for a view that adds threads up.
function parts.total(column)
    return with(column, {groupby_aggregation = "SUM"})
end

function parts.cpu(name, field, description)
    return parts.total(parts.sampled(name, field, description, "PERCENT"))
end

parts.PID = parts.sampled("PID", "proc.pid", "The process's id.")
parts.VPID = parts.pc(parts.sampled("VPID", "proc.vpid", "Its id inside its container."))
parts.CONTAINER = parts.pc(with(parts.sampled("CONTAINER", "container.name", "The container's name."), {colsize = 20}))
parts.COMMAND = with(parts.sampled("COMMAND", "proc.exeline", "The program and its arguments."), {colsize = 0})
parts.TIME = {"TIME", "evt.time", "When the call returned.", colsize = 19}
parts.CPU = parts.cpu("CPU", "thread.cputime", "CPU time, as a percentage of one core.")
parts.VIRT = parts.total(parts.sampled("VIRT", "thread.vmsize.b", "Address space, at its largest.", "MAX"))
parts.RES = parts.total(parts.sampled("RES", "thread.vmrss.b", "Resident memory, at its largest.", "MAX"))
parts.FILE = parts.rate("FILE", "evt.io_bytes", "Bytes read and written on files each second.", calls.FILE_IO)
parts.NET = parts.rate("NET", "evt.io_bytes", "Bytes received and sent on IP sockets each second.", calls.NETWORK_IO)
parts.BYTES_IN = parts.rate("BPS IN", "evt.buflen.in", "Bytes read each second.")
parts.BYTES_OUT = parts.rate("BPS OUT", "evt.buflen.out", "Bytes written each second.")

local function errors(area, description)
    return parts.sum(area:upper(), "evt.count.error." .. area, description, calls.FAILED)
end
parts.FILE_ERRORS = errors("file", "Failed opens, and failed calls on files.")
parts.NET_ERRORS = errors("net", "Failed calls on sockets.")
parts.MEMORY_ERRORS = errors("memory", "Failed calls that manage memory.")
parts.OTHER_ERRORS = errors("other", "All other failed calls.")

function parts.action(hotkey, description, command, changes)
    return with({hotkey = hotkey, description = description, command = command}, changes or {})
end
parts.ASKS = {ask_confirmation = true}
parts.ASKS_ONLY = {ask_confirmation = true, wait_finish = false}
parts.FULL_SCREEN = {wait_finish = false}

-- Adds to the file's `views`. `from` names the kinds of KEYS that it applies to.
function parts.define(view)
    view.applies_to = {}
    for kind in view.from:gmatch("%S+") do
        for _, field in ipairs(KEYS[kind]) do
            table.insert(view.applies_to, field)
        end
    end
    if view.columns[#view.columns] == parts.COMMAND and not view.view_type then
        -- The screen shows it for a kernel thread, which has no command line.
        table.insert(view.columns, with(parts.sampled("name", "proc.name", ""), {is_hidden = true}))
    end
    for i, column in ipairs(view.columns) do
        view.columns[i] = with({name = column[1], field = column[2], description = column[3], colsize = 9}, column)
    end
    view.use_defaults = true
    view.tags = view.tags or {"Default", "wsysdig"}
    _G.views = _G.views or {}
    table.insert(_G.views, view)
end

return parts
