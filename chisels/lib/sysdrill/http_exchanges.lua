-- Follows HTTP/1 exchanges to the last byte of the response.
local bounded = require "sysdrill.bounded"
local clock = require "sysdrill.clock"
local fields = require "sysdrill.fields"
local http_message = require "sysdrill.http_message"
local output = require "sysdrill.output"
local units = require "sysdrill.units"

local Tracker = {}
Tracker.__index = Tracker

local http_exchanges = {}

local LAST_CHUNK = "0\r\n\r\n"
-- A response whose end cannot be told is over after this much silence.
local QUIET_TIME = 5 * units.SECOND
local ABANDON_TIME = 600 * units.SECOND

-- Call it from on_init. `on_exchange` gets {method, url, code, direction, container, container_id, pid, process,
-- answered_at, latency, size}. The size is the body's, but includes the head if the capture cut that short.
function http_exchanges.track(on_exchange)
    sysdig.set_snaplen(http_message.SNAP_LENGTH)
    sysdrill.take_each_side()
    chisel.set_filter("evt.dir=< and fd.sockfamily in (ip, unix) and (evt.io_bytes>0 or evt.type=close)")
    local read = fields.request({
        data = "evt.rawarg.data",
        bytes = "evt.io_bytes",
        is_read = "evt.is_io_read",
        process = "proc.name",
        pid = "proc.pid",
    })
    local self = setmetatable({read = read, on_exchange = on_exchange}, Tracker)
    self.open = bounded.map({what = "requests under way", loss = "the oldest are left out or cut short",
        owner = "descriptor", release = function(exchange)
            self:report(exchange)
        end})
    return self
end

local function has_no_body(exchange)
    local code = exchange.code
    return exchange.method == "HEAD" or code == 101 or code == 204 or code == 304
end

function Tracker:report(exchange)
    if not (exchange and exchange.code) then
        return
    end
    local response = exchange.response
    exchange.latency = exchange.last_time - exchange.asked_at
    exchange.size = response.length or has_no_body(exchange) and 0 or exchange.bytes - (response.head_size or 0)
    self.on_exchange(exchange)
end

function Tracker:finish(socket)
    self:report(self.open:remove(socket))
end

local function is_complete(exchange, data)
    local response = exchange.response
    if has_no_body(exchange) then
        return true
    elseif response.length and response.head_size then
        return exchange.bytes >= response.head_size + response.length
    end
    return response.is_chunked and (data == LAST_CHUNK or data:sub(-#LAST_CHUNK - 1) == "\n" .. LAST_CHUNK)
end

function Tracker:begin(socket, request, is_read)
    self:finish(socket)
    request.container_id, request.container = output.container()
    request.process, request.pid = self.read.process(), self.read.pid()
    request.direction, request.is_served = is_read and "<" or ">", is_read
    request.asked_at, request.last_time = clock.now(), clock.now()
    self.open:put(socket, request)
end

function Tracker:add_response_bytes(socket, exchange, data)
    if not exchange.code then
        local response = http_message.response(data)
        -- Informational responses, such as 100 Continue, come before the real one.
        if not response or (response.code < 200 and response.code ~= 101) then
            return
        end
        exchange.response, exchange.code, exchange.bytes = response, response.code, 0
        exchange.answered_at = clock.now()
    end
    exchange.bytes, exchange.last_time = exchange.bytes + self.read.bytes(), clock.now()
    if is_complete(exchange, data) then
        self:finish(socket)
    end
end

-- Call it from on_event.
function Tracker:on_event()
    local socket = sysdrill.descriptor_id()
    if not socket then
        return
    end
    local exchange = self.open.items[socket]
    if evt.get_type() == "close" then
        -- A server that forks closes its own copy while the child is answering.
        if exchange and exchange.pid == self.read.pid() then
            self:finish(socket)
        end
        return
    end
    local data, is_read = self.read.data() or "", self.read.is_read()
    if exchange and is_read ~= exchange.is_served then
        self:add_response_bytes(socket, exchange, data)
        return
    end
    local request = http_message.request(data)
    if request then
        self:begin(socket, request, is_read)
    end
end

-- Ends the exchanges that have gone quiet by `time`, or all of them for nil.
function Tracker:expire(time)
    local over = self.open:keys(function(exchange)
        local response = exchange.response
        local end_is_unknown = response and not (response.length and response.head_size or response.is_chunked)
        return not time or time - exchange.last_time > (end_is_unknown and QUIET_TIME or ABANDON_TIME)
    end)
    for _, socket in ipairs(over) do
        self:finish(socket)
    end
end

return http_exchanges
