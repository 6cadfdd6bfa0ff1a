local arguments = require "sysdrill.arguments"
local counter = require "sysdrill.counter"
local output = require "sysdrill.output"
local ranking = require "sysdrill.ranking"
local top = require "sysdrill.top"

short_description = "Distinct descriptors for each value of a field"
description = "Counts the different descriptors that are used, by number and name, for each value of a field. " ..
    "With the filter evt.type=accept and the field fd.cip, that is the connections from each client."
category = "I/O"

local given = arguments.declare({top.KEY_ARGUMENT})

local view = {key_fld = {}, value_fld = "fd.count", value_desc = "Descriptors"}
local counts

function on_init()
    output.start()
    if counts then
        return true
    end
    for i, key in ipairs(top.chosen_keys(given.key)) do
        view.key_fld[i] = key[1]
    end
    view.key_desc = view.key_fld
    counts = counter.new({keys = view.key_fld, distinct = {"fd.num", "fd.name"}, filter = 'fd.num>=0 and fd.name!=""'})
    return true
end

function on_capture_end(seconds, nanoseconds)
    if output.json then
        ranking.print_json(counts:rows(), view, seconds, nanoseconds)
        return
    end
    for _, row in ipairs(counts:rows()) do
        print(string.format("%s\t%d", table.concat(row, "\t"), row.value))
    end
end
