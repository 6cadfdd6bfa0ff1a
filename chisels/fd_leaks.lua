local arguments = require "sysdrill.arguments"
local output = require "sysdrill.output"
local units = require "sysdrill.units"

short_description = "Code paths whose descriptors were never closed"
description = "Ranks the stacks that opened files, sockets and other descriptors during the capture and did not " ..
    "close them, by how many one process was left with. A recording needs --stacks for the code to be named."
category = "Errors"

local given = arguments.declare({
    {name = "count", description = "How many code paths to show: 10 unless given.", argtype = "int",
        optional = true, least = 1, default = 10},
})

local leak_rows

function on_init()
    output.start()
    leak_rows = leak_rows or sysdrill.leaks()
    return true
end

local function print_leak(leak)
    local container = output.containers and " in " .. leak["container.name"] or ""
    local others = leak.unclosed - leak.most
    print(output.paint("red", string.format("%s (%d)%s: %d %s from %s", leak["proc.name"], leak["proc.pid"], container,
        leak.most, leak.has_ended and "unclosed at its end" or "still open", leak["evt.type"])) ..
        string.format("%s, of %d opened here", others > 0 and ", and " .. others .. " in other processes" or "",
            leak.opened))
    local name = leak["fd.name"] ~= "" and leak["fd.name"] or "with no name"
    local age = leak.has_ended and "" or ", open for " .. units.duration(leak.age)
    print(string.format("  the oldest: %s%s%s\n", name, age, leak["evt.stack.lines"]))
end

function on_capture_end()
    local leaks, overflow = leak_rows()
    local has_stacks = false
    for place, leak in ipairs(leaks) do
        has_stacks = has_stacks or leak["evt.stack"] ~= ""
        leak["container.id"] = output.container_label(leak["container.id"])
        leak["container.name"] = output.container_label(leak["container.id"], leak["container.name"])
        if place <= given.count and output.json then
            if not output.containers then
                leak["container.id"], leak["container.name"] = nil, nil
            end
            leak.age = not leak.has_ended and leak.age or nil
            output.print_json(leak)
        elseif place <= given.count then
            print_leak(leak)
        end
    end
    if #leaks == 0 and not output.json then
        print("Every descriptor that was opened was closed.")
    elseif #leaks > given.count and not output.json then
        print(string.format("%d more code paths have no more than %d each.", #leaks - given.count,
            leaks[math.floor(given.count) + 1].most))
    end
    if #leaks > 0 and not has_stacks and not sysdig.is_live() then
        sysdrill.warn("these calls have no stacks, so they are grouped by program: record with --stacks 'evt.dir=<'")
    end
    if overflow > 0 then
        sysdrill.warn(string.format("%d descriptors were not followed for lack of room; narrow the filter", overflow))
    end
end
