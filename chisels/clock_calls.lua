local calls = require "sysdrill.calls"
local columns = require "sysdrill.columns"
local counter = require "sysdrill.counter"
local machine = require "sysdrill.machine"
local output = require "sysdrill.output"
local units = require "sysdrill.units"

short_description = "Processes that read the clock the slow way"
description = "Lists the processes that make real gettimeofday, clock_gettime and time system calls, how often, " ..
    "and at what cost. These normally never enter the kernel; with a clocksource that lacks vDSO support they do, " ..
    "and are many times slower. Live, it names the clocksource and says how to change it."
category = "Performance"
args = {}

local FILTER = "evt.dir=< and " .. calls.named({"gettimeofday", "clock_gettime", "time"})
-- The clocksources that the vDSO can read, best first.
local FAST_SOURCES = {"tsc", "arch_sys_counter", "kvm-clock", "hyperv_clocksource_tsc_page", "timebase", "tod",
    "riscv_clocksource"}
local SLOW_SOURCES = calls.set({"hpet", "acpi_pm", "pit", "jiffies", "refined-jiffies", "hyperv_clocksource_msr"})

local counts, times

function on_init()
    output.start()
    local keys = counter.keys("proc.name", "proc.pid", "evt.type")
    counts = counts or counter.new({keys = keys, sum = "evt.count", filter = FILTER})
    times = times or counter.new({keys = keys, sum = "evt.latency", filter = FILTER})
    return true
end

local function records_of(span)
    local time_by_key, records = {}, {}
    for _, row in ipairs(times:take()) do
        time_by_key[table.concat(row, "\0")] = row.value
    end
    for i, row in ipairs(counts:take()) do
        local time = time_by_key[table.concat(row, "\0")]
        records[i] = {
            ["proc.name"] = row[1],
            ["proc.pid"] = tonumber(row[2]),
            ["evt.type"] = row[3],
            ["container.name"] = row[4],
            calls = row.value,
            per_second = span > 0 and math.floor(row.value / span * units.SECOND + 0.5) or nil,
            time = time,
            mean = time and math.floor(time / row.value),
            cpu_percent = time and span > 0 and time / span * 100 or nil,
        }
    end
    return records
end

local function print_calls(records)
    local report = columns.new({
        {key = "calls", title = "Calls", width = 9, right = true},
        {key = "per_second", title = "Per second", width = 10, right = true},
        {key = "time", title = "Time", width = 8, right = true, format = units.duration},
        {key = "mean", title = "Each", width = 8, right = true, format = units.duration},
        {key = "cpu_percent", title = "CPU%", width = 6, right = true, format = function(percent)
            return string.format("%.2f", percent)
        end},
        {key = "evt.type", title = "Call", width = 13},
        {key = "proc.pid", title = "PID", width = 7, right = true},
        columns.CONTAINER_NAME,
        {key = "proc.name", title = "Process", width = 15},
    })
    report:underlined_heading()
    for _, record in ipairs(records) do
        report:row(record)
    end
end

-- `has_vdso` is nil for a source where that depends on the host, as xen does.
local function clocksource_facts()
    local current, available = machine.clocksources()
    local facts, is_available = {clocksource = current, available = available}, calls.set(available)
    if calls.set(FAST_SOURCES)[current] or SLOW_SOURCES[current] then
        facts.has_vdso = not SLOW_SOURCES[current]
    end
    for _, source in ipairs(facts.has_vdso and {} or FAST_SOURCES) do
        if is_available[source] and not facts.remedy then
            facts.better, facts.remedy = source, string.format("echo %s > %s", source, machine.CLOCKSOURCE_FILE)
        end
    end
    return facts
end

local function print_advice(facts, has_calls)
    print(string.format("\nClocksource: %s (available: %s)", facts.clocksource, table.concat(facts.available, " ")))
    if facts.has_vdso then
        print("It has vDSO support, so reading the clock needs no system call." .. (has_calls and
            " The calls above ask\nfor a CPU-time clock, or come from programs that bypass the vDSO." or ""))
        print("To change it, write another's name to " .. machine.CLOCKSOURCE_FILE)
        return
    end
    print(facts.has_vdso == false and "It has no vDSO support, so each reading of the clock is a system call." or
        "It may lack vDSO support; if so, each reading of the clock is a system call.")
    if facts.remedy then
        print("To change it, as root:\n    " .. facts.remedy)
        print(string.format("To keep that after a reboot, add clocksource=%s to the kernel's command line.",
            facts.better))
    else
        print("No faster one is available. `dmesg | grep -i -e tsc -e clocksource` says why the kernel gave up the")
        print("TSC; if the hardware's is sound, boot with clocksource=tsc tsc=reliable.")
    end
end

function on_capture_end(_, _, span)
    local records = records_of(span)
    print_calls(records)
    local facts = sysdig.is_live() and clocksource_facts()
    if facts and facts.clocksource then
        if output.json then
            output.print_json(facts)
        else
            print_advice(facts, #records > 0)
        end
    elseif #records > 0 and not output.json then
        print("\nIf these are many, look at the traced machine's clocksource:\n    cat " .. machine.CLOCKSOURCE_FILE)
    end
end
