"""Seeded random filters pick the same events as in sysdig 0.29.3.

The fields' own values are compared elsewhere. Here an event counts for a filter if both programs show it, with the
same values in the fields that the filter reads.
"""

import ipaddress
import random
import re
from collections import defaultdict

from harness import SYSDRILL, slow
from peer import DifferentialTest, peer_program, table

STRINGS = ["proc.name", "proc.exe", "proc.args", "proc.cmdline", "proc.pname", "proc.cwd", "proc.aname[2]", "fd.name",
           "fd.directory", "fd.filename", "user.name", "container.id", "evt.arg.flags", "evt.arg.name", "evt.arg.data"]
# Not evt.category or evt.buflen: in the peer they depend on which earlier events were looked at.
WORDS = ["evt.type", "evt.dir", "evt.res", "fd.type", "fd.typechar", "fd.l4proto", "evt.io_dir"]
NUMBERS = ["evt.num", "evt.cpu", "evt.rawres", "evt.latency", "evt.reltime", "proc.pid", "proc.ppid",
           "thread.tid", "fd.num", "fd.sport", "fd.cport", "user.uid"]
FLAGS = ["evt.failed", "evt.is_io", "evt.is_io_read", "evt.is_open_read", "fd.is_server", "thread.ismain"]
ADDRESSES = ["fd.cip", "fd.sip"]
ANCESTORS = [f"proc.aname[{depth}]" for depth in range(1, 9)]
FIELDS = list(dict.fromkeys(STRINGS + WORDS + NUMBERS + FLAGS + ADDRESSES + ANCESTORS))

# Fields that cannot be printed, by those that show their values.
SHOWN_BY = {"fd.ip": ADDRESSES, "fd.net": ADDRESSES, "fd.port": ["fd.sport", "fd.cport"],
            "proc.aname": ANCESTORS, "evt.buffer": ["evt.arg.data"]}

ABSENT = "<NA>"
EVENT_LIMIT = 30000


def quoted(text):
    if re.fullmatch(r"[\w/.-]+", text, re.ASCII):
        return text
    return '"' + re.sub(r'[^ !#-&(-\[\]-~]', lambda found: f"\\x{ord(found[0]):02x}", text) + '"'


class Generator:
    """Writes filters in the peer's grammar, around its faults, from values that a capture holds."""

    def __init__(self, seed, rows):
        self.rng = random.Random(seed)
        self.values = {field: sorted({row[i] for row in rows} - {ABSENT}) for i, field in enumerate(FIELDS)}
        self.varied = {field for i, field in enumerate(FIELDS) if len({row[i] for row in rows}) > 1}
        self.read = set()

    def values_of(self, field):
        return [value for shown in SHOWN_BY.get(field, [field]) for value in self.values[shown]]

    def equality(self, field, values, others=()):
        operator = self.rng.choice(["=", "=", " = ", "!=", "in", *others])
        if operator == "in":
            return f"{field} in ({', '.join(quoted(value) for value in self.rng.choices(values, k=3))})"
        return f"{field} exists" if operator == "exists" else field + operator + quoted(self.rng.choice(values))

    def text_test(self, field, value):
        start = self.rng.randrange(len(value))
        part = value[start:start + self.rng.randint(1, 6)]
        tests = [f"contains {quoted(part)}", f"startswith {quoted(value[:start + 1])}",
                 f"endswith {quoted(value[start:])}"]
        if field != "evt.buffer":
            pattern = "".join(self.rng.choice(["?", "*", "[a-m]", "[!/]"]) if self.rng.random() < 0.15 or byte in "[\\"
                              else byte for byte in value[:start + 1])
            tests += [f"icontains {quoted(part.swapcase())}", f"glob {quoted(pattern + '*')}"]
        if value.startswith("/") and field.startswith("fd.") and not re.search(r"[*?[\\]", value):
            tests += [f"pmatch ({quoted(value[:value.rfind('/', 0, start + 1) + 1])}, /nowhere)"] * 2
        return f"{field} {self.rng.choice(tests)}"

    def check_of(self, field, values):
        value = self.rng.choice(values)
        if field == "fd.net":
            return f"fd.net{self.rng.choice(['=', '!='])}" + str(
                ipaddress.ip_network((value, self.rng.randint(1, 32)), strict=False)) if "." in value else None
        if field in STRINGS + ["proc.aname", "evt.buffer"] and value and self.rng.random() < 0.65:
            return self.text_test(field, value)
        if field in NUMBERS or field in ("fd.port", "proc.name", "fd.name"):
            return self.equality(field, values, ["<", "<=", ">", ">="])
        return self.equality(field, values, [] if field in SHOWN_BY else ["exists"])

    def check(self):
        while True:
            field = self.rng.choice(STRINGS + WORDS + NUMBERS + FLAGS + ADDRESSES + list(SHOWN_BY))
            values = self.values_of(field)
            is_telling = self.varied.intersection(SHOWN_BY.get(field, [field])) or self.rng.random() < 0.1
            check = values and is_telling and self.check_of(field, values)
            if check:
                self.read.update([field], SHOWN_BY.get(field, []))
                return check

    def term(self, depth):
        term = f"({self.joined(depth - 1)})" if depth and self.rng.random() < 0.4 else self.check()
        return "not " + term if self.rng.random() < 0.2 else term

    def joined(self, depth):
        joint = self.rng.choice([" and ", " or "])
        return joint.join(self.term(depth) for _ in range(self.rng.choice([1, 1, 2, 2, 3])))

    def filter(self):
        """A filter, and the fields that show what it reads."""
        self.read = set()
        return self.joined(2), self.read


