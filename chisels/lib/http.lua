-- Pairs HTTP requests with the start of their responses, with the interface of sysdig's module of this name.
local bounded = require "sysdrill.bounded"
local http_message = require "sysdrill.http_message"

local data_field, is_read_field
local awaiting_response = bounded.map({what = "requests under way", loss = "the oldest are left out",
    owner = "descriptor", owner_of = function(waiting)
        return waiting.socket
    end})

function parse_request(text)
    local request = http_message.request(text)
    return request and {method = request.method, url = sysdrill.printable(request.url)}
end

function parse_response(text)
    local response = http_message.response(text)
    return response and {code = response.code, length = response.length or 0}
end

function http_init()
    chisel.set_filter("evt.is_io=true and evt.buflen>0 and fd.sockfamily in (ip, unix)")
    sysdig.set_snaplen(http_message.SNAP_LENGTH)
    data_field = chisel.request_field("evt.rawarg.data")
    is_read_field = chisel.request_field("evt.is_io_read")

    buffer_field = chisel.request_field("evt.buffer")
    fd_field = chisel.request_field("fd.num")
    pid_field = chisel.request_field("proc.pid")
    rawtime_field = chisel.request_field("evt.rawtime")
    datetime_field = chisel.request_field("evt.datetime")
    dir_field = chisel.request_field("evt.io_dir")
    container_field = chisel.request_field("container.name")
end

function run_http_parser(event, on_exchange)
    local data = event.field(data_field)
    if type(data) ~= "string" then
        return
    end
    local key = tostring(event.field(pid_field)) .. " " .. tostring(event.field(fd_field))
    local request = parse_request(data)
    if request then
        request.ts = event.field(rawtime_field)
        local exchange = {request = request, dir = event.field(is_read_field) and "<" or ">"}
        awaiting_response:put(key, {exchange = exchange, socket = sysdrill.descriptor_id()})
        return
    end
    local response = awaiting_response.items[key] and parse_response(data)
    if response then
        local exchange = awaiting_response:remove(key).exchange
        response.ts = event.field(rawtime_field)
        exchange.response = response
        exchange.container = event.field(container_field) or "<NA>"
        on_exchange(exchange)
    end
end
