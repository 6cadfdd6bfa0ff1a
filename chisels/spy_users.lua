local arguments = require "sysdrill.arguments"
local bounded = require "sysdrill.bounded"
local calls = require "sysdrill.calls"
local clock = require "sysdrill.clock"
local fields = require "sysdrill.fields"
local output = require "sysdrill.output"

short_description = "The commands that users run"
description = "Prints each command run under a shell and each change of directory that a shell makes, with the " ..
    "login shell's pid, indented by how far below that shell it runs."
category = "Security"

local given = arguments.declare({
    {name = "max_depth", description = "Leave out commands deeper than this; 0 is what the user typed.",
        argtype = "int", optional = true, least = 0, default = math.huge},
    arguments.DISABLE_COLOR,
})

local read, user_name, ancestors
local least_depths = bounded.map({what = "login shells", loss = "some depths are too small", owner = "thread"})

function on_init()
    output.start(arguments.disables_color(given))
    read = fields.request({
        shell = "proc.loginshellid",
        pid = "proc.pid",
        command = "proc.exe",
        arguments = "proc.args",
        directory = "evt.rawarg.path",
    })
    user_name, ancestors = fields.request_user(), fields.request_ancestors()
    chisel.set_filter(string.format("evt.dir=< and evt.failed=false and proc.loginshellid exists and " ..
        "(%s or (evt.type=chdir and proc.name endswith sh and proc.name!=ssh))", calls.named(calls.EXECS)))
    return true
end

local function generations_below(shell)
    local chain = ancestors()
    for generation, ancestor in ipairs(chain) do
        if ancestor.pid == shell then
            return generation - 1
        end
    end
    return #chain
end

-- The shell at which the user types may itself lie far below the login shell, as under tmux or sudo.
local function depth_below(shell)
    if read.pid() == shell then
        return 0
    end
    local generations = generations_below(shell)
    if evt.get_type() == "chdir" then
        return math.max(generations + 1 - (least_depths.items[shell] or math.huge), 0)
    end
    return generations - least_depths:put(shell, math.min(least_depths.items[shell] or generations, generations))
end

local function command_text()
    if evt.get_type() == "chdir" then
        return "cd " .. (read.directory() or "<NA>")
    end
    return (read.command() or "<NA>") .. " " .. (read.arguments() or "")
end

function on_event()
    local shell = read.shell()
    local depth = depth_below(shell)
    if depth > given.max_depth then
        return
    end
    local user = user_name()
    if output.json then
        output.print_json(output.with_container({
            ["evt.time"] = clock.json(clock.now()),
            ["proc.loginshellid"] = shell,
            ["proc.pid"] = read.pid(),
            ["user.name"] = user,
            depth = depth,
            command = command_text(),
        }))
        return
    end
    local id, container = output.container()
    local line = string.format("%s%d %s %s%s) %s", string.rep(id and "    " or "   ", depth), shell,
        clock.text(clock.now(), clock.TIME), user, id and "@" .. container or "", command_text())
    print(output.paint(id and (id == "host" and "green" or "blue"), line))
end
