"""The printed line, in each mode. A line must be sysdig's byte for byte, but for the known differences."""

import hashlib
import json
import re
from contextlib import closing
from itertools import filterfalse, islice, zip_longest

from differences import explain
from harness import SYSDRILL, slow
from pairing import ABSENT, common_fields, is_exit_only, paired_events
from peer import DifferentialTest, chunks, peer_program, records

LINE = re.compile(r"(?P<num>\d+) (?P<outputtime>\d[\d:]*\.\d+) (?P<cpu>\d+) (?:(?P<name>\S+) \((?P<id>host|<NA>)\) )?"
                  r"(?P<process>.*? \(-?\d+)(?::(?P<vtid>\S+))?\) "
                  r"(?P<call>[<>] \S+) (?P<info>.*)", re.S)
FIELD_OF_PART = {"outputtime": "evt.outputtime", "name": "container.name", "id": "container.id",
                 "vtid": "thread.vtid", "info": "evt.info"}

MODES = [[], ["-v"], ["-A"], ["-x"], ["-X"], ["-b"], ["-R"], ["-pc"], ["-pk"], ["-E"],
         ["-ta"], ["-tr"], ["-td"], ["-tD"], ["-j"], ["-j", "-A"], ["-j", "-X"], ["-j", "-b"], ["-j", "-pc"]]


def printed_events(program, capture, mode):
    """A line of a buffer's dump joins the event's line before it."""
    with closing(records(program, capture, *mode)) as lines:
        event = next(lines)
        for line in lines:
            if "-j" in mode or LINE.match(line):
                yield event
                event = line
            else:
                event += "\n" + line
        yield event


def digest(program, capture, mode):
    """Far quicker than going by lines, where there are millions."""
    total = hashlib.sha1()
    for chunk in chunks(program, capture, *mode):
        total.update(chunk)
    return total.digest()


def parts_of(line, mode):
    if "-j" in mode:
        return {key: ABSENT if value is None else value for key, value in json.loads(line).items()}
    return {FIELD_OF_PART.get(name, name): text for name, text in LINE.match(line).groupdict().items()}


class Context:
    """The fields of the event on a line, fetched only as far as some line differs."""

    def __init__(self, capture):
        self.events = paired_events(capture, [])
        self.position, self.event = -1, None

    def at(self, position):
        while self.position < position:
            self.position, self.event = self.position + 1, next(self.events)
        return self.event

    def close(self):
        self.events.close()


def is_known(event, mode, field, theirs, ours):
    if theirs == ours:
        return True
    if field == "evt.outputtime":
        field += "".join(mode)
    if field == "evt.info" and "-A" in mode and "\t" in ours:
        ours = ours.replace("\t", "")
    return theirs == ours or explain(event, field, theirs, ours)


class Output(DifferentialTest):
    limit = 1500
    bench_limit = 6000
    # The rest are printed only in the default mode.
    in_every_mode = re.compile("libs-curl_google|sysflow-alpine|sysflow-nginx")

    def check(self, capture, mode, limit):
        if not limit and digest(peer_program(), capture, mode) == digest(SYSDRILL, capture, mode):
            return
        with closing(printed_events(peer_program(), capture, mode)) as their_lines, \
                closing(printed_events(SYSDRILL, capture, mode)) as our_lines, closing(Context(capture)) as context:
            for position, (theirs, ours) in enumerate(islice(zip_longest(their_lines, our_lines), limit)):
                if theirs == ours:
                    continue
                self.assertTrue(theirs and ours, f"only one has {theirs or ours}")
                their_parts, our_parts = parts_of(theirs, mode), parts_of(ours, mode)
                is_explained = their_parts != our_parts and list(their_parts) == list(our_parts) and all(
                    is_known(context.at(position), mode, field, text, our_parts[field])
                    for field, text in their_parts.items())
                if not is_explained:
                    self.assertEqual(ours, theirs)

    def test_shared_captures(self):
        for capture in filterfalse(is_exit_only, self.captures()):
            for mode in MODES if self.in_every_mode.match(capture.name) else MODES[:1]:
                with self.subTest(f"{capture.name} {' '.join(mode)}"):
                    self.check(capture, mode, self.limit)

    def test_bench_capture(self):
        for mode in MODES:
            with self.subTest(" ".join(mode)):
                self.check(self.bench_capture(), mode, self.bench_limit)


