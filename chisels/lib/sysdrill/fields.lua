-- Requests several fields at once.
local fields = {}

-- Takes field names by key, and returns functions by the same keys that read them from the current event.
function fields.request(names)
    local readers = {}
    local read = evt.field
    for key, name in pairs(names) do
        local handle = chisel.request_field(name)
        readers[key] = function()
            return read(handle)
        end
    end
    return readers
end

local NO_UID = 2 ^ 32 - 1

-- Returns a function that gives the current event's user by name, or else by number.
function fields.request_user()
    local read = fields.request({name = "user.name", uid = "user.uid"})
    return function()
        local uid = read.uid() or NO_UID
        return read.name() or uid == 0 and "root" or uid ~= NO_UID and tostring(uid) or "<NA>"
    end
end

local ANCESTOR_LIMIT = 32

-- Returns a function that gives the current event's ancestors, parent first, each as {name, pid}.
function fields.request_ancestors()
    local names, pids = {}, {}
    for generation = 1, ANCESTOR_LIMIT do
        names[generation] = chisel.request_field(string.format("proc.aname[%d]", generation))
        pids[generation] = chisel.request_field(string.format("proc.apid[%d]", generation))
    end
    return function()
        local ancestors = {}
        for generation = 1, ANCESTOR_LIMIT do
            local pid = evt.field(pids[generation])
            if not pid or pid <= 0 then
                break
            end
            ancestors[generation] = {name = evt.field(names[generation]) or "<NA>", pid = pid}
        end
        return ancestors
    end
end

return fields
