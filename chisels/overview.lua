local arguments = require "sysdrill.arguments"
local glance = require "sysdrill.glance"
local output = require "sysdrill.output"

short_description = "What is wrong, worst first"
description = "The first command to run. Ranks who is starved, stuck, failing, slow, leaking or dying, and who " ..
    "moves the most, each with its figure and the command that goes deeper. Live, it watches for five " ..
    "seconds, or to the end if -M or --run gives one."
category = "Performance"

local given = arguments.declare({
    {
        name = "count",
        description = "How many findings to show; 7 by default, and all under -j.",
        argtype = "int",
        optional = true,
        least = 1,
    },
})

local LOOK_SECONDS = 5
local SCREENFUL = 7
local WIDTH_LIMIT = 120
local INDENT = string.rep(" ", #"CRITICAL  ")
local COLORS = {critical = "red", warning = "yellow"}

local findings

function on_init()
    output.start()
    glance.end_after(LOOK_SECONDS)
    findings = findings or sysdrill.findings()
    return true
end

local function shell_word(word)
    return word:find("[^%w@%%+=:,./_-]") and "'" .. word:gsub("'", "'\\''") .. "'" or word
end

local function command_of(finding)
    local source = sysdig.is_live() and "" or " -r " .. shell_word(sysdig.get_evtsource_name())
    local filter = finding.filter and " " .. shell_word(finding.filter) or ""
    return "sysdrill" .. source .. " -c " .. finding.chisel .. filter
end

local function wrapped(text, width)
    local lines = {}
    for word in text:gmatch("%S+") do
        if lines[1] and #lines[#lines] + 1 + #word <= width then
            lines[#lines] = lines[#lines] .. " " .. word
        else
            lines[#lines + 1] = word
        end
    end
    return table.concat(lines, "\n" .. INDENT)
end

local function print_heading(worst, nanoseconds)
    local is_well = not worst or worst.severity == "note"
    print(string.format(is_well and "Nothing looks wrong in these %.1f s." or
        "What looks wrong in these %.1f s, worst first:", nanoseconds / 1e9))
end

local function print_finding(finding)
    local columns = sysdig.is_tty() and sysdig.get_terminal_info().width or WIDTH_LIMIT
    local label = string.format("%-" .. #INDENT .. "s", finding.severity:upper())
    print("\n" .. output.paint(COLORS[finding.severity], label) ..
        wrapped(finding.text, math.min(columns, WIDTH_LIMIT) - #INDENT))
    print(INDENT .. output.paint("blue", sysdrill.printable(finding.command)))
end

function on_capture_end(_, _, nanoseconds)
    local list = findings()
    local shown = math.min(math.floor(given.count or output.json and #list or SCREENFUL), #list)
    if not output.json then
        print_heading(list[1], nanoseconds)
    end
    for rank = 1, shown do
        list[rank].rank, list[rank].command = rank, command_of(list[rank])
        local emit = output.json and output.print_json or print_finding
        emit(list[rank])
    end
    if shown < #list and not output.json then
        print(string.format("\n`-c overview %d` shows the other %d.", #list, #list - shown))
    end
end
