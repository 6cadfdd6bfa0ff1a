local columns = require "sysdrill.columns"
local snapshot = require "sysdrill.snapshot"

short_description = "The open descriptors, like lsof"
description = "Lists the open descriptors of each process, as they are at the first event that passes the " ..
    "command line's filter."
category = "System State"

local given = snapshot.declare_filter("Which descriptors to list, such as 'fd.name contains /var/log'.")

snapshot.define(given, function(filter)
    local report = columns.new({
        {key = "proc.name", title = "COMMAND", width = 19},
        {key = "proc.pid", title = "PID", width = 7},
        {key = "thread.tid", title = "TID", width = 7},
        {key = "user.name", title = "USER", width = 7},
        columns.CONTAINER_NAME,
        {key = "fd.num", title = "FD", width = 7},
        {key = "fd.type", title = "TYPE", width = 11},
        {key = "fd.name", title = "NAME"},
    })
    report:heading()
    snapshot.each_descriptor(filter, function(thread, number, descriptor)
        local record = snapshot.record_of(thread)
        record["user.name"], record["fd.num"] = thread.username, number
        record["fd.type"], record["fd.name"] = descriptor.type, descriptor.name
        report:row(record)
    end)
end)
