-- Which descriptors ended a poll, a select or an epoll_wait.
local fields = require "sysdrill.fields"

local readiness = {}

local READABLE, WRITABLE = 0x1, 0x4 -- the same bits for poll and epoll
local POLL_ENTRY_SIZE, EPOLL_ENTRY_SIZE = 10, 12

local read

function readiness.request_fields()
    read = fields.request({
        poll_list = "evt.rawarg.fds",
        ready_list = "evt.rawarg.ready",
        epoll = "evt.rawarg.epfd",
        registered = "evt.rawarg.fd",
        tag = "evt.rawarg.data",
    })
end

local function u16_at(bytes, at)
    local low, high = bytes:byte(at, at + 1)
    return high * 0x100 + low
end

local function u32_at(bytes, at)
    return u16_at(bytes, at + 2) * 0x10000 + u16_at(bytes, at)
end

local function entry(number, mask)
    return {number = number, direction = bit.band(mask, READABLE + WRITABLE) == WRITABLE and "write" or "read"}
end

local function registrations_of(process)
    local epoll = read.epoll()
    if epoll and not process.epolls[epoll] then
        process.epolls[epoll] = {numbers = {}, tags = {}}
    end
    return epoll and process.epolls[epoll]
end

-- An epoll_wait gives back the program's own tag for a descriptor, often a pointer.
function readiness.note_epoll_ctl(process)
    local registered, number, tag = registrations_of(process), read.registered(), read.tag()
    if not (registered and number and type(tag) == "number") then
        return
    end
    local old_tag = registered.tags[number]
    if old_tag and registered.numbers[old_tag] == number then
        registered.numbers[old_tag] = nil
    end
    registered.tags[number], registered.numbers[tag] = tag, number
end

local function from_poll(list)
    local ready = {}
    for at = 3, #list - POLL_ENTRY_SIZE + 1, POLL_ENTRY_SIZE do
        local mask = u16_at(list, at + 8)
        ready[#ready + 1] = mask ~= 0 and entry(u32_at(list, at), mask) or nil
    end
    return ready
end

local function from_epoll(list, registered)
    local ready = {}
    for at = 1, #list - EPOLL_ENTRY_SIZE + 1, EPOLL_ENTRY_SIZE do
        local number = registered.numbers[u32_at(list, at + 8) * 2 ^ 32 + u32_at(list, at + 4)]
        ready[#ready + 1] = number and entry(number, u16_at(list, at)) or nil
    end
    return ready
end

-- Each is {number, direction}. There are none if the capture does not tell.
function readiness.ready_descriptors(process)
    local list = read.poll_list()
    if type(list) == "string" then
        return from_poll(list)
    end
    list = read.ready_list()
    local registered = type(list) == "string" and registrations_of(process)
    return registered and from_epoll(list, registered) or {}
end

return readiness
