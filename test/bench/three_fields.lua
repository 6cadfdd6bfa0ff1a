description = "Reads three fields of every event, as a typical chisel does."
short_description = "Benchmark of on_event"
category = "Benchmark"
args = {}

local process, file, bytes
local present = 0

function on_init()
    process = chisel.request_field("proc.name")
    file = chisel.request_field("fd.name")
    bytes = chisel.request_field("evt.rawres")
    return true
end

function on_event()
    local name, path, result = evt.field(process), evt.field(file), evt.field(bytes)
    if name and path and result then
        present = present + 1
    end
    return true
end

function on_capture_end()
    print(present)
end