def rows_by_number(program, capture):
    rows = table(program, capture, FIELDS, "-v", limit=EVENT_LIMIT)
    return {row[FIELDS.index("evt.num")]: row for row in rows}


def disputed_events(ours, peers, common):
    """By field, the events that say nothing about filters."""
    disputed = defaultdict(set)
    for number in common:
        row = dict(zip(FIELDS, ours[number]))
        for field, peer_value in zip(FIELDS, peers[number]):
            if row[field] != peer_value:
                disputed[field].add(number)
        # Any known descriptor has <NA> as its protocol, which prints as an absent one does.
        if number in disputed["fd.name"] or number in disputed["fd.type"]:
            disputed["fd.l4proto"].add(number)
        # The peer prints <NA> for the ends of an unconnected socket, yet tests them as zeros.
        if row["fd.type"] in ("ipv4", "ipv6") and ABSENT in (row["fd.cip"], row["fd.sip"]):
            for field in ("fd.ip", "fd.net", "fd.port"):
                disputed[field].add(number)
    return disputed


def self_contradicted(capture, peers, read, numbers):
    """The events for which the peer, asked about them alone, gives other values than it did among all events."""
    fields = [field for field in FIELDS if field in read]
    rows = table(peer_program(), capture, ["evt.num", *fields], "-v", f"evt.num in ({','.join(sorted(numbers)[:5000])})")
    return {number for number, *values in rows if values != [peers[number][FIELDS.index(field)] for field in fields]}


class RandomFilters(DifferentialTest):
    def picked(self, result, text):
        self.assertEqual(result.status, 0, f"{text}: {result.stderr}")
        return set(result.stdout.split())

    def compare(self, capture, count):
        """Returns how many filters matched some of the compared events but not all."""
        ours, peers = rows_by_number(SYSDRILL, capture), rows_by_number(peer_program(), capture)
        common = ours.keys() & peers.keys()
        if not common:
            return 0
        disputed = disputed_events(ours, peers, common)
        agreed = [[ABSENT if number in disputed[field] else value for field, value in zip(FIELDS, ours[number])]
                  for number in common]
        generator, selective = Generator(capture.name, agreed), 0
        last = max(map(int, common))
        for _ in range(count):
            text, read = generator.filter()
            compared = common.difference(*(disputed[field] for field in read))
            words = ["-v", "-p%evt.num", f"evt.num<={last} and ({text})" if len(ours) == EVENT_LIMIT else text]
            by_us = self.picked(self.ours(capture, *words), text) & compared
            by_peer = self.picked(self.peer(capture, *words), text) & compared
            differing = by_us ^ by_peer
            if differing:
                differing -= self_contradicted(capture, peers, read, differing)
            with self.subTest(capture=capture.name, filter=text):
                self.assertFalse(differing, f"only we pick {sorted(differing & by_us, key=int)[:5]}, "
                                            f"only the peer {sorted(differing & by_peer, key=int)[:5]}")
            selective += 0 < len(by_us) < len(compared)
        return selective

    def compare_all(self, captures, count):
        selective = sum(self.compare(capture, count) for capture in captures)
        self.assertGreaterEqual(selective, count * len(captures) / 2)

    def test_small_captures(self):
        names = ["libs-curl_google.scap", "libs-test_ipv6_client.scap", "sysflow-client-server-tcp-client-server.scap"]
        self.compare_all([capture for capture in self.captures() if capture.name in names], 70)

    @slow
    def test_every_capture(self):
        self.compare_all(self.captures(), 130)

    @slow
    def test_the_bench_capture(self):
        self.compare_all([self.bench_capture()], 30)
