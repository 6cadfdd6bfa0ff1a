-- HTTP requests with their responses, through the interface of sysdig's module of this name.
local bounded = require "sysdrill.bounded"
local calls = require "sysdrill.calls"
local fields = require "sysdrill.fields"

local METHODS = calls.set({
    "GET", "HEAD", "POST", "PUT", "DELETE", "CONNECT", "OPTIONS", "TRACE", "PATCH",
    "PROPFIND", "PROPPATCH", "MKCOL", "COPY", "MOVE", "LOCK", "UNLOCK", "PURGE",
})

local ANSWERED = "req.proto=http and req.wait exists"

local read
-- By connection, the module's public fields as they were at the start of the latest response.
local replies = bounded.map({what = "connections with a response", loss = "some requests are left out",
    owner = "descriptor", owner_of = function(reply) return reply.descriptor end})

-- sysdig's rendering of a buffer has two dots where the wire has CR LF, and chisels pass either form.
local function head_of(text)
    local _, last = text:find("\r?\n\r?\n")
    text = text:sub(1, last)
    return text:find("\n", 1, true) and text or text:gsub("%.%.(%u[%w-]*:)", "\r\n%1"):gsub("%.%.%.%.", "\r\n\r\n")
end

-- Its value, and whether all of that is there.
local function header(text, lower_case_pattern)
    local head = head_of(text)
    local _, _, first, after = head:lower():find("\n" .. lower_case_pattern .. ":[ \t]*()[^\r\n]*()")
    return first and head:sub(first, after - 1), after and after <= #head
end

function parse_request(text)
    local method, target = text:match("^(%u+) ([^ \r\n]+)")
    if not METHODS[method] then
        return nil
    end
    local host = target:sub(1, 1) == "/" and header(text, "host")
    return {method = method, url = sysdrill.printable((host or "") .. target)}
end

function parse_response(text)
    local code = text:match("^HTTP/%d%.?%d? (%d%d%d)")
    if not code then
        return nil
    end
    local length, is_whole = header(text, "content%-length")
    return {code = tonumber(code), length = is_whole and tonumber(length:match("^%d+") or "") or 0}
end

function http_init()
    -- Chisels replace this filter with their own on I/O, and know nothing of the requests that must pass too.
    local set_filter = chisel.set_filter
    function chisel.set_filter(text) -- luacheck: ignore 122
        set_filter(("(%s) or (%s)"):format(text == "" and "evt.count=1" or text, ANSWERED))
    end
    chisel.set_filter("evt.is_io=true and evt.buflen>0 and fd.sockfamily in (ip, unix)")
    read = fields.request({data = "evt.rawarg.data", name = "fd.name", method = "req.method", url = "req.url",
        status = "req.status", side = "req.side", start = "req.start", wait = "req.wait",
        length = "req.content_length"})

    buffer_field = chisel.request_field("evt.buffer")
    fd_field = chisel.request_field("fd.num")
    pid_field = chisel.request_field("proc.pid")
    rawtime_field = chisel.request_field("evt.rawtime")
    datetime_field = chisel.request_field("evt.datetime")
    dir_field = chisel.request_field("evt.io_dir")
    container_field = chisel.request_field("container.name")
end

local function connection_of(event)
    return tostring(event.field(pid_field)) .. " " .. tostring(read.name())
end

local function note_reply(event)
    local data = read.data()
    if type(data) ~= "string" or data:sub(1, 5) ~= "HTTP/" then
        return
    end
    local reply = {descriptor = sysdrill.descriptor_id() or 0}
    for _, field in ipairs({buffer_field, fd_field, rawtime_field, datetime_field, dir_field}) do
        reply[field] = event.field(field)
    end
    replies:put(connection_of(event), reply)
end

function run_http_parser(event, on_exchange)
    local code, start = tonumber(read.status() or ""), read.start()
    if not (code and start and read.wait()) then
        return note_reply(event)
    end
    local reply, field_of = replies.items[connection_of(event)], event.field
    if not reply then
        return
    end
    function event.field(field)
        return reply[field] or field_of(field)
    end
    on_exchange({
        request = {method = read.method(), url = sysdrill.printable(read.url() or ""), ts = start},
        response = {code = code, length = read.length() or 0, ts = start + read.wait()},
        dir = read.side() == "server" and "<" or ">",
        container = event.field(container_field) or "<NA>",
    })
    event.field = field_of
end
