"""Totals: CPU time in captures that sample only once a second, time in calls, and pieces of a recording."""

from chisel_stories import (ENOENT, MILLISECOND, O_RDONLY, O_WRONLY, SECOND, ChiselTest, Story, c_text, i64, json_lines,
                            u32)
from harness import reads_shared


def spinning(seconds, first_sample=300 * MILLISECOND):
    """One thread spins and one sleeps, from before the capture until after it."""
    story = Story()
    idle, spinner = story.thread(1, "init"), story.thread(7, "spinner")
    idle.close(9)
    for story.time in range(first_sample, int(seconds * SECOND), SECOND):
        spinner.sample_cpu(500 + story.time // (10 * MILLISECOND))
        idle.sample_cpu(40)
    story.time = int(seconds * SECOND) - 1000
    idle.close(9)
    return story


def short_processes():
    """Twenty processes in a row each run for 0.1 s and wait as long. Three of them live through a sample."""
    story = Story()
    init = story.thread(1, "init")
    for number in range(20):
        child = init.spawn(100 + number, "burner")
        init.switch_to(child.tid)
        story.time += 50 * MILLISECOND
        if number % 5 == 4 and number < 15:
            child.sample_cpu(5)
        story.time += 50 * MILLISECOND
        child.switch_to(0)
        story.time += 100 * MILLISECOND
        init.switch_to(child.tid)
        child.exit()
    return story


class TotalsTest(ChiselTest):
    def ask(self, capture, *words):
        result = self.sysdrill("-r", capture, "-j", "-c", *words, cwd=self.scratch)
        self.assertEqual(result.status, 0, result)
        return json_lines(result.stdout)

    def milliseconds(self, capture, *words):
        return {tuple(row[:-1]): round(row[-1] / MILLISECOND) for row in self.ask(capture, *words)[0]["data"]}

    def record(self, capture, *words):
        folder = self.scratch / f"recording{len(list(self.scratch.iterdir()))}"
        folder.mkdir()
        self.assertEqual(self.sysdrill("-r", capture, "-w", folder / "part", *words).status, 0)
        return sorted(folder.iterdir(), key=lambda path: (len(path.name), path.name))

    def cut_and_join(self, capture, *words):
        parts = self.record(capture, *words)
        self.assertGreater(len(parts), 2)
        joined = self.scratch / "joined.scap"
        joined.write_bytes(b"".join(part.read_bytes() for part in parts))
        return joined


class CpuTime(TotalsTest):
    def test_the_edges_of_a_capture_count(self):
        self.assertEqual(self.output(spinning(1.5), "-c", "topprocs_cpu").splitlines()[2].split(), ["100.00%", "spinner", "7"])
        self.assertEqual(self.milliseconds(self.save(spinning(3.9)), "topcontainers_cpu"), {("host",): 3900})

    def test_a_thread_that_ends_between_samples_counts_until_then(self):
        story = spinning(1.5)
        story.threads[1].exit()
        story.time += SECOND
        story.threads[0].close(9)
        self.assertEqual(self.milliseconds(self.save(story), "topprocs_cpu"), {("spinner", "7"): 1500})

    def test_short_processes_count_by_their_switches(self):
        capture = self.save(short_processes())
        filtered, = self.record(capture, "proc.name=burner and evt.type=execve")
        for source in capture, filtered, self.cut_and_join(capture, "-e", "3"):
            self.assertEqual(self.milliseconds(source, "topcontainers_cpu"), {("host",): 2000}, source)

    @reads_shared
    def test_a_spinner_recorded_by_the_first_release(self):
        lines = self.sysdrill("-r", self.shared("cases/spinner.scap.zst"), "-c", "topprocs_cpu").stdout.splitlines()
        self.assertRegex(lines[2], r"^(9[5-9]|100)\.\d+% +spinner")

    def test_the_filter_chooses_what_is_estimated_too(self):
        self.assertEqual(self.milliseconds(self.save(spinning(2.5)), "topprocs_cpu", "proc.name=init"), {})

    def test_each_file_of_a_rotation_has_its_share(self):
        parts = self.record(self.save(spinning(6.9)), "-G", "2")
        self.assertEqual(len(parts), 4)
        for part in parts[1:]:
            lines = self.sysdrill("-r", part, "-c", "topprocs_cpu").stdout.splitlines()
            self.assertEqual(lines[2].split(), ["100.00%", "spinner", "7"], part)


class TimeInCalls(TotalsTest):
    def setUp(self):
        self.story = Story()
        app = self.story.thread(7, "app").has_file(4, "/data/log").has_listener(3, "10.0.0.1:80")
        app.open("/data/new", O_WRONLY, 5, takes=200 * MILLISECOND)
        app.open("/data/missing", O_RDONLY, ENOENT, takes=300 * MILLISECOND)
        app.call(242, [i64(4), u32(2)], [i64(0)], takes=400 * MILLISECOND)  # flock
        app.call(174, [], [i64(0), c_text("/data/new"), c_text("/data/log")], takes=500 * MILLISECOND)  # rename
        app.call(4, [i64(5)], [i64(0)], takes=600 * MILLISECOND)  # close
        app.connect(6, "10.0.0.1:4000", "10.0.0.9:80", takes=700 * MILLISECOND)
        app.accept(7, "10.0.0.2:1", "10.0.0.1:80", takes=SECOND)
        app.sleep(SECOND)

    def slow(self, chisel):
        return [(row["evt.type"], row["fd.name"]) for row in self.records(self.story, "-c", chisel, "100")]

    def test_every_call_on_a_file(self):
        self.assertEqual(self.slow("fileslower"), [("open", "/data/new"), ("open", "/data/missing"), ("flock", "/data/log"),
                                                   ("rename", "/data/log"), ("close", "/data/new")])
        self.assertEqual(self.milliseconds(self.save(self.story), "topfiles_time"),
                         {("/data/log",): 900, ("/data/new",): 800, ("/data/missing",): 300})

    def test_every_call_on_a_socket_but_accept(self):
        self.assertEqual(self.slow("netlower"), [("connect", "10.0.0.1:4000->10.0.0.9:80")])
        self.assertEqual(self.milliseconds(self.save(self.story), "fdtime_by", "fd.type")[("ipv4",)], 700)

    @reads_shared
    def test_a_slow_fsync(self):
        capture = self.shared("cases/slow-fsync.scap.zst")
        self.assertEqual([(row["evt.type"], row["fd.name"]) for row in self.ask(capture, "fileslower", "100")],
                         [("fsync", "/var/tmp/wal")] * 4)
        self.assertAlmostEqual(self.milliseconds(capture, "topfiles_time")[("/var/tmp/wal",)], 2140, delta=50)


class Pieces(TotalsTest):
    def test_a_recording_that_was_cut_and_joined_answers_like_its_source(self):
        capture = self.fixture("servers")
        for rotation in ["-G", "1"], ["-e", "97"]:
            joined = self.cut_and_join(capture, *rotation)
            for chisel in "topprocs_cpu", "conns", "waits", "httplog":
                with self.subTest(chisel, rotation=rotation):
                    self.assertEqual(self.ask(joined, chisel), self.ask(capture, chisel))

    def test_a_filtered_recording_keeps_the_cpu_time(self):
        capture = self.fixture("servers")
        filtered, = self.record(capture, "proc.name=sysbench")
        self.assertEqual(self.ask(filtered, "topprocs_cpu"), self.ask(capture, "topprocs_cpu"))

    def test_a_number_that_leads_to_another_connection_in_the_next_section_is_new(self):
        sections = []
        for port in 4000, 4001:
            story = Story()
            story.thread(7, "app").has_connection(5, f"10.0.0.1:{port}", "10.0.0.9:80", inode=port).write(5, "hello")
            sections.append(story.to_bytes())
        for parts, sent in (sections, [5, 5]), (sections[:1] * 2, [10]):
            (self.scratch / "two.scap").write_bytes(b"".join(parts))
            self.assertEqual([row["sent"] for row in self.ask("two.scap", "conns")], sent)
