-- For a chisel that prints at the end, and whose user expects an answer without pressing Ctrl-C.
local units = require "sysdrill.units"

local glance = {}

-- Call it from on_init. It ends a live capture after that long, unless something else decides when that ends.
function glance.end_after(seconds)
    if not sysdrill.is_open_ended() then
        return
    end
    chisel.set_precise_interval_ns(seconds * units.SECOND)
    function _G.on_interval()
        sysdig.end_capture()
        return true
    end
end

return glance
