-- Flame graphs. A path is an array of printable names from the root, with a `value`.
local flame = {CALL_MARK = "()", KERNEL_MARK = "_[k]"}

local WIDTH, MARGIN, TOP, ROW_HEIGHT, LETTER_WIDTH = 1200, 10, 48, 17, 7.3
local THINNEST = 0.1 -- in pixels

function flame.folded(paths)
    local lines = {}
    for i, path in ipairs(paths) do
        lines[i] = string.format("%s %.0f\n", table.concat(path, ";"), path.value)
    end
    table.sort(lines)
    return table.concat(lines)
end

local function tree_of(paths)
    local root = {name = "all", value = 0, children = {}}
    for _, path in ipairs(paths) do
        local node = root
        root.value = root.value + path.value
        for _, name in ipairs(path) do
            node.children[name] = node.children[name] or {name = name, value = 0, children = {}}
            node = node.children[name]
            node.value = node.value + path.value
        end
    end
    return root
end

-- Lists the nodes that are wide enough to see, each with its depth and the value to its left.
local function lay_out(node, start, depth, least, boxes)
    node.start, node.depth = start, depth
    boxes[#boxes + 1], boxes.depth = node, math.max(boxes.depth, depth)
    local names = {}
    for name in pairs(node.children) do
        names[#names + 1] = name
    end
    table.sort(names)
    for _, name in ipairs(names) do
        local child = node.children[name]
        if child.value >= least then
            lay_out(child, start, depth + 1, least, boxes)
        end
        start = start + child.value
    end
    return boxes
end

local ENTITIES = {["&"] = "&amp;", ["<"] = "&lt;", [">"] = "&gt;"}

-- U+FFFE and U+FFFF are good UTF-8, but XML refuses them.
local function escaped(text)
    return (text:gsub("[&<>]", ENTITIES):gsub("\239\191[\190\191]", "."))
end

-- The name to show, and a colour that is the same in every graph.
local function appearance(name)
    local hash = 0
    for i = 1, #name do
        hash = (hash * 31 + name:byte(i)) % 1009
    end
    local hue, saturation = 15 + hash % 35, 85
    if name:sub(-#flame.KERNEL_MARK) == flame.KERNEL_MARK then
        name, hue, saturation = name:sub(1, -#flame.KERNEL_MARK - 1), 195 + hash % 25, 65
    elseif name:sub(-#flame.CALL_MARK) == flame.CALL_MARK then
        hue, saturation = 130, 45
    elseif name:find("^%[.*%]$") then
        saturation = 0
    end
    return name, string.format("hsl(%d,%d%%,%d%%)", hue, saturation, 66 + hash % 11)
end

-- The script cuts labels in the same way when it zooms.
local function label(name, width)
    local room = math.floor((width - 6) / LETTER_WIDTH)
    if #name <= room then
        return name
    end
    return room < 3 and "" or name:sub(1, room - 2):gsub("[\192-\255][\128-\191]*$", "") .. ".."
end

local HEAD = [[
<?xml version="1.0" encoding="UTF-8"?>
<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="monospace" font-size="12">
<style>g { cursor: pointer } g:hover rect { stroke: black } g text { pointer-events: none }</style>
<rect width="100%%" height="100%%" fill="white"/>
<text x="%d" y="20" font-size="16">%s</text>
<text x="%d" y="38" fill="#555">Callers are below, calls green and the kernel blue.
Click a frame to zoom, and "all" to go back.</text>
]]
local BOX = '<g data-start="%.9f" data-share="%.9f" data-depth="%d"><title>%s\n%s, %.2f%%</title>' ..
    '<rect x="%.2f" y="%d" width="%.2f" height="%d" fill="%s"/><text x="%.2f" y="%d">%s</text></g>\n'
local TAIL = [=[
<script><![CDATA[
const margin = %d, span = %d, letter = %.1f, boxes = document.querySelectorAll("g");
function zoom(chosen) {
    const start = +chosen.start, share = +chosen.share;
    for (const box of boxes) {
        const from = Math.max((box.dataset.start - start) / share, 0);
        const to = Math.min((+box.dataset.start + +box.dataset.share - start) / share, 1);
        const [title, rect, text] = box.children, name = [...title.textContent.split("\n")[0]];
        const width = Math.max(to - from, 0) * span, room = Math.floor((width - 6) / letter);
        box.style.display = width < 0.05 ? "none" : "";
        box.style.opacity = +box.dataset.depth < +chosen.depth ? 0.6 : 1;
        rect.setAttribute("x", margin + from * span);
        rect.setAttribute("width", width);
        text.setAttribute("x", margin + from * span + 3);
        const cut = room < 3 ? "" : name.slice(0, room - 2).join("") + "..";
        text.textContent = name.length <= room ? name.join("") : cut;
    }
}
for (const box of boxes)
    box.addEventListener("click", () => zoom(box.dataset));
]]></script>
</svg>
]=]

-- A file that needs no other. `format` gives the text of a value.
function flame.svg(paths, heading, format)
    local root, span = tree_of(paths), WIDTH - 2 * MARGIN
    local boxes = root.value > 0 and lay_out(root, 0, 0, root.value * THINNEST / span, {depth = 0}) or {depth = 0}
    local height = TOP + (boxes.depth + 1) * ROW_HEIGHT + MARGIN
    local parts = {HEAD:format(WIDTH, height, MARGIN, escaped(heading .. ": " .. format(root.value)), MARGIN)}
    for _, box in ipairs(boxes) do
        local start, share = box.start / root.value, box.value / root.value
        local x, y = MARGIN + start * span, TOP + (boxes.depth - box.depth) * ROW_HEIGHT
        local name, color = appearance(box.name)
        parts[#parts + 1] = BOX:format(start, share, box.depth, escaped(name), format(box.value), 100 * share, x, y,
            share * span, ROW_HEIGHT - 1, color, x + 3, y + 12, escaped(label(name, share * span)))
    end
    parts[#parts + 1] = TAIL:format(MARGIN, span, LETTER_WIDTH)
    return table.concat(parts)
end

return flame
