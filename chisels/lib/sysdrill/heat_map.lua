-- A whole chisel that draws a row of cells for each period, shaded by how many calls fall in each.
local arguments = require "sysdrill.arguments"
local clock = require "sysdrill.clock"
local output = require "sysdrill.output"
local units = require "sysdrill.units"

local heat_map = {}

local DEFAULT_WIDTH, NARROWEST = 80, 30
local TIME_WIDTH, CONTAINER_WIDTH = #"00:00:00 ", 13
-- Each step is four times as many calls: green, yellow, red in the 256-colour palette, or ever denser characters.
local COLORS = {22, 28, 40, 154, 226, 214, 202, 196}
local SHADES = {".", ":", "-", "=", "+", "*", "#", "@"}

local function cell(count)
    if not count then
        return " "
    end
    local step = math.min(math.floor(math.log(count + 0.5) / math.log(4)) + 1, #SHADES)
    return output.color and string.format("\27[48;5;%dm \27[0m", COLORS[step]) or SHADES[step]
end

local Map = {}
Map.__index = Map

function Map:add(position)
    local _, container = output.container()
    local counts = self.rows[container or ""] or {}
    self.rows[container or ""] = counts
    local column = math.max(math.min(math.floor(position * self.width) + 1, self.width), 1)
    counts[column] = (counts[column] or 0) + 1
end

function Map:print_row(time, container, counts)
    local cells = {}
    for column = 1, self.width do
        cells[column] = output.json and (counts[column] or 0) or cell(counts[column])
    end
    if output.json then
        local name = container ~= "" and container or nil
        output.print_json({["evt.time"] = clock.json(time), ["container.name"] = name, counts = cells})
        return
    end
    local label = output.containers and sysdrill.printable(string.format("%-12.12s ", container)) or ""
    print(clock.text(time, clock.TIME) .. " " .. label .. table.concat(cells))
end

function Map:print_scale()
    local scale = ""
    for _, mark in ipairs(self.marks) do
        local column, text = math.floor(mark.position * self.width), "|" .. units.duration(mark.ns):gsub("%.00", "")
        if column >= #scale and column + #text <= self.width then
            scale = scale .. string.rep(" ", column - #scale) .. text
        end
    end
    print(string.rep(" ", self.margin) .. scale)
end

-- On a terminal the scale stays under the newest row; elsewhere it comes once, first.
function Map:print_period(time)
    local follows = sysdig.is_tty()
    if not output.json and follows and self.has_scale then
        sysdrill.write("\27[1F\27[2K")
    elseif not output.json and not follows and not self.has_scale then
        self:print_scale()
    end
    local containers = {}
    for container in pairs(self.rows) do
        containers[#containers + 1] = container
    end
    table.sort(containers)
    for _, container in ipairs(#containers > 0 and containers or {""}) do
        self:print_row(time, container, self.rows[container] or {})
    end
    if not output.json and follows then
        self:print_scale()
    end
    self.rows, self.has_scale, self.period_start = {}, true, time + self.period
end

local function new_map(period, marks)
    local margin = TIME_WIDTH + (output.containers and CONTAINER_WIDTH or 0)
    local columns = sysdig.get_terminal_info().width
    if output.json then
        columns = DEFAULT_WIDTH + margin + 1
    elseif columns <= 0 then
        columns = DEFAULT_WIDTH
    end
    local width = math.max(columns - margin - 1, NARROWEST - TIME_WIDTH)
    return setmetatable({rows = {}, period = period, marks = marks, margin = margin, width = width}, Map)
end

-- `prepare` is called from on_init with the period. It returns the marks of the scale, each {position, ns}, and a
-- function that gives the current event's position from the start of the period. Positions run from 0 to 1.
function heat_map.define(default_period_ms, prepare)
    local given = arguments.declare({
        {
            name = "refresh_time",
            description = string.format("The milliseconds that a row covers; %d by default.", default_period_ms),
            argtype = "int",
            optional = true,
            least = 1,
            default = default_period_ms,
        },
    })
    local map, position_of

    function _G.on_init()
        output.start()
        local period = math.floor(given.refresh_time * units.MILLISECOND)
        local marks
        marks, position_of = prepare(period)
        map = new_map(period, marks)
        chisel.set_precise_interval_ns(period)
        return true
    end

    function _G.on_event()
        map.period_start = map.period_start or clock.capture_start()
        map:add(position_of(map.period_start))
    end

    function _G.on_interval(seconds, nanoseconds)
        map:print_period(clock.at(seconds, nanoseconds))
        return true
    end

    function _G.on_capture_end()
        if next(map.rows) then
            map:print_period(map.period_start)
        end
    end
end

return heat_map