@slow
class OutputOfEveryEvent(Output):
    limit = bench_limit = None
    in_every_mode = re.compile("")


class Corners(DifferentialTest):
    def setUp(self):
        peer_program()
        self.capture = self.shared("captures/libs-test_ipv6_client.scap")

    def test_comments_change_nothing(self):
        commented, plain = (self.ours(self.shared(f"captures/libs-curl_google{suffix}.scap"))
                            for suffix in ("_comments", ""))
        self.assertEqual((commented.status, commented.stdout), (0, plain.stdout))

    def test_exit_only_lines_add_what_the_enter_would_have_shown(self):
        for name in ("exit-only-tcp.scap", "exit-only-httpd.scap"):
            for event in paired_events(self.shared("captures/derived/" + name), []):
                theirs, ours = (without_descriptor_names(side["evt.args"]) for side in (event.theirs, event.ours))
                # sysdig shows neighbouring bytes for a parameter that is empty.
                pattern = re.escape(ours).replace(ABSENT, r"\S*")
                prefixes = [pattern[:found.start()] for found in re.finditer(r"(?<=\\ )(?=\w+=)|$|^", pattern)]
                self.assertTrue(any(re.fullmatch(prefix, theirs) for prefix in prefixes),
                                f"{event}: {theirs!r} {ours!r}")

    def test_format_strings(self):
        for layout in ("%proc.namexyz", "%12proc.name|%2evt.type|%0evt.dir", "*%9fd.name|%2fd.sip", "%fd.name",
                       "no fields", r"%evt.num\n\t\\\q", r"\e[1m%evt.type", "%evt.arg.res,%evt.arg[0]",
                       "%proc.pid.%thread.tid", "", "%", "%%", "%-3proc.name", "%fd.ip", "%nothing",
                       "%evt.arg.nothing", "%evt.arg"):
            for mode in ([], ["-j"]) if "%" in layout and r"\e" not in layout else ([],):
                with self.subTest(f"{layout} {mode}"):
                    theirs, ours = (run(self.capture, *mode, "-p", layout, "evt.num<220")
                                    for run in (self.peer, self.ours))
                    self.assertEqual((ours.status, ours.stdout), (theirs.status, theirs.stdout))

    def test_json_types_and_nulls_of_every_field(self):
        """Text cannot tell an absent field from one that reads <NA>. sysdig fails on reals and raw arguments."""
        fields = [field for field in common_fields() if not re.match(r"proc\.fdusage|thread\.cpu|evt\.rawarg", field)]
        words = ("-j", "-p", "*" + " ".join("%" + field for field in fields))
        capture = self.shared("captures/sysflow-client-server-tcp-client-server.scap")
        theirs, ours = (run(capture, *words).stdout.splitlines() for run in (self.peer, self.ours))
        self.assertEqual((len(theirs), len(ours)), (173, 173))
        for their_object, our_object in zip(map(json.loads, theirs), map(json.loads, ours)):
            self.assertEqual(their_object.keys(), our_object.keys())
            for field, value in their_object.items():
                pair = (value, our_object[field])
                if None not in pair or ABSENT in pair:
                    self.assertIs(type(pair[0]), type(pair[1]), field)

    def test_a_time_zone(self):
        words = ("-p", "%evt.time %evt.datetime %evt.time.iso8601 %evt.outputtime")
        theirs, ours = (list(records(program, self.capture, *words, env={"TZ": "IST-5:30"}))
                        for program in (peer_program(), SYSDRILL))
        self.assertEqual(ours, theirs)


def without_descriptor_names(arguments):
    return re.sub(r"\(<\w+>[^)]*\)|(?<=\d:)[?\w](?=\w+ )", "", arguments)
