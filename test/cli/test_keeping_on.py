"""Stepped clocks, paused pipes and restarts stop nothing and lose nothing."""

import gzip
import subprocess
import time

from chisel_stories import SECOND, ChiselTest, Story
from harness import FIXTURES, SYSDRILL, HostTest

TICKS = """
function on_init() chisel.set_interval_s(1) return true end
function on_interval(second) print(second - 1700000000) return true end
function on_capture_end(_, _, span) print("span " .. span / 1e9) end"""


def writes_at(*seconds):
    story = Story()
    writer = story.thread(1, "writer").has_file(3, "/log")
    for second in seconds:
        story.time = second * SECOND
        writer.write(3, "x", takes=0)
    return story


class SteppedClocks(ChiselTest):
    def test_intervals_go_on_after_a_step_back_and_say_so(self):
        result = self.attempt(writes_at(5000, 5001, 5002, 1402, 1403, 1404), "-c", self.chisel(TICKS))
        self.assertEqual(result.stdout.splitlines(), ["5001", "5002", "1403", "1404", "span 4"])
        self.assertIn("steps by -3600 s", result.stderr)

    def test_two_copies_that_are_joined_have_twice_the_intervals(self):
        whole = writes_at(0, 1, 2, 3).to_bytes()
        result = self.sysdrill("-r", "-", "-c", self.chisel(TICKS), stdin=whole * 2, cwd=self.scratch)
        self.assertEqual(result.stdout.splitlines(), ["1", "2", "3"] * 2 + ["span 6"])

    def test_the_time_limit_goes_on_after_a_step_back(self):
        self.assertEqual(self.output(writes_at(50, 51, 10, 11, 12, 13), "-M", "3", "-p", "%evt.rawtime.s", "evt.dir=>").split(),
                         [str(1700000000 + second) for second in (50, 51, 10, 11)])

    def test_one_stray_time_stamp_changes_nothing(self):
        story = writes_at(0, 1, 2, 3, 4)
        expected = self.output(story, "-c", "vmstat")
        story.time = 3 * 86400 * SECOND
        story.event(1, 152, [bytes(8), bytes(8), bytes(8), bytes(4), bytes(4), bytes(4)])
        story.events.insert(4, story.events.pop())
        self.assertEqual(len(self.output(story, "-c", "vmstat").splitlines()), len(expected.splitlines()))
        self.assertEqual(self.output(story, "-c", self.chisel(TICKS)).splitlines(), ["1", "2", "3", "4", "span 4"])

    def test_days_of_silence_are_skipped_with_a_notice(self):
        result = self.attempt(writes_at(0, 1, 2, 300000, 300001, 300002), "-c", "vmstat")
        self.assertLess(len(result.stdout.splitlines()), 10)
        self.assertIn("the intervals in that time are skipped", result.stderr)

    def test_rotation_goes_on_after_a_step_back_and_overwrites_nothing(self):
        for name, expected in [("x", ["x0", "x1", "x2", "x3", "x4", "x5"]), ("%S", ["20", "20.1", "22", "22.1", "24", "26"])]:
            folder = self.scratch / name.strip("%")
            folder.mkdir()
            self.output(writes_at(0, 2, 4, 0, 2, 6), "-G", "2", "-w", folder / name)
            self.assertEqual(sorted(path.name for path in folder.iterdir()), expected)


class Restarts(ChiselTest):
    def seconds_in(self, folder):
        return {path.name: int(self.sysdrill("-r", path, "-n1", "-p", "%evt.rawtime.s").stdout) - 1700000000
                for path in folder.iterdir() if path.suffix != ".txt" and path.stat().st_size > 9}

    def test_a_ring_goes_on_after_its_newest_file(self):
        for rotation, name in [(["-e", "2"], "r{}"), (["-G", "1"], "r{}"), (["-G", "1", "-e", "9"], "r{}0")]:
            folder = self.scratch / "".join(rotation)
            folder.mkdir()
            for seconds, expected in [((1, 2, 3, 4, 5, 6), [5, 6, 3, 4]), ((7,), [5, 6, 7, 4]), ((8, 9), [9, 6, 7, 8])]:
                self.output(writes_at(*seconds), *rotation, "-W", "4", "-w", folder / "r")
                self.assertEqual(self.seconds_in(folder), {name.format(n): second for n, second in enumerate(expected)})

    def test_a_ring_of_dated_names_prunes_an_earlier_runs_files_and_no_others(self):
        folder = self.scratch / "ring"
        folder.mkdir()
        (folder / "at-1300").write_text("mine")
        (folder / "at-1301.txt").write_bytes(writes_at(0).to_bytes())
        for seconds, expected in [((1, 2, 3), {"at-1322": 2, "at-1323": 3}), ((7,), {"at-1323": 3, "at-1327": 7}),
                                  ((7,), {"at-1327": 7, "at-1327.1": 7})]:
            self.output(writes_at(*seconds), "-G", "1", "-W", "2", "-w", folder / "at-%M%S")
            self.assertEqual(self.seconds_in(folder), expected)
        self.assertEqual((folder / "at-1300").read_text(), "mine")
        self.assertTrue((folder / "at-1301.txt").exists())

    def test_tables_larger_than_the_size_limit_do_not_make_a_file_of_each_event(self):
        story = writes_at(*range(25))
        for tid in range(2, 1500):
            story.thread(tid, "idle", arguments=["x" * 1000])
        self.output(story, "-C", "1", "-w", "big")
        self.assertEqual([path.name for path in self.scratch.glob("big*")], ["big0"])


class PausedPipes(HostTest):
    def test_a_pause_in_any_kind_of_input_loses_nothing(self):
        plain = self.fixture("servers").read_bytes()
        expected = self.sysdrill("-r", "-", stdin=plain).stdout_bytes
        inputs = [plain, gzip.compress(plain, 1), (FIXTURES / "servers-0.1.scap.zst").read_bytes()]
        outputs = [self.scratch / str(number) for number in range(len(inputs))]
        readers = []
        for output in outputs:
            with open(output, "wb") as file:
                readers.append(subprocess.Popen([SYSDRILL, "-r", "-"], stdin=subprocess.PIPE, stdout=file, bufsize=0))
        for start, end in [(0, 3), (3, 100000), (100000, None)]:
            for reader, data in zip(readers, inputs):
                reader.stdin.write(data[start:end])
            time.sleep(0 if end is None else 1)  # the pause is the input under test: many of the reader's 30 ms waits
        for reader, output in zip(readers, outputs):
            reader.stdin.close()
            self.assertEqual((reader.wait(), output.read_bytes() == expected), (0, True))

    def test_progress_stays_out_of_a_log(self):
        words = ["-r", FIXTURES / "servers-0.1.scap.zst", "-w", self.scratch / "copy"]
        self.assertEqual(self.sysdrill(*words).stderr, "")
        self.assertIn("100.00", self.sysdrill(*words, "-P").stderr)
