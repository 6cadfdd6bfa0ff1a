local arguments = require "sysdrill.arguments"
local output = require "sysdrill.output"
local top = require "sysdrill.top"

short_description = "A top table of any fields"
description = "Adds up the positive values of a field for each combination of key fields. Other chisels start " ..
    "it with chisel.exec."
category = "Filter"
hidden = true

local given = arguments.declare({
    {name = "keys", description = "The key fields, joined by commas.", argtype = "string"},
    {name = "keydescs", description = "Their titles, joined by commas.", argtype = "string"},
    {name = "value", description = "The field to add up.", argtype = "string"},
    {name = "valuedesc", description = "Its title.", argtype = "string"},
    {name = "filter", description = "Which events count; '' for all.", argtype = "string"},
    {name = "top_number", description = "How many rows to show; 0 for all.", argtype = "int", least = 0},
    {name = "value_units", description = "none, bytes, time or timepct.", argtype = "string"},
})

top.define(function()
    local names, titles = top.split_at_commas(given.keys), top.split_at_commas(given.keydescs)
    if #names ~= #titles then
        output.refuse("there are %d keys but %d titles for them", #names, #titles)
    end
    local keys = {}
    for i, name in ipairs(names) do
        keys[i] = {name, titles[i]}
    end
    return {
        keys = keys,
        value = {sum = given.value, title = given.valuedesc, units = given.value_units},
        filter = given.filter ~= "" and given.filter or nil,
        limit = given.top_number,
    }
end)
