"""Capture files as users meet them: rewritten, opened in other programs, piped, cut short and long."""

import csv
import gzip
import itertools
import os
import select
import shutil
import signal
import struct
import subprocess

from harness import SYSDRILL, HostTest, reads_shared
from harness import scap_blocks as scap

LINE = ("*%evt.num %evt.rawtime %evt.cpu %container.name %container.image %user.name %group.name %proc.cmdline "
        "%proc.exepath %proc.cwd %proc.pname %proc.tty %proc.pid.ts %thread.tid %thread.vtid %thread.cap_effective "
        "%evt.dir %evt.type %evt.latency %fd.name %fd.type %fd.is_server %evt.info")
PEER_LINE = "*%evt.rawtime %container.id %proc.name %thread.tid %evt.dir %evt.type %fd.name %evt.rawres"
PATIENCE_SECONDS = 60
SECOND = 10**9


def closes(count):
    return b"".join(scap.event(SECOND + fd, 1, 4, [struct.pack("<q", fd)]) for fd in range(count))


class FileTest(HostTest):
    def output(self, *words, **options):
        result = self.sysdrill(*words, **options)
        self.assertEqual(result.status, 0, result.stderr)
        return result.stdout_bytes

    def peer(self, program, *words):
        if not shutil.which(program):
            self.skipTest(f"{program} is not installed")
        result = self.command(program, *words)
        self.assertEqual(result.status, 0, result.stderr)
        return result.stdout

    def assert_same_lines(self, actual, expected):
        for actual_line, expected_line in itertools.zip_longest(actual.splitlines(), expected.splitlines()):
            self.assertEqual(actual_line, expected_line)

    def assert_tshark_reads(self, path, at_least):
        rows = self.peer("tshark", "-n", "-r", path, "-T", "fields", "-e", "frame.number", "-e", "_ws.malformed")
        self.assertGreaterEqual(len(rows.splitlines()), at_least)
        self.assertEqual([row for row in rows.splitlines() if not row.strip().isdigit()][:5], [])


class Rewriting(FileTest):
    least_events = 20_000

    def originals(self):
        return [self.fixture(scene) for scene in ("shell", "servers", "curl")]

    def with_a_container(self):
        return self.fixture("shell")

    def rewritten(self, *names):
        """Each capture with its copy. The copies take the names in turn."""
        for original, name in zip(self.originals(), itertools.cycle(names)):
            self.output("-r", original, "-w", self.scratch / name, *(["-z"] if name.endswith(".gz") else []))
            yield original, self.scratch / name

    def test_a_copy_gives_the_same_output(self):
        for original, copy in self.rewritten("b.scap", "b.scap.gz", "b.scap.zst"):
            with self.subTest(original.name):
                self.assert_same_lines(self.output("-r", copy, "-p", LINE), self.output("-r", original, "-p", LINE))

    def test_sysdig_shows_a_copy_as_it_shows_the_original(self):
        for original, copy in self.rewritten("b.scap", "b.scap.gz"):
            with self.subTest(original.name):
                lines = self.peer("sysdig", "-r", copy, "-p", PEER_LINE)
                self.assertGreater(len(lines.splitlines()), 20)
                # It refuses the first, and takes the wrong descriptors for the exits of the second.
                if "comments" not in original.name and "exit-only" not in original.name:
                    self.assert_same_lines(lines, self.peer("sysdig", "-r", original, "-p", PEER_LINE))

    def test_tshark_finds_nothing_malformed_in_a_copy(self):
        joined = self.scratch / "joined.scap"
        joined.write_bytes(b"".join(copy.read_bytes() for _, copy in self.rewritten("b.scap")))
        self.assert_tshark_reads(joined, self.least_events)

    def test_other_readers_skip_the_private_events_of_a_filtered_recording(self):
        original, copy, condition = self.with_a_container(), self.scratch / "b.scap", "evt.type=openat and evt.dir=<"
        self.output("-r", original, "-w", copy, condition)
        self.assert_tshark_reads(copy, 1)
        words = ["-p", "%evt.rawtime %proc.name %fd.name"]
        self.assert_same_lines(self.peer("sysdig", "-r", copy, *words), self.peer("sysdig", "-r", original, *words, condition))

    def test_the_blocks_stand_in_the_order_that_all_readers_accept(self):
        data = self.output("-r", self.with_a_container(), "-w", "-")
        self.assertTrue(data.startswith(scap.HEADER))
        kinds = [kind for kind, _ in itertools.groupby(kind for _, kind, _ in scap.blocks(data))]
        self.assertEqual(kinds[:7], [scap.SECTION, scap.MACHINE, scap.INTERFACES, scap.USERS, scap.THREADS, scap.FDS,
                                     scap.PRIVATE])
        self.assertLessEqual(set(kinds[7:]), {scap.EVENT, scap.HIDDEN_EVENT, scap.LARGE_EVENT, scap.HIDDEN_LARGE_EVENT})


@reads_shared
class RewritingSharedCaptures(Rewriting):
    least_events = 90_000

    def originals(self):
        originals = sorted(self.shared("captures").rglob("*.scap"))
        self.assertGreater(len(originals), 20)
        return originals

    def with_a_container(self):
        return self.shared("captures/sysflow-alpine.scap")


