"""Recordings that are filtered, rotated or joined replay as their source did, and never harm an input."""

import os
import shutil
import time

from harness import HostTest, reads_shared
from harness.scap_blocks import blocks, event_head

NAMES = ("*%evt.rawtime %proc.name %proc.pid %proc.pname %proc.cwd %user.name %container.name %evt.dir %evt.type "
         "%evt.res %evt.latency %fd.name %fd.type %fd.name_changed")
CALLS = "syscall.type exists"


class Recording(HostTest):
    """Each test names its source twice: a scene of our own, and the capture that it takes in `make test-shared`."""

    secret = b"Host: shop.example"

    def capture(self, scene, _shared_name):
        return self.fixture(scene)

    def setUp(self):
        self.source = self.capture("shell", "sysflow-namespaces-setns")
        self.folder = self.scratch / "out"
        self.folder.mkdir()

    def run_well(self, *words, **options):
        result = self.sysdrill(*words, **options)
        self.assertEqual(result.status, 0, result)
        return result.stdout

    def lines(self, paths, *words, fields=NAMES):
        inputs = [word for path in paths for word in ("-r", path)]
        return self.run_well(*inputs, "-p", fields, *words).splitlines()

    def assert_same(self, got, expected):
        self.assertTrue(expected)
        for got_line, expected_line in zip(got, expected):
            self.assertEqual(got_line, expected_line)
        self.assertEqual(len(got), len(expected))

    def record(self, *words, name="x", **options):
        for path in self.folder.iterdir():
            path.unlink()
        self.run_well("-r", self.source, "-w", self.folder / name, *words, **options)
        return sorted(self.folder.iterdir(), key=lambda path: (len(path.name), path.name))


class Filtering(Recording):
    def test_a_whole_copy_keeps_even_the_numbers(self):
        self.source = self.capture("shell", "sysflow-alpine")
        fields = NAMES + " %evt.num %evt.reltime %evt.info"
        self.assert_same(self.lines(self.record(), fields=fields), self.lines([self.source], fields=fields))

    def test_saving_everything_writes_what_saving_each_event_does(self):
        """--no-pushdown takes the slow way. The captures have exits with no enter, and hidden events."""
        for source in [self.source, self.capture("servers", "sysflow-alpine")]:
            for condition in ["evt.num>0", "evt.dir=<", "evt.type!=read or evt.dir=>"]:
                with self.subTest(source=source, condition=condition):
                    self.source = self.scratch / "source.scap"
                    self.run_well("-r", source, "-w", self.source, condition)
                    self.assertEqual(self.record()[0].read_bytes(), self.record("--no-pushdown")[0].read_bytes())
            self.source = source
            self.assertEqual(self.record()[0].read_bytes(), self.record("--no-pushdown")[0].read_bytes())

    def test_kept_events_keep_their_names_and_latencies(self):
        for names in [("shell", "sysflow-namespaces-setns"), ("servers", "sysflow-mpm-event-cold_start_capture"),
                      ("curl", "sysflow-client-server-tcp-client-server")]:
            self.source = self.capture(*names)
            for condition in ["evt.is_io=true and evt.dir=<", "evt.type=close", "fd.type!=file", "evt.latency>20us"]:
                with self.subTest(capture=self.source.name, condition=condition):
                    self.assert_same(self.lines(self.record(condition)), self.lines([self.source], condition))

    def test_rejected_data_is_not_saved(self):
        self.source = self.capture("curl", "libs-curl_google")
        self.assertIn(self.secret, self.record()[0].read_bytes())
        self.assertNotIn(self.secret, self.record("evt.type=close")[0].read_bytes())

    def test_several_inputs_become_sections(self):
        other = self.capture("servers", "sysflow-alpine")
        self.assert_same(self.lines(self.record("-r", other)), self.lines([self.source, other]))

    def test_the_process_table_can_be_filtered(self):
        files = self.record("--filter-proclist", "proc.name=bash")
        self.assert_same(self.lines(files), self.lines([self.source], "proc.name=bash"))
        others = self.lines(files, "-c", "lsof", "proc.name!=bash")
        self.assertEqual((len(others), len(self.lines(files, "-c", "lsof")) > 1), (1, True))


