-- What the kernel says of this machine as a whole. Only for live captures.
local machine = {}

local CLOCKSOURCE_FOLDER = "/sys/devices/system/clocksource/clocksource0/"
machine.CLOCKSOURCE_FILE = CLOCKSOURCE_FOLDER .. "current_clocksource"

local function contents(path)
    local file = io.open(path)
    if not file then
        return ""
    end
    local text = file:read("*a")
    file:close()
    return text or ""
end

local function words_of(text)
    local words = {}
    for word in text:gmatch("%S+") do
        words[#words + 1] = word
    end
    return words
end

-- The current one, or nil if that cannot be read, and the list of those available.
function machine.clocksources()
    return words_of(contents(machine.CLOCKSOURCE_FILE))[1],
        words_of(contents(CLOCKSOURCE_FOLDER .. "available_clocksource"))
end

local function numbers_by_name(text)
    local numbers = {}
    for name, number in text:gmatch("([^%s:]+):?[ \t]+(%d+)[^\n]*") do
        numbers[name] = tonumber(number)
    end
    return numbers
end

local function cpu_ticks(stat)
    local ticks = words_of(stat:match("^cpu +([^\n]*)") or "")
    local function at(index)
        return tonumber(ticks[index]) or 0
    end
    return {us = at(1) + at(2), sy = at(3) + at(6) + at(7), id = at(4), wa = at(5), st = at(8)}
end

-- `levels` hold at this moment, in vmstat's names and units. `swapped` pages and CPU `ticks` run since boot.
function machine.sample()
    local stat = contents("/proc/stat")
    local tasks, memory = numbers_by_name(stat), numbers_by_name(contents("/proc/meminfo"))
    local paging = numbers_by_name(contents("/proc/vmstat"))
    return {
        levels = {
            r = tasks.procs_running and math.max(tasks.procs_running - 1, 0), -- less the tracer, which is reading
            b = tasks.procs_blocked,
            swpd = memory.SwapTotal and memory.SwapFree and memory.SwapTotal - memory.SwapFree,
            free = memory.MemFree,
            buff = memory.Buffers,
            cache = memory.Cached and memory.Cached + (memory.SReclaimable or 0),
        },
        swapped = {si = paging.pswpin or 0, so = paging.pswpout or 0},
        ticks = cpu_ticks(stat),
    }
end

return machine
