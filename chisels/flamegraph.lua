local arguments = require "sysdrill.arguments"
local calls = require "sysdrill.calls"
local counter = require "sysdrill.counter"
local flame = require "sysdrill.flame"
local output = require "sysdrill.output"
local units = require "sysdrill.units"

short_description = "A flame graph of the code that makes calls"
description = "Writes the stacks of system calls as a flame graph, by the time that they took or by their number. " ..
    "Live, it takes the calls that pass the filter and, for time, last over 1 ms; --stacks chooses others."
category = "Performance"

local given = arguments.declare({
    {name = "file", description = "The file to write: SVG if its name ends in .svg, and otherwise folded stacks. " ..
        "- prints those.", argtype = "string", is_word = true},
    {name = "measure", description = "time, which is the default, or count.", argtype = "string", optional = true,
        choices = {"time", "count"}, default = "time"},
})

local stacks, subtitle

local function create()
    local file, problem = sysdrill.create_file(given.file)
    return file or output.refuse("cannot write %s", problem)
end

function on_init()
    output.start()
    if stacks then
        return true
    end
    local by_time = given.measure == "time"
    local is_limited = by_time and sysdig.is_live() and not sysdrill.chooses_stacks()
    subtitle = by_time and "Time in system calls" .. (is_limited and " of over 1 ms" or "") or "System calls"
    stacks = counter.new({
        keys = counter.keys("proc.name", "evt.stack", "evt.type", "evt.kstack"),
        optional = {"evt.kstack"},
        sum = by_time and "evt.latency" or "evt.count",
        filter = calls.EXIT .. (is_limited and " and evt.latency>1ms" or ""),
    })
    if given.file ~= "-" then
        create():close() -- so that a wrong name does not cost the capture
    end
    return true
end

local function add_root_first(path, leaf_first, suffix)
    local at = #path + 1
    for name in leaf_first:gmatch("[^;]+") do
        table.insert(path, at, name .. suffix)
    end
end

-- The kernel's frames are marked as other tools for flame graphs expect.
local function path_of(row)
    local path = {}
    path[#path + 1] = row[5] and sysdrill.printable(row[5]):gsub(";", ",") or nil
    path[#path + 1] = sysdrill.printable(row[1]):gsub(";", ",")
    add_root_first(path, sysdrill.printable(row[2]), "")
    path[#path + 1] = row[3] .. flame.CALL_MARK
    add_root_first(path, sysdrill.printable(row[4]), flame.KERNEL_MARK)
    return path
end

local function write_file(text)
    local file = create()
    local written, problem = file:write(text)
    local closed, late_problem = file:close()
    if not (written and closed) then
        output.refuse("cannot write %s: %s", given.file, problem or late_problem)
    end
end

function on_capture_end()
    local paths, total = stacks:rows(), 0
    for i, row in ipairs(paths) do
        paths[i] = path_of(row)
        paths[i].value, total = row.value, total + row.value
    end
    if #paths == 0 then
        sysdrill.warn(sysdig.is_live() and "no call was chosen, so the graph is empty" or
            "no call has a stack, so the graph is empty: record with --stacks, as in --stacks 'evt.latency>1ms'")
    end
    local format = given.measure == "time" and units.duration or units.count
    if given.file == "-" then
        for _, path in ipairs(output.json and paths or {}) do
            output.print_json({frames = {unpack(path)}, [given.measure] = path.value})
        end
        sysdrill.write(output.json and "" or flame.folded(paths))
        return
    end
    write_file(given.file:lower():find("%.svg$") and flame.svg(paths, subtitle, format) or flame.folded(paths))
    if output.json then
        output.print_json({file = given.file, stacks = #paths, [given.measure] = total})
    else
        print(string.format("Wrote %s: %d stacks, %s in all.", given.file, #paths, format(total)))
    end
end
