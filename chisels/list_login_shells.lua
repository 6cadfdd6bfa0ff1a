local arguments = require "sysdrill.arguments"
local bounded = require "sysdrill.bounded"
local calls = require "sysdrill.calls"
local fields = require "sysdrill.fields"
local output = require "sysdrill.output"

short_description = "The login shells that ran commands"
description = "Lists the pid of each login shell under which a command was run. To see all that one of them did, " ..
    "run spy_users with the filter proc.loginshellid=PID."
category = "Security"

local given = arguments.declare({
    {name = "command", description = "Only shells that ran a command holding this.", argtype = "string",
        optional = true},
    {name = "arguments", description = "Only if its arguments hold this.", argtype = "string", optional = true},
})

local read
local shells = bounded.map({what = "shells", loss = "the oldest are left out", limit = bounded.ROW_LIMIT})

function on_init()
    output.start()
    read = fields.request({shell = "proc.loginshellid", command = "proc.exe", arguments = "proc.args"})
    chisel.set_filter(calls.named(calls.EXECS) .. " and evt.dir=< and evt.failed=false and proc.loginshellid exists")
    return true
end

local function holds(text, wanted)
    return not wanted or (text or ""):find(wanted, 1, true)
end

function on_event()
    local shell = read.shell()
    if not shells.items[shell] and holds(read.command(), given.command) and
        holds(read.arguments(), given.arguments) then
        shells:put(shell, output.with_container({["proc.loginshellid"] = shell}))
    end
end

function on_capture_end()
    if not output.json then
        print(given.command and string.format("Shells containing %s:", given.command) or "All shells:")
    end
    for _, shell in ipairs(shells:values()) do
        if output.json then
            output.print_json(shell)
        else
            print(table.concat({shell["proc.loginshellid"], shell["container.name"], shell["container.id"]}, " "))
        end
    end
end