class Rotation(Recording):
    def test_each_file_stands_alone_wherever_it_starts(self):
        self.source = self.capture("shell", "libs-single_ipv6_conn")
        for count, condition in [(7, CALLS), (1, "evt.type in (bind, connect, accept, execve, clone) and evt.dir=<"),
                                 (1, "evt.type=read and evt.dir=<")]:
            with self.subTest(condition):
                files = self.record("-e", str(count), condition)
                expected = self.lines([self.source], condition)
                self.assertEqual([path.name for path in files], [f"x{n}" for n in range(-(-len(expected) // count))])
                self.assertEqual(len(self.lines(files[:1])), count)
                self.assert_same(self.lines(files), expected)

    def test_a_file_can_start_with_a_close_or_a_relative_step(self):
        self.source = self.capture("shell", "sysflow-files")
        condition = "evt.dir=< and (evt.type in (chdir, dup, execve, clone) or evt.type=close and fd.directory=/etc)"
        self.assert_same(self.lines(self.record("-e", "1", condition)), self.lines([self.source], condition))

    def test_by_size(self):
        self.source = self.capture("servers", "sysflow-nginx")
        files = self.record("-C", "1", "-W", "99")
        self.assertEqual([path.name for path in files[:2]], ["x00", "x01"])
        for path in files[:-1]:
            tables = next(offset for offset, kind, body in blocks(path.read_bytes()) if event_head(kind, body))
            self.assertAlmostEqual(path.stat().st_size - tables, 1_000_000, delta=10_000)
        self.assert_same(self.lines(files), self.lines([self.source]))

    def test_by_size_after_compression(self):
        self.source = self.capture("servers", "sysflow-nginx")
        files = self.record("-z", "-C", "1", "-W", "99", *["-r", self.source] * 20)
        self.assertGreater(len(files), 2)
        for path in files[:-1]:
            self.assertIn(path.stat().st_size, range(1_000_000, 1_150_000))

    def test_a_ring_holds_the_latest_events(self):
        expected = self.lines([self.source], "evt.type=close")
        files = self.record("-e", "50", "-W", "3", "evt.type=close")
        self.assertEqual([path.name for path in files], ["x0", "x1", "x2"])
        kept = sorted(self.lines(files))
        self.assertGreater(len(kept), 100)
        self.assert_same(kept, sorted(expected[-len(kept):]))

    def test_by_time(self):
        files = self.record("-G", "2")
        self.assertGreater(len(files), 1)
        self.assert_same(self.lines(files), self.lines([self.source]))
        for path in files:
            seconds = [int(line) for line in self.lines([path], "-D", fields="%evt.rawtime.s")]
            self.assertLess(seconds[-1] - seconds[0], 2)

    def test_dated_names(self):
        files = self.record("-G", "1", name="%H%M%S", env={"TZ": "UTC"})
        for path in files:
            first = int(self.lines([path], "-D", fields="%evt.rawtime.s")[0])
            self.assertEqual(path.name, time.strftime("%H%M%S", time.gmtime(first)))
        self.assertEqual(self.record("-G", "1", "-W", "2", name="%H%M%S", env={"TZ": "UTC"}), files[-2:])

    def test_a_date_that_does_not_change_loses_nothing(self):
        self.assert_same(self.lines(self.record("-G", "1", name="%Y")), self.lines([self.source]))

    def test_standard_output_is_refused(self):
        result = self.sysdrill("-r", self.source, "-w", "-", "-e", "5")
        self.assertEqual((result.status, result.stdout), (1, ""))


class Inputs(Recording):
    def test_no_name_of_an_input_is_written_to(self):
        original = self.folder / "in2"
        shutil.copyfile(self.source, original)
        os.link(original, self.folder / "hard")
        os.symlink(original, self.folder / "soft")
        for words in [["in2"], ["../out/in2"], ["hard"], ["soft"], ["in", "-e", "100"]]:
            with self.subTest(words):
                result = self.sysdrill("-r", self.source, "-r", original, "-w", self.folder / words[0], *words[1:])
                self.assertEqual(result.status, 1)
                self.assertIn("would destroy the input", result.stderr)
                self.assertEqual(original.read_bytes(), self.source.read_bytes())


@reads_shared
class OfSharedCaptures(Filtering, Rotation):
    """Other tools wrote these, in older layouts."""

    secret = b"\x06google\x03com"

    def capture(self, _scene, shared_name):
        return self.shared(f"captures/{shared_name}.scap")
