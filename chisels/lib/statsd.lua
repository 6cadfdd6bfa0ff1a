-- A statsd client, with the interface of sysdig's module of this name. Each metric is one datagram.
local Client = {}
Client.__index = Client

local function send(client, name, value, kind, rate)
    if rate and rate < 1 and math.random() >= rate then
        return
    end
    -- A traced name must not be able to end the metric and start another.
    local full_name = ((client.namespace and client.namespace .. "." or "") .. name):gsub("[%c:|@]", "_")
    sysdig.udp_setpeername(client.host, client.port)
    sysdig.udp_send(string.format("%s:%s|%s%s", full_name, value, kind, rate and rate < 1 and "|@" .. rate or ""))
end

for method, kind in pairs({gauge = "g", counter = "c", timer = "ms", histogram = "h", meter = "m"}) do
    Client[method] = function(self, name, value, rate)
        send(self, name, value, kind, rate)
    end
end

function Client:increment(name, amount, rate)
    self:counter(name, amount or 1, rate)
end

function Client:decrement(name, amount, rate)
    self:counter(name, -(amount or 1), rate)
end

return function(options)
    options = options or {}
    return setmetatable({host = options.host or "127.0.0.1", port = options.port or 8125,
        namespace = options.namespace}, Client)
end
