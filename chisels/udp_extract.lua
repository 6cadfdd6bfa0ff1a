local bounded = require "sysdrill.bounded"
local calls = require "sysdrill.calls"
local columns = require "sysdrill.columns"
local fields = require "sysdrill.fields"
local output = require "sysdrill.output"
local units = require "sysdrill.units"

short_description = "Save the data of each UDP flow to a file"
description = "Writes the payloads of each UDP flow other than DNS to a file of its own, in a new folder " ..
    "udp_dump_files, and lists the files."
category = "I/O"
args = {}

local FOLDER = "udp_dump_files"
local OPEN_FILE_LIMIT = 100

local read, folder
local flows = bounded.map({what = "flows", loss = "the list lacks the oldest, though their files are whole",
    limit = bounded.ROW_LIMIT})
local open_files, open_count = {}, 0

function on_init()
    output.start()
    read = fields.request({name = "fd.name", data = "evt.rawarg.data", bytes = "evt.io_bytes"})
    sysdig.set_snaplen(65535)
    chisel.set_filter(calls.IO .. " and fd.l4proto=udp and not fd.port=53 and evt.buflen>0")
    return true
end

local function check(result, cause)
    if result == nil then
        output.refuse("cannot save the data: %s", cause)
    end
    return result
end

-- Always a new one, so that nothing is overwritten and no link in it is followed.
local function create_folder()
    local name, attempt = FOLDER, 0
    while not check(sysdrill.create_folder(name)) do
        attempt = attempt + 1
        name = FOLDER .. "." .. attempt
    end
    return name
end

local function close_files()
    for _, file in pairs(open_files) do
        check(file:close())
    end
    open_files, open_count = {}, 0
end

-- Only letters, digits and a few signs remain, so that no name leads out of the folder.
local function file_name_of(flow_name)
    local name = flow_name:gsub("%->", "--"):gsub("[^%w.-]", "_"):gsub("^[.-]", "_")
    return name ~= "" and name or "unknown"
end

local function flow_named(name)
    if flows.items[name] then
        return flows.items[name]
    end
    folder = folder or create_folder()
    local path = folder .. "/" .. file_name_of(name)
    -- A flow that was dropped from the list goes on in its file.
    check((io.open(path) or check(sysdrill.create_file(path))):close())
    return flows:put(name, output.with_container({["fd.name"] = name, file = path, saved = 0, missing = 0}))
end

local function file_of(flow)
    if not open_files[flow.file] then
        if open_count == OPEN_FILE_LIMIT then
            close_files()
        end
        open_files[flow.file], open_count = check(io.open(flow.file, "ab")), open_count + 1
    end
    return open_files[flow.file]
end

function on_event()
    local data, flow = read.data() or "", flow_named(read.name() or "")
    check(file_of(flow):write(data))
    flow.saved = flow.saved + #data
    flow.missing = flow.missing + math.max((read.bytes() or 0) - #data, 0)
end

function on_capture_end()
    close_files()
    local report = columns.new({
        {key = "saved", title = "Saved", width = 10, format = units.bytes},
        {key = "missing", title = "Not captured", width = 13, format = units.bytes},
        columns.CONTAINER_NAME,
        {key = "file", title = "File"},
    })
    report:heading()
    for _, flow in ipairs(flows:values()) do
        report:row(flow)
    end
end
