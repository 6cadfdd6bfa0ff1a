require "common"
local arguments = require "sysdrill.arguments"
local columns = require "sysdrill.columns"
local output = require "sysdrill.output"

short_description = "The containers"
description = "Lists the type, image, name and id of each container: live, of those running now; for a file, of " ..
    "all that it names."
category = "System State"

local given = arguments.declare({
    {
        name = "desc",
        description = "The word desc prints the table as a chisel gets it.",
        argtype = "string",
        optional = true,
        choices = {"desc"},
    },
})

-- Names come from the runtimes' files, a moment after the ids.
local LIVE_DELAY_NS = 5e8

function on_init()
    output.start()
    if sysdig.is_live() then
        chisel.set_precise_interval_ns(LIVE_DELAY_NS)
    end
    return true
end

function on_interval()
    sysdig.end_capture()
    return true
end

function on_capture_end()
    local containers = sysdig.get_container_table()
    table.sort(containers, function(a, b)
        return a.id < b.id
    end)
    if given.desc and not output.json then
        print(st(containers))
        return
    end
    local report = columns.new({
        {key = "container.type", width = 14},
        {key = "container.image", width = 15},
        {key = "container.name", width = 19},
        {key = "container.id", width = 12},
    })
    report:underlined_heading()
    for _, container in ipairs(containers) do
        local record = {}
        for key, value in pairs(container) do
            record["container." .. key] = value
        end
        report:row(record)
    end
end
