-- Colours and cursor movement, with the interface of sysdig's module of this name.
local terminal = {}

local CODES = {reset = 0, clear = 0, bright = 1, dim = 2, underscore = 4, blink = 5, reverse = 7, hidden = 8}
for i, color in ipairs({"black", "red", "green", "yellow", "blue", "magenta", "cyan", "white"}) do
    CODES[color] = 29 + i
    CODES["on" .. color] = 39 + i
end

function terminal.enable_color(enabled)
    for name, code in pairs(CODES) do
        terminal[name] = enabled == true and string.format("\27[%dm", code) or ""
    end
end

local SEQUENCES = {
    clearscreen = "2J",
    moveto = "%d;%dH",
    moveup = "%dF",
    clearline = "2K",
    hidecursor = "?25l",
    showcursor = "?25h",
    setfgcol = "38;5;%dm",
    setbgcol = "48;5;%dm",
}
for name, sequence in pairs(SEQUENCES) do
    terminal[name] = function(...)
        sysdrill.write("\27[" .. string.format(sequence, ...))
    end
end

return terminal
