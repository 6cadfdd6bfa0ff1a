-- Times as nanoseconds since the second in which the capture began. A Lua number holds these exactly for 104 days,
-- whereas it would round nanoseconds since the epoch.
local json = require "sysdrill.json"
local units = require "sysdrill.units"

local clock = {}

local SECOND = units.SECOND
local origin

function clock.at(seconds, nanoseconds)
    origin = origin or seconds
    return (seconds - origin) * SECOND + nanoseconds
end

-- Of the current event.
function clock.now()
    return clock.at(evt.get_ts())
end

-- From the digits of nanoseconds since the epoch.
function clock.of(digits)
    return clock.at(tonumber(digits:sub(1, -10)) or 0, tonumber(digits:sub(-9)))
end

function clock.capture_start()
    return clock.of(sysdig.get_firstevent_ts())
end

local function split(time)
    time = math.max(time, -origin * SECOND)
    return origin + math.floor(time / SECOND), time % SECOND
end

function clock.epoch_digits(time)
    return sysdig.make_ts(split(time))
end

function clock.json(time)
    return json.verbatim(clock.epoch_digits(time))
end

local latest = {} -- the text of one second, since os.date is slow

-- Local time by a pattern of os.date, then that many digits of the fraction.
function clock.text(time, pattern, digits)
    local seconds, nanoseconds = split(time)
    if seconds ~= latest.seconds or pattern ~= latest.pattern then
        latest = {seconds = seconds, pattern = pattern, text = os.date(pattern, seconds) or tostring(seconds)}
    end
    local whole = latest.text
    if not digits then
        return whole
    end
    return whole .. "." .. string.format("%09d", nanoseconds):sub(1, digits)
end

clock.TIME = "%H:%M:%S"
clock.DATE_AND_TIME = "%Y-%m-%d %H:%M:%S"

return clock
