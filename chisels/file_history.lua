local arguments = require "sysdrill.arguments"
local bounded = require "sysdrill.bounded"
local calls = require "sysdrill.calls"
local clock = require "sysdrill.clock"
local columns = require "sysdrill.columns"
local fields = require "sysdrill.fields"
local output = require "sysdrill.output"
local units = require "sysdrill.units"

short_description = "Who created, wrote, renamed or deleted a file"
description = "Lists what was done to a file, or to anything in a folder, with the user and the process's " ..
    "ancestry. Attempts that were refused are listed too. A run of writes by one process makes one row."
category = "I/O"

local given = arguments.declare({
    {
        name = "path",
        description = "A file or a folder. A relative path matches every path that ends in it.",
        argtype = "string",
    },
})

local CALLS_BY_ACTION = {
    open = calls.OPENS,
    renamed = {"rename", "renameat", "renameat2"},
    linked = {"link", "linkat", "symlink", "symlinkat"},
    created = {"mkdir", "mkdirat", "mknod", "mknodat"},
    deleted = {"unlink", "unlinkat", "rmdir"},
    truncated = {"truncate", "ftruncate"},
    changed = {"chmod", "fchmod", "fchmodat", "fchmodat2", "chown", "lchown", "fchown", "fchownat", "utime", "utimes",
        "utimensat", "futimesat", "setxattr", "lsetxattr", "fsetxattr", "setxattrat", "removexattr", "lremovexattr",
        "fremovexattr", "removexattrat", "fallocate"},
}
local ACTIONS, CHANGING_CALLS = {}, {}
for action, names in pairs(CALLS_BY_ACTION) do
    for _, name in ipairs(names) do
        ACTIONS[name], CHANGING_CALLS[#CHANGING_CALLS + 1] = action, name
    end
end
table.sort(CHANGING_CALLS)

local read, read_details, user_name, ancestors, report, wanted
local saw_any = false

local function normalize(path)
    local parts = {}
    for part in path:gmatch("[^/]+") do
        if part == ".." then
            parts[#parts] = nil
        elseif part ~= "." then
            parts[#parts + 1] = part
        end
    end
    return #parts > 0 and "/" .. table.concat(parts, "/") .. "/" or "/"
end

local function is_wanted(path)
    local at = path and (path .. "/"):find(wanted, 1, true)
    return at == 1 or (at ~= nil and given.path:sub(1, 1) ~= "/")
end

-- Renaming a folder renames all that is in it.
local function holds_wanted(path)
    return path ~= nil and given.path:sub(1, 1) == "/" and wanted:sub(1, #path + 1) == path .. "/"
end

local function ancestry_text(chain)
    local names = {}
    for i, process in ipairs(chain) do
        names[i] = string.format("%s(%d)", process.name, process.pid)
    end
    return table.concat(names, " < ")
end

local function action_text(action, record)
    return record.error and "FAILED" or action
end

local function what_text(path, record)
    local text = record.target and path .. " -> " .. record.target or path
    if record.writes then
        return string.format("%s (%s in %d %s)", text, units.bytes(record.bytes), record.writes,
            record.writes == 1 and "write" or "writes")
    elseif record.error then
        return string.format("%s (%s: %s)", text, record["evt.type"], record.error)
    end
    return record.detail and string.format("%s (%s)", text, record.detail) or text
end

function on_init()
    output.start()
    sysdrill.take_exact_text()
    sysdrill.take_each_side()
    if given.path == "" or given.path:find("^[%w_]+%.[%w_.]+!?=") then
        output.refuse("give the path first, as in -c file_history /etc/hosts proc.name=vim")
    end
    wanted = normalize(given.path)
    read = fields.request({
        pid = "proc.pid",
        process = "proc.name",
        command = "proc.cmdline",
        result = "evt.res",
        bytes = "evt.io_bytes",
        descriptor = "fd.name",
        path = "fs.path.name",
        source = "fs.path.source",
        target = "fs.path.target",
        flags = "evt.arg.flags",
        is_write = "evt.is_open_write",
        is_create = "evt.is_open_create",
    })
    read_details = fields.request({mode = "evt.arg.mode", uid = "evt.arg.uid", gid = "evt.arg.gid",
        length = "evt.arg.length"})
    user_name, ancestors = fields.request_user(), fields.request_ancestors()
    report = columns.new({
        {key = "evt.time", title = "Time", width = 23, json = clock.json, format = function(time)
            return clock.text(time, clock.DATE_AND_TIME, 3)
        end},
        {key = "action", title = "Action", width = 9, format = action_text},
        {key = "user.name", title = "User", width = 8},
        columns.CONTAINER_NAME,
        {key = "path", title = "File", width = 40, format = what_text},
        {key = "ancestry", title = "Process < parent < ...", format = ancestry_text},
    })
    chisel.set_filter(string.format("evt.dir=< and (%s or (evt.is_io_write=true and %s and fd.name contains %s))",
        calls.named(CHANGING_CALLS), calls.ON_FILE, arguments.quote(wanted:match("([^/]*)/$"))))
    chisel.set_interval_s(1)
    return true
end

function on_capture_start()
    report:underlined_heading()
    return true
end

local function new_record(action, path)
    local chain = ancestors()
    table.insert(chain, 1, {name = read.process() or "<NA>", pid = read.pid() or -1})
    local result = read.result()
    saw_any = true
    return output.with_container({
        ["evt.time"] = clock.now(),
        ["evt.type"] = evt.get_type(),
        ["proc.name"] = read.process(),
        ["proc.pid"] = read.pid(),
        ["proc.cmdline"] = read.command(),
        ["user.name"] = user_name(),
        action = action,
        path = path,
        ancestry = chain,
        error = result ~= "SUCCESS" and result or nil,
    })
end

local function print_record(record)
    report:row(record, record.error and "red" or nil)
end

-- The runs that are not printed yet, by process and file.
local writes = bounded.map({what = "runs of writes at once", loss = "some take several rows",
    limit = bounded.ROW_LIMIT, release = print_record})

local function print_writes()
    for _, key in ipairs(writes:keys()) do
        print_record(writes:remove(key))
    end
end

local function on_write(path)
    local bytes = read.bytes()
    local key = string.format("%d %s %s", read.pid() or -1, read.result() or "", path)
    local record = writes.items[key] or writes:put(key, new_record("wrote", path))
    if bytes then
        record.bytes, record.writes = (record.bytes or 0) + bytes, (record.writes or 0) + 1
    end
end

-- The action and its detail; nothing for an open that cannot change the file.
local function open_action()
    local flags = read.flags() or ""
    if read.is_create() or (flags:find("O_EXCL") and flags:find("O_CREAT")) then
        return "created"
    elseif flags:find("O_TRUNC") or evt.get_type() == "creat" then
        return "truncated", flags:find("O_CREAT") and read.is_create() == nil and "or created" or nil
    elseif read.is_write() then
        return "opened", flags:find("O_APPEND") and "to append" or "to write"
    end
end

local function change_detail()
    local words = {evt.get_type()}
    for _, name in ipairs({"mode", "uid", "gid", "length"}) do
        local value = read_details[name]()
        words[#words + 1] = value and name .. "=" .. value:gsub("%(S_.*", "") or nil
    end
    return table.concat(words, " ")
end

local function change_record(action)
    if action == "renamed" or action == "linked" then
        local source, target = read.source(), read.target()
        local moves_folder = action == "renamed" and (holds_wanted(source) or holds_wanted(target))
        if not (is_wanted(source) or is_wanted(target) or moves_folder) then
            return nil
        end
        local record = new_record(action, source or "<NA>")
        record.target, record.detail = target, action == "linked" and evt.get_type() or nil
        return record
    end
    local path, detail = read.path(), nil
    if not is_wanted(path) then
        -- An open through a symbolic link has the true name on its descriptor.
        path = (action == "open" or not path) and read.descriptor() or nil
    end
    if not is_wanted(path) then
        return nil
    elseif action == "open" then
        action, detail = open_action()
    elseif action == "changed" or action == "truncated" then
        detail = change_detail()
    end
    local record = action and new_record(action, path)
    if record then
        record.detail = detail
    end
    return record
end

function on_event()
    local action = ACTIONS[evt.get_type()]
    if not action then
        if is_wanted(read.descriptor()) then
            on_write(read.descriptor())
        end
        return
    end
    local result = read.result()
    -- Programs routinely delete what is not there and make folders that are.
    local record = result ~= "ENOENT" and result ~= "EEXIST" and change_record(action)
    if record then
        print_writes()
        print_record(record)
    end
end

function on_interval()
    print_writes()
    return true
end

function on_capture_end()
    print_writes()
    if not saw_any then
        sysdrill.warn(string.format("nothing changed %s during the capture", given.path))
    end
end
