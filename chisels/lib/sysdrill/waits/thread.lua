-- Charges one thread's waits. Some cannot be judged when they end: a poll that times out is idle time unless a reply
-- is awaited, and that shows only later. Such time is held until the descriptor's next use settles it.
local descriptors = require "sysdrill.waits.descriptors"
local ledger = require "sysdrill.waits.ledger"

local Thread = {}
Thread.__index = Thread

local thread = {}

local TIMER = {name = "a timer, in the middle of a request"}
local HELD_LIMIT = 1000

-- The caller gives it a `process` and an `account`.
function thread.new()
    return setmetatable({}, Thread)
end

function Thread:charge(kind, ns, subject)
    ledger.charge(self.account, kind, ns, subject)
end

local function hold(exchange, kind, ns, subject)
    if #exchange < HELD_LIMIT then
        exchange[#exchange + 1] = {kind = kind, ns = ns, subject = subject}
    else
        exchange[HELD_LIMIT].ns = exchange[HELD_LIMIT].ns + ns
    end
end

-- `slot` is "awaiting", for a request that the thread has sent, or "serving", for one that it has read.
function Thread:settle(slot, was_waiting_for_it)
    for _, held in ipairs(self[slot] or {}) do
        if was_waiting_for_it then
            self:charge(held.kind, held.ns, held.subject)
        else
            self:charge("idle", held.ns)
        end
    end
    self[slot] = nil
end

function Thread:concerns(slot, descriptor)
    return self[slot] ~= nil and self[slot].descriptor == descriptor
end

function Thread:begin(slot, descriptor)
    self:settle(slot, false)
    self[slot] = not descriptor.is_datagram and {descriptor = descriptor} or nil
end

-- A wait that looks idle. In the middle of a request it counts as `kind`, if that is given.
function Thread:wait_quietly(ns, kind, subject)
    if self.awaiting and kind ~= "locks" then
        hold(self.awaiting, "network", ns, self.awaiting.descriptor)
    elseif self.serving and kind then
        hold(self.serving, kind, ns, subject)
    else
        self:charge("idle", ns)
    end
end

function Thread:time_out(ns)
    self:wait_quietly(ns, "sleep", TIMER)
end

-- False, with nothing charged, if waiting on this descriptor is idle time.
function Thread:wait_on(descriptor, direction, ns)
    local kind = descriptors.kind_of_wait(self.process, descriptor, direction)
    if not kind then
        return false
    end
    self:charge(kind, ns, descriptor)
    if direction == "write" and descriptor.is_connecting and self:concerns("awaiting", descriptor) then
        self:settle("awaiting", true)
    end
    return true
end

-- A poll that some descriptor ended, where the capture does not say which: the next one to be used is taken for it.
function Thread:wait_on_unknown(ns)
    self:give_up_on_unknown()
    self.unexplained = ns
end

function Thread:give_up_on_unknown()
    if self.unexplained then
        self:wait_quietly(self.unexplained)
        self.unexplained = nil
    end
end

function Thread:touch(descriptor, direction)
    if not self.unexplained or descriptor.class == "file" then
        return
    end
    -- A reply does not show that the thread had been waiting for room to write it.
    local awaited = (descriptor.is_connecting or descriptor.last == "write" and direction == "write") and "write"
    if self:wait_on(descriptor, awaited or "read", self.unexplained) then
        self.unexplained = nil
    end
    self:give_up_on_unknown()
end

function Thread:connect(descriptor)
    descriptor.role, descriptor.is_connecting = "client", true
    self:begin("awaiting", descriptor)
end

function Thread:move_data(descriptor, direction)
    descriptors.note_data(self.process, descriptor, direction)
    descriptor.is_connecting = nil
    if descriptor.class ~= "socket" then
        return
    end
    local slot = descriptor.role == "client" and "awaiting" or "serving"
    if (slot == "awaiting") == (direction == "write") then
        self:begin(slot, descriptor)
    elseif self:concerns(slot, descriptor) then
        self:settle(slot, true)
    end
end

function Thread:close(descriptor)
    if self:concerns("awaiting", descriptor) then
        self:settle("awaiting", true)
    elseif self:concerns("serving", descriptor) then
        self:settle("serving", false)
    end
    self.process.descriptors:remove(descriptor.id)
end

-- A request that is still open at the end is just what a hang looks like.
function Thread:finish()
    self:give_up_on_unknown()
    self:settle("awaiting", true)
    self:settle("serving", true)
end

return thread
