-- What -j, -pc and --color mean for a chisel.
local json = require "sysdrill.json"

local output = {}

local COLORS = {red = 31, green = 32, yellow = 33, blue = 34}
local container_id, container_name

-- Call it from on_init. It sets output.json, output.containers and output.color.
function output.start(disable_color)
    output.json = sysdig.get_output_format() == "json"
    output.containers = sysdig.is_print_container_data()
    output.color = sysdrill.use_color() and not disable_color and not output.json
    if output.json then
        sysdrill.take_exact_text()
    end
    if output.containers then
        container_id = chisel.request_field("container.id")
        container_name = chisel.request_field("container.name")
    end
end

-- A container whose name the capture lacks goes by its id.
function output.container_label(id, name)
    if name and name ~= "" then
        return name
    end
    return id ~= "" and id or "<NA>"
end

-- The id and the name of the current event's container; nothing without -pc.
function output.container()
    if not output.containers then
        return nil, nil
    end
    local id = evt.field(container_id)
    return id or "<NA>", output.container_label(id, evt.field(container_name))
end

-- The text " [name] [id]" under -pc.
function output.container_tag()
    local id, name = output.container()
    return id and string.format(" [%s] [%s]", name, id) or ""
end

-- Adds the current event's container to a record under -pc, and returns the record.
function output.with_container(record)
    record["container.id"], record["container.name"] = output.container()
    return record
end

function output.paint(color, text)
    if not output.color or not color then
        return text
    end
    return string.format("\27[%dm%s\27[0m", COLORS[color], text)
end

function output.print_json(record)
    print(json.encode(record))
end

-- Raw bytes made safe to print, with their line breaks and tabs kept.
function output.printable_lines(bytes)
    return (bytes:gsub("\r\n", "\n"):gsub("[^\n\t]+", sysdrill.printable))
end

-- Ends the run with a message for the user, which needs no line number.
function output.refuse(format, ...)
    error(string.format(format, ...), 0)
end

return output
