"""Pairs each event that sysdig shows with ours, with what both say about it."""

import csv
import re
from contextlib import closing

from harness import ROOT, SYSDRILL, HostTest
from history import History, parameter
from peer import peer_program, table

ABSENT = "<NA>"

# These identify an event, and tell the known differences what they need to know.
CONTEXT = ["evt.rawtime", "evt.dir", "evt.type", "evt.num", "thread.tid", "proc.pid", "proc.ppid", "proc.sid",
           "container.id", "fd.num", "fd.name", "fd.type", "fd.dev", "evt.res", "evt.args", "evt.latency",
           "evt.category", "proc.name"]

WITH_ARGUMENTS = ["proc.args", "proc.env", "proc.apid[0]", "proc.apid[2]", "proc.aname[1]", "proc.aname[3]",
                  "thread.cgroup.cpu", "thread.cgroup.blkio", "evt.abspath", "evt.abspath.src", "evt.abspath.dst",
                  "evt.arg[0]", "evt.arg[1]", "evt.arg[4]", "evt.arg.fd", "evt.arg.res", "evt.arg.flags",
                  "evt.arg.mode", "evt.arg.name", "evt.arg.path", "evt.arg.data", "evt.arg.size", "evt.arg.tuple",
                  "evt.rawarg.res", "evt.rawarg.size", "evt.rawarg.name", "container.mount[0]",
                  "container.mount.source[/data]", "container.mount.dest[/home/*]", "container.mount.mode[0]",
                  "container.mount.rdwr[0]", "container.mount.propagation[0]"]

# Calls that only we name: sysdig skips these types in a file.
NEWER_TYPES = {"accept4", "dup", "dup2", "dup3", "pipe2"}


# Captures that other tools saved again, leaving events out.
ORIGINALS = {"state-only-tcp.scap": "sysflow-client-server-tcp-client-server.scap",
             "exit-only-tcp.scap": "sysflow-client-server-tcp-client-server.scap",
             "exit-only-httpd.scap": "sysflow-mpm-preforked-cold_start_capture.scap"}


def is_exit_only(capture):
    return capture.name.startswith("exit-only")


def original_of(capture):
    return capture.parent.parent / ORIGINALS[capture.name] if capture.name in ORIGINALS else None


def common_fields():
    """Every field that both can print."""
    listed = set(re.findall(r"(?m)^\| `(.*?)`", (ROOT / "docs/fields.md").read_text()))
    with HostTest.shared("spec/fields.tsv").open() as rows:
        return [row["name"] for row in csv.DictReader(rows, delimiter="\t")
                if row["in_0.29.3"] == "yes" and row["argument"] == "-" and "filters only" not in row["note"]
                and row["name"] in listed] + WITH_ARGUMENTS


class Texts:
    """One program's text of each field, by name."""

    def __init__(self, columns, row):
        self.columns = columns
        self.row = row

    def __getitem__(self, field):
        return self.row[self.columns[field]]


class Event:
    def __init__(self, capture, theirs, ours, history):
        self.capture = capture.name
        self.theirs = theirs
        self.ours = ours
        self.history = history
        self.type = theirs["evt.type"]
        self.is_exit = theirs["evt.dir"] == "<"

    def parameter(self, name):
        """As sysdig prints it for this event, or None."""
        return parameter(self.theirs["evt.args"], name)

    def __str__(self):
        return f"{self.capture} #{self.theirs['evt.num']} {self.theirs['evt.dir']}{self.type}"


def paired_events(capture, fields, *words, limit=None):
    """Both show the same events in the same order, but for the types that sysdig does not know."""
    fields = list(dict.fromkeys(CONTEXT + fields))
    columns = {field: column for column, field in enumerate(fields)}
    history = History()
    for row in table(peer_program(), original_of(capture), CONTEXT) if original_of(capture) else []:
        history.note(Texts(columns, row))
    with closing(table(peer_program(), capture, fields, *words, limit=limit)) as their_rows, \
            closing(table(SYSDRILL, capture, fields, *words)) as our_rows:
        count = 0
        for count, their_row in enumerate(their_rows, 1):
            our_row = next(our_rows, None)
            while our_row and our_row[:3] != their_row[:3] and our_row[2] in NEWER_TYPES:
                our_row = next(our_rows, None)
            assert our_row and our_row[:3] == their_row[:3], f"{capture.name}: we lack {their_row[:4]}"
            theirs = Texts(columns, their_row)
            history.note(theirs)
            yield Event(capture, theirs, Texts(columns, our_row), history)
        assert count, f"{capture.name}: no events"
        assert count == limit or not next(our_rows, None), f"{capture.name}: we show more events"
