-- Sizes and times as people read them.
local units = {MICROSECOND = 1e3, MILLISECOND = 1e6, SECOND = 1e9}

local SIZES = {{2 ^ 50, "P"}, {2 ^ 40, "T"}, {2 ^ 30, "G"}, {2 ^ 20, "M"}, {2 ^ 10, "KB"}}

function units.bytes(count)
    for _, size in ipairs(SIZES) do
        if count > size[1] then
            return string.format("%.2f%s", count / size[1], size[2])
        end
    end
    return string.format("%dB", count)
end

local function with_hundredths(ns, unit, suffix)
    return string.format("%d.%02d%s", math.floor(ns / unit), math.floor(ns % unit / (unit / 100)), suffix)
end

-- Digits are cut, not rounded.
function units.duration(ns)
    if ns >= units.SECOND then
        return with_hundredths(ns, units.SECOND, "s")
    elseif ns >= 10 * units.MILLISECOND then
        return string.format("%dms", math.floor(ns / units.MILLISECOND))
    elseif ns >= units.MILLISECOND then
        return with_hundredths(ns, units.MILLISECOND, "ms")
    elseif ns >= 10 * units.MICROSECOND then
        return string.format("%dus", math.floor(ns / units.MICROSECOND))
    elseif ns >= units.MICROSECOND then
        return with_hundredths(ns, units.MICROSECOND, "us")
    end
    return string.format("%dns", ns)
end

function units.count(number)
    return string.format(number % 1 == 0 and "%d" or "%.2f", number)
end

return units
