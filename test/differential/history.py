"""What sysdig's own output has shown so far in a capture: the evidence against some of its later values."""

import re


def parameter(arguments, name):
    """The text of one parameter among those of a line, or None."""
    found = re.search(rf"(?:^| ){name}=(\S*)", arguments)
    return found and found[1]


def number(text):
    """3 of 3(<f>/etc/hosts)."""
    return text and text.partition("(")[0]


class History:
    def __init__(self):
        self.accepted = set()  # these two hold (pid, name of the connection)
        self.connected = set()
        self.pending = set()
        self.paired = set()
        self.tuples = {}
        self.opened_devices = set()
        self.births = {}
        self.executed = set()
        self.working_directories = set()
        self.sessions_made = set()
        self.groups_made = set()
        self.has_exe_flags = False

    def note(self, theirs):
        note = getattr(self, "note_" + theirs["evt.type"], None)
        if note:
            note(theirs, theirs["proc.pid"], theirs["evt.args"])

    def last_tuple(self, theirs):
        return self.tuples.get((theirs["proc.pid"], theirs["fd.num"]))

    def birth_parameter(self, theirs, name):
        return number(parameter(self.births.get(theirs["thread.tid"], ""), name))

    def note_accept(self, theirs, pid, arguments):
        self.accepted.add((pid, theirs["fd.name"]))

    def note_connect(self, theirs, pid, arguments):
        self.connected.add((pid, theirs["fd.name"]))
        if theirs["evt.res"] == "EINPROGRESS":
            self.pending.add(theirs["fd.name"])
        if theirs["evt.res"] == "SUCCESS":
            self.tuples[pid, theirs["fd.num"]] = parameter(arguments, "tuple")

    def note_sendto(self, theirs, pid, arguments):
        self.connected.add((pid, theirs["fd.name"]))

    def note_socketpair(self, theirs, pid, arguments):
        self.paired.update(number(parameter(arguments, end)) for end in ("fd1", "fd2"))

    def note_open(self, theirs, pid, arguments):
        self.opened_devices.add((theirs["fd.name"], parameter(arguments, "dev")))

    note_openat = note_open

    def note_clone(self, theirs, pid, arguments):
        self.working_directories.add(parameter(arguments, "cwd"))
        if parameter(arguments, "res") == "0":
            self.births[theirs["thread.tid"]] = arguments
            if theirs["proc.ppid"] in self.executed:
                self.executed.add(pid)

    note_clone3 = note_fork = note_vfork = note_clone

    def note_execve(self, theirs, pid, arguments):
        self.working_directories.add(parameter(arguments, "cwd"))
        self.executed.add(pid)
        self.has_exe_flags |= parameter(arguments, "flags") is not None

    def note_setsid(self, theirs, pid, arguments):
        self.sessions_made.add(pid)
        self.groups_made.add(number(parameter(arguments, "res")))

    def note_setpgid(self, theirs, pid, arguments):
        group = number(parameter(arguments, "pgid"))
        self.groups_made.add(pid if group == "0" else group)
