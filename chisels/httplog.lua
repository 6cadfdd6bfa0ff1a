local clock = require "sysdrill.clock"
local http_exchanges = require "sysdrill.http_exchanges"
local output = require "sysdrill.output"
local units = require "sysdrill.units"

short_description = "A line for each HTTP request"
description = "Prints each plain HTTP/1 exchange that a process serves (<) or makes (>), with its status, the " ..
    "time to the last byte of the response, and the size of that."
category = "Application"
args = {}

local current_exchange

local function print_exchange(exchange)
    if output.json then
        output.print_json({
            ["evt.time"] = clock.json(exchange.answered_at),
            ["container.id"] = exchange.container_id,
            ["container.name"] = exchange.container,
            ["proc.name"] = exchange.process,
            ["proc.pid"] = exchange.pid,
            direction = exchange.direction,
            method = exchange.method,
            url = exchange.url,
            response_code = exchange.code,
            status = not exchange.code and exchange.status or nil,
            latency = exchange.latency,
            size = exchange.size,
        })
        return
    end
    local time = clock.text(exchange.answered_at, clock.DATE_AND_TIME, 9)
    print(string.format("%s %s%s method=%s url=%s response_code=%s latency=%s size=%s",
        time, exchange.container and exchange.container .. " " or "",
        exchange.direction, exchange.method, sysdrill.printable(exchange.url), exchange.status,
        exchange.latency and math.floor(exchange.latency / units.MILLISECOND) .. "ms" or "unknown",
        exchange.size and string.format("%dB", exchange.size) or "unknown"))
end

function on_init()
    output.start()
    current_exchange = http_exchanges.request()
    return true
end

function on_event()
    print_exchange(current_exchange())
end
