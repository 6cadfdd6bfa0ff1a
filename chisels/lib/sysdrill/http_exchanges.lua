-- HTTP/1 requests in the terms of httplog and httptop.
local clock = require "sysdrill.clock"
local fields = require "sysdrill.fields"
local output = require "sysdrill.output"

local http_exchanges = {}

-- Call it from on_init. It returns a function for on_event, which gives {method, url, status, code, direction,
-- container, container_id, pid, process, answered_at, latency, size}. With no response there is no code, and
-- `answered_at` is when the wait ended. The size is the body's, but includes the head if the capture cut that short.
function http_exchanges.request()
    chisel.set_filter("req.proto=http")
    -- As a number, req.start would be rounded.
    local read = fields.request({
        method = "req.method", url = "req.url", status = "req.status", side = "req.side", start = "evt.arg.start",
        wait = "req.wait", duration = "req.duration", length = "req.content_length", bytes = "req.reply_bytes",
        process = "proc.name", pid = "proc.pid",
    })
    return function()
        local wait, status = read.wait(), read.status()
        local exchange = {
            method = read.method() or "<NA>",
            url = read.url() or "",
            status = status,
            code = tonumber(status),
            direction = read.side() == "server" and "<" or ">",
            process = read.process(),
            pid = read.pid(),
            answered_at = wait and clock.of(read.start()) + wait or clock.now(),
            latency = read.duration(),
            size = read.length() or read.bytes(),
        }
        exchange.container_id, exchange.container = output.container()
        return exchange
    end
end

return http_exchanges
