-- Saves what threads did around chosen events, in a second pass over the capture.
local clock = require "sysdrill.clock"
local output = require "sysdrill.output"
local units = require "sysdrill.units"

local Excerpt = {}
Excerpt.__index = Excerpt

local excerpt = {}

local SPAN_LIMIT = 1000

function excerpt.file_argument(is_optional)
    return {
        name = "dump_file_name",
        description = "Save to this capture file what the same thread did around each event shown. Needs -r.",
        argtype = "string",
        optional = is_optional,
    }
end

excerpt.RANGE_ARGUMENT = {
    name = "dump_range_ms",
    description = "How much to save before and after each event; 1000 by default.",
    argtype = "int",
    optional = true,
    least = 0,
    default = 1000,
}

-- Call it from on_init. Returns nil if no file is among the `given` arguments.
function excerpt.new(given)
    local path = given.dump_file_name
    if not path then
        return nil
    elseif path:find("[=<>]") then
        output.refuse("'%s' looks like a mistyped filter; dump_file_name may not hold =, < or >", path)
    elseif sysdig.is_live() then
        output.refuse("saving needs a second pass, so it works only on a file; record one with -w first")
    end
    local range = math.floor(given.dump_range_ms * units.MILLISECOND)
    return setmetatable({path = path, range = range, spans = {}, latest = {}, sources = {}, left_out = 0}, Excerpt)
end

-- Call it from on_capture_start.
function Excerpt:note_source()
    local source = sysdig.get_evtsource_name()
    if source == "-" or source == "/dev/stdin" then
        output.refuse("saving needs a second pass, so it cannot read a pipe; save the capture to a file first")
    end
    self.sources[#self.sources + 1] = source
end

function Excerpt:add_current_event(tid)
    if not tid then
        return
    end
    local time, latest = clock.now(), self.latest[tid]
    if latest and time >= latest.first and time - self.range <= latest.last then
        latest.last = math.max(latest.last, time + self.range)
    elseif #self.spans == SPAN_LIMIT then
        self.left_out = self.left_out + 1
    else
        self.latest[tid] = {tid = tid, first = time - self.range, last = time + self.range}
        self.spans[#self.spans + 1] = self.latest[tid]
    end
end

-- Call it from on_capture_end.
function Excerpt:save()
    if #self.spans == 0 then
        sysdrill.warn(string.format("no event matched, so %s is not written", self.path))
        return
    elseif self.left_out > 0 then
        sysdrill.warn(string.format("at most %d stretches of time are saved, which leaves out %d events; " ..
            "narrow the filter", SPAN_LIMIT, self.left_out))
    end
    local terms, words = {}, {"-w", self.path}
    for i, span in ipairs(self.spans) do
        terms[i] = string.format("(thread.tid=%d and evt.rawtime>=%s and evt.rawtime<=%s)", span.tid,
            clock.epoch_digits(span.first), clock.epoch_digits(span.last))
    end
    for _, source in ipairs(self.sources) do
        words[#words + 1] = "-r"
        words[#words + 1] = source
    end
    words[#words + 1] = table.concat(terms, " or ")
    sysdig.run_app(words)
end

return excerpt
