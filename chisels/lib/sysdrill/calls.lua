-- Groups of calls and descriptors, as lists and as filter text.
local calls = {}

calls.POLLS = {"poll", "ppoll", "select", "pselect6", "epoll_wait", "epoll_pwait", "epoll_pwait2"}
calls.SLEEPS = {"nanosleep", "clock_nanosleep", "restart_syscall"}
calls.CHILD_WAITS = {"wait4", "waitid", "waitpid"}
calls.SIGNAL_WAITS = {"pause", "rt_sigsuspend", "rt_sigtimedwait"}
calls.COMPLETION_WAITS = {"io_getevents", "io_pgetevents"}
calls.ACCEPTS = {"accept", "accept4"}
calls.OPENS = {"open", "openat", "openat2", "creat", "open_by_handle_at"}
calls.FORKS = {"clone", "clone3", "fork", "vfork"}
calls.EXECS = {"execve", "execveat"}

-- Filter text for the calls in any of the lists.
function calls.named(...)
    local lists = {}
    for i, list in ipairs({...}) do
        lists[i] = table.concat(list, ", ")
    end
    return "evt.type in (" .. table.concat(lists, ", ") .. ")"
end

function calls.set(list)
    local set = {}
    for _, name in ipairs(list) do
        set[name] = true
    end
    return set
end

calls.ANY = "syscall.type exists"
calls.EXIT = "evt.dir=< and " .. calls.ANY
calls.IO = "evt.is_io=true and evt.dir=<"
calls.ON_FILE = "fd.type=file"
calls.ON_NETWORK = "fd.type in (ipv4, ipv6)"
calls.FILE_IO = calls.IO .. " and " .. calls.ON_FILE
calls.NETWORK_IO = calls.IO .. " and " .. calls.ON_NETWORK
-- Every call that spends time on a file, a socket or any descriptor. An exec spends it on the process, and an accept
-- only waits for a socket to be made. The part of FILE_CALLS in brackets is what the kernel can test.
calls.FILE_CALLS = "evt.dir=< and (fd.type in (file, directory) or fs.path.name exists or fs.path.target exists) " ..
    "and fs.file exists and not " .. calls.named(calls.EXECS)
calls.DESCRIPTOR_CALLS = "evt.dir=< and (evt.is_io=true or fd.type exists) and not " .. calls.named(calls.ACCEPTS)
calls.NETWORK_CALLS = calls.DESCRIPTOR_CALLS .. " and " .. calls.ON_NETWORK
calls.FAILED = "evt.dir=< and evt.failed=true"
calls.IN_CONTAINER = "container.id!=host"

-- Calls in which a thread with nothing to do spends its time.
local WAITING = calls.named(calls.POLLS, calls.SLEEPS, calls.CHILD_WAITS, calls.SIGNAL_WAITS, calls.COMPLETION_WAITS,
    calls.ACCEPTS, {"futex"})

calls.WITH_WAITS_ARGUMENT = {
    name = "with_waits",
    description = "The word with_waits also counts the calls that idle threads wait in: poll, select, epoll, " ..
        "sleeps, futex, accept, and waits for children and signals.",
    argtype = "string",
    optional = true,
    choices = {"with_waits"},
}

function calls.working(with_waits)
    return with_waits and calls.ANY or calls.ANY .. " and not " .. WAITING
end

return calls
