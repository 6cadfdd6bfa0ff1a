-- The first bytes of an HTTP/1 message, which may stop anywhere.
local calls = require "sysdrill.calls"

local http_message = {SNAP_LENGTH = 1024}

local METHODS = calls.set({
    "GET", "HEAD", "POST", "PUT", "DELETE", "CONNECT", "OPTIONS", "TRACE", "PATCH",
    "PROPFIND", "PROPPATCH", "MKCOL", "COPY", "MOVE", "LOCK", "UNLOCK", "PURGE",
})

-- sysdig's rendering of a buffer has two dots where the wire has CR LF, and chisels pass either form.
local function with_line_ends(text)
    return text:find("\n", 1, true) and text or text:gsub("%.%.(%u[%w-]*:)", "\r\n%1"):gsub("%.%.%.%.", "\r\n\r\n")
end

-- The header lines, and their size with the empty line after them if that was captured.
local function head_of(text)
    local _, last = text:find("\r?\n\r?\n")
    return with_line_ends(text:sub(1, last)), last
end

local function header(head, lower_case_pattern)
    local _, _, first, after = head:lower():find("\n" .. lower_case_pattern .. ":[ \t]*()[^\r\n]*()")
    return first and head:sub(first, after - 1), after and after <= #head
end

-- {method, url}, the url starting with the host if that was captured; nil if this is no request.
function http_message.request(text)
    local method, target = text:match("^(%u+) ([^ \r\n]+)")
    if not METHODS[method] then
        return nil
    end
    local host = target:sub(1, 1) == "/" and header(head_of(text), "host")
    return {method = method, url = (host or "") .. target}
end

-- {code, length, head_size, is_chunked}, each if it was captured; nil if this is no response.
function http_message.response(text)
    local code = text:match("^HTTP/%d%.?%d? (%d%d%d)")
    if not code then
        return nil
    end
    local head, head_size = head_of(text)
    local length, is_whole = header(head, "content%-length")
    local encoding = header(head, "transfer%-encoding")
    return {
        code = tonumber(code),
        length = is_whole and tonumber(length:match("^%d+") or "") or nil,
        head_size = head_size,
        is_chunked = encoding and encoding:lower():find("chunked", 1, true) ~= nil,
    }
end

return http_message