@reads_shared
class EveryType(FileTest):
    """An exit of each current call, with no enter and no values, as the latest Falco libraries might save them."""

    def setUp(self):
        with self.shared("spec/events.tsv").open() as table:
            self.types = {int(row["number"]): row for row in csv.DictReader(table, delimiter="\t")}
        self.exits = [number for number, row in self.types.items()
                      if number % 2 and row["class"] == "syscall" and "legacy" not in row["flags"]]
        self.original, self.copy = self.scratch / "a.scap", self.scratch / "b.scap"
        self.original.write_bytes(scap.HEADER + b"".join(
            scap.event(SECOND + number, 5, number, [b""] * int(self.types[number]["nparams"])) for number in self.exits))
        self.output("-r", self.original, "-w", self.copy)

    def test_all_three_programs_read_the_copy(self):
        ours = self.output("-r", self.copy, "-p", LINE)
        self.assert_same_lines(ours, self.output("-r", self.original, "-p", LINE))
        self.assertEqual(len(ours.splitlines()), len(self.exits))
        shown = self.peer("sysdig", "-r", self.copy, "-p", "%evt.type", "evt.dir=<").split()
        self.assertEqual((shown.count("dup"), shown.count("accept"), shown.count("pipe")), (3, 2, 2))
        self.assert_tshark_reads(self.copy, len(self.exits))

    def test_each_exit_follows_its_enter_with_the_count_that_newer_readers_demand(self):
        events = list(scap.events(self.copy.read_bytes()))
        for before, (tid, number, count) in zip([None] + events, events):
            if number in (scap.CARRIER, scap.BLANK):
                continue
            row = self.types[number]
            self.assertEqual(count, int(row["nparams_libs_0_22"].replace("-", row["nparams"])), row["name"])
            if number % 2 and "unused" not in self.types[number - 1]["flags"]:
                self.assertEqual(before[:2], (tid, number - 1))


class Extremes(FileTest):
    def setUp(self):
        self.original, self.copy = self.scratch / "a.scap", self.scratch / "b.scap"

    def test_an_event_too_big_for_others_is_whole_for_us(self):
        values = [struct.pack("<q", 65400), b"x" * 65397 + b"end", struct.pack("<q", 1), struct.pack("<I", 65400)]
        self.original.write_bytes(scap.HEADER + scap.event(SECOND, 5, 9, values) + closes(1))
        self.output("-r", self.original, "-w", self.copy)
        self.assertEqual(self.output("-r", self.copy, "-p", "%evt.type", "evt.buffer endswith xend"), b"write\n")
        self.assertEqual(self.peer("sysdig", "-r", self.copy, "-p", "%evt.type"), "write\nclose\n")
        self.assert_tshark_reads(self.copy, 2)

    def test_a_recording_that_caught_nothing_opens_everywhere(self):
        self.output("-r", "-", "-w", self.copy, "proc.name=nothing", stdin=scap.HEADER + closes(10))
        self.assertEqual(self.output("-r", self.copy), b"")
        self.assertEqual(self.peer("sysdig", "-r", self.copy), "")
        self.assert_tshark_reads(self.copy, 0)


class Reading(FileTest):
    @reads_shared
    def test_the_damaged_interface_list_that_sysdig_writes_is_read(self):
        original, resaved = self.shared("captures/libs-curl_google.scap"), self.scratch / "resaved.scap"
        self.peer("sysdig", "-r", original, "-w", resaved)
        line = "*%evt.rawtime %proc.name %evt.type %fd.name %fd.lip"
        self.assert_same_lines(self.output("-r", resaved, "-p", line), self.output("-r", original, "-p", line))

    def test_a_cut_file_gives_its_events_and_tables_and_then_the_offset(self):
        data = self.fixture("servers").read_bytes()
        offset = next(offset for offset, _, _ in scap.blocks(data) if offset > len(data) // 2)
        for words in [(), ("-c", "topprocs_file")]:
            whole = self.output("-r", "-", *words, stdin=data[:offset])
            self.assertIn(b"nginx", whole)
            cut = self.sysdrill("-r", "-", *words, stdin=data[:offset + 20])
            self.assertEqual((cut.status, cut.stdout_bytes), (1, whole))
            self.assertIn(f"offset {offset}: it is cut short", cut.stderr)

    def test_a_stream_prints_as_it_arrives_and_can_be_interrupted(self):
        with subprocess.Popen([SYSDRILL, "-r", "-", "-p", "%evt.arg.fd"], stdin=subprocess.PIPE,
                              stdout=subprocess.PIPE, bufsize=0) as reader:
            try:
                for part in [scap.HEADER + closes(1), gzip.compress(closes(1))]:
                    reader.stdin.write(part)
                    self.assertTrue(select.select([reader.stdout], [], [], PATIENCE_SECONDS)[0])
                    self.assertEqual(reader.stdout.readline(), b"0\n")
                reader.send_signal(signal.SIGINT)
                self.assertEqual(reader.wait(PATIENCE_SECONDS), 0)
            finally:
                reader.kill()

    def test_a_full_disk_is_an_error(self):
        result = self.sysdrill("-r", "-", "-w", "/dev/full", stdin=scap.HEADER + closes(10))
        self.assertEqual(result.status, 1)
        self.assertIn("cannot write /dev/full: No space left on device", result.stderr)

    def peak_kib(self, section, copies):
        """Of a reader that saves what it reads, measured before its input ends."""
        with subprocess.Popen([SYSDRILL, "-r", "-", "-w", os.devnull], stdin=subprocess.PIPE,
                              stderr=subprocess.DEVNULL) as reader:
            for _ in range(copies):
                reader.stdin.write(section)
            reader.stdin.flush()
            with open(f"/proc/{reader.pid}/status") as status:
                peak = next(int(line.split()[1]) for line in status if line.startswith("VmHWM"))
        self.assertEqual(reader.returncode, 0)
        return peak

    def test_memory_does_not_grow_with_the_length(self):
        section = self.fixture("servers").read_bytes()
        short, long = self.peak_kib(section, 4), self.peak_kib(section, 70)
        self.assertLess(long, short + 1024)
        self.assertLess(long, 16 * 1024)
