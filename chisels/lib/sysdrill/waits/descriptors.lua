-- What a wait on each descriptor means.
local bounded = require "sysdrill.bounded"

local descriptors = {}

local CLASSES = {file = "file", directory = "file", memfd = "file", ipv4 = "socket", ipv6 = "socket", unix = "socket",
    pipe = "pipe"}
-- Files that are read by waiting for something to happen.
local EVENT_DEVICES = {"^/dev/tty", "^/dev/pts/", "^/dev/ptmx", "^/dev/console", "^/dev/input/", "^/dev/fuse",
    "^/dev/kmsg", "^/proc/kmsg"}

local handles = {}

function descriptors.request_fields()
    for _, name in ipairs({"type", "name", "is_server", "l4proto", "sip", "sport"}) do
        handles[name] = chisel.request_field("fd." .. name)
    end
end

local BY_ID = {what = "descriptors in a process", loss = "some waits are taken for idle time", owner = "descriptor"}
local ID_BY_NAME = setmetatable({owner_of = function(id)
    return id
end}, {__index = BY_ID})

-- Gives a new process the state that this module keeps in it, and returns it.
function descriptors.start(process)
    process.descriptors, process.own_pipes = bounded.map(BY_ID), bounded.map(ID_BY_NAME)
    return process
end

local function field_of(number, name)
    if number then
        return sysdrill.descriptor_field(number, handles[name])
    end
    return evt.field(handles[name])
end

local function class_of(kind, name)
    for _, pattern in ipairs(EVENT_DEVICES) do
        if name:find(pattern) then
            return "events"
        end
    end
    return CLASSES[kind] or "events"
end

-- Reads the facts afresh, as after a connect. `number` is nil for the event's own descriptor.
function descriptors.describe(descriptor, number)
    local kind, name = field_of(number, "type") or "unknown", field_of(number, "name") or ""
    descriptor.class = class_of(kind, name)
    descriptor.name = name ~= "" and name or string.format("(unnamed %s)", kind)
    if kind == "unix" and name:find(" .") then
        descriptor.group = "through " .. name:match(" (.*)")
    end
    if kind ~= "ipv4" and kind ~= "ipv6" then
        return
    end
    descriptor.role = field_of(number, "is_server") and "server" or "client"
    descriptor.is_datagram = field_of(number, "l4proto") ~= "tcp"
    local address, port = field_of(number, "sip"), field_of(number, "sport")
    if address and port then
        descriptor.group = string.format("%s %s:%d", descriptor.role == "server" and "on" or "to", address, port)
    end
end

-- A descriptor of the current event's process, or nil if it is unknown. It has a `class` (file, socket, pipe or
-- events) and a `name`. A socket may have a `role`, and the direction of the `last` data that it moved.
function descriptors.find(process, number)
    local id = sysdrill.descriptor_id(number)
    local descriptor = process.descriptors.items[id]
    if id and not descriptor then
        descriptor = process.descriptors:put(id, {id = id})
        descriptors.describe(descriptor, number)
    end
    return descriptor
end

function descriptors.note_data(process, descriptor, direction)
    descriptor.last = direction
    if descriptor.class == "socket" then
        descriptor.role = descriptor.role or (direction == "write" and "client" or "server")
    elseif descriptor.class == "pipe" and direction == "write" then
        process.own_pipes:put(descriptor.name, descriptor.id)
    end
end

-- The kind of time that waiting to read or write it is; nil if the thread just has nothing to do.
function descriptors.kind_of_wait(process, descriptor, direction)
    if descriptor.class == "file" then
        return "file"
    elseif descriptor.class == "pipe" then
        -- Event loops wake themselves through a pipe.
        return (direction == "write" or not process.own_pipes.items[descriptor.name]) and "other" or nil
    elseif descriptor.class ~= "socket" then
        return direction == "write" and "other" or nil
    elseif direction == "write" or descriptor.role == "client" then
        return "network"
    end
    -- A server is idle between requests, but not in the middle of one.
    return descriptor.last == "read" and not descriptor.is_datagram and "network" or nil
end

return descriptors
