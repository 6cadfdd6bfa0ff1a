"""The flight recorder on recordings: each save equals its span of the source, and everything stays within its limit."""

import fcntl
import json
import os
import signal
import subprocess
import time

from harness import ROOT, HostTest, checkout

FIELDS = ("*%evt.rawtime %thread.tid %proc.cmdline %proc.pname %proc.cwd %user.name %evt.dir %evt.type %evt.latency "
          "%fd.name %fd.type %fd.name_changed %proc.vmrss %proc.env %evt.args")
SECOND = 10**9
MARKS = "evt.type=notification"
LS = "evt.type=execve and evt.dir=< and proc.name=ls"
EXECS = "evt.type=execve and evt.dir=<"
RULE = "- {{rule: {0}, condition: evt.type=execve and proc.name={0}, output: ran, priority: info{1}}}\n"


class Flight(HostTest):
    def setUp(self):
        self.source = self.fixture("shell")
        self.folder = self.scratch / "new" / "saves"

    def fly(self, *words):
        result = self.sysdrill("-r", self.source, "-j", "-w", self.folder, *words)
        self.assertEqual(result.status, 0, result)
        self.stderr = result.stderr
        return [record for record in map(json.loads, result.stdout.splitlines()) if "file" in record]

    def lines(self, path, condition, fields=FIELDS):
        result = self.sysdrill("-r", path, "-p", fields, condition)
        self.assertEqual((result.status, result.stderr), (0, ""))
        return result.stdout.splitlines()

    def assert_equals_its_span(self, save, condition="evt.num>0"):
        span = f"evt.rawtime>={save['start']} and evt.rawtime<{save['end']}"
        expected = self.lines(self.source, f"({condition}) and {span}")
        self.assertTrue(expected)
        got = self.lines(save["file"], f"not {MARKS} and evt.rawtime<{save['end']}")
        for got_line, expected_line in zip(got, expected):
            self.assertEqual(got_line, expected_line)
        self.assertEqual(len(got), len(expected))


class Saves(Flight):
    def test_nothing_is_written_without_a_trigger(self):
        self.assertEqual(self.fly("--flight", "1", "--trigger", "proc.name=nobody"), [])
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_a_save_spans_its_window_and_marks_its_trigger(self):
        [save] = self.fly("--flight", "0.6", "--after", "100ms", "--trigger", f"listing: {LS}")
        [trigger] = self.lines(self.source, LS, "%evt.rawtime %thread.tid")
        at = int(trigger.split()[0])
        self.assertEqual((save["time"], save["start"], save["end"]), (at, at - SECOND * 6 // 10, at + SECOND // 10))
        self.assert_equals_its_span(save)
        self.assertEqual(self.lines(save["file"], MARKS, "%evt.rawtime %thread.tid %evt.arg.desc"), [f"{trigger} listing: {LS}"])
        info = json.loads(self.sysdrill("-r", save["file"], "--info", "-j").stdout)
        self.assertEqual((info["trigger"], info["sections"]), (f"listing: {LS}", 1))
        self.assertRegex(save["file"], time.strftime(r"/flight-%Y-%m-%dT%H-%M-%S\.\d{3}Z-listing\.scap$", time.gmtime(at // SECOND)))
        self.assertEqual((os.stat(save["file"]).st_mode & 0o777, self.folder.stat().st_mode & 0o777), (0o600, 0o700))

    def test_old_names_and_calls_longer_than_the_window_survive_checkpoints(self):
        self.source = self.fixture("servers")
        for condition in ["evt.num>0", "proc.name in (mariadbd, nginx, bash)"]:
            filter_words = [condition] if "proc" in condition else []
            saves = self.fly("--flight", "0.5", "--after", "0.4", "--flight-rate", "4", "--flight-memory", "1M",
                             "--trigger", "evt.latency>1s and proc.name=mariadbd and evt.reltime.s>12", *filter_words)
            self.assertEqual(len(saves), 4)
            for save in saves:
                self.assert_equals_its_span(save, condition)

    def test_a_trigger_that_the_filter_rejects_is_saved_once(self):
        [save] = self.fly("--flight", "5", "--after", "5", "--trigger", LS, "proc.name=cat")
        self.assert_equals_its_span(save, f"proc.name=cat or ({LS})")

    def test_a_limit_on_memory_shortens_the_window_and_the_file_says_so(self):
        self.source = self.fixture("servers")
        [save] = self.fly("--flight", "60", "--flight-memory", "128K", "--trigger", "evt.num=15000")
        self.assertTrue(save["shortened"])
        self.assertLess(save["bytes"], 400_000)
        self.assert_equals_its_span(save)
        self.assertIn(f"to {(save['time'] - save['start']) / SECOND:.3f} s before", self.lines(save["file"], MARKS, "%evt.arg.desc")[-1])

    def test_saves_are_compressed_and_redacted(self):
        self.source = self.fixture("curl")
        words = ["--flight", "5", "--trigger", "evt.type=connect"]
        for more, expected in [([], True), (["--redact", "-z"], False)]:
            [save] = self.fly(*words, *more)
            self.assertEqual(bool(self.lines(save["file"], "evt.buffer contains HTTP/1.1")), expected)
        self.assertTrue(save["file"].endswith(".scap.gz"))

    def test_the_folder_reads_as_one_recording(self):
        saves = self.fly("--flight", "1", "--after", "0.2", "--trigger", EXECS)
        self.assertGreater(len(saves), 3)
        (self.folder / ".flight-draft-abcdef").write_bytes(self.source.read_bytes()[:50_000])
        self.assertEqual(self.lines(self.folder, EXECS), self.lines(self.source, EXECS))


class Triggers(Flight):
    def test_triggers_share_a_file_and_a_storm_is_limited_and_counted(self):
        count = len(self.lines(self.source, EXECS))
        [save] = self.fly("--flight", "1", "--after", "10", "--trigger", EXECS)
        self.assertEqual((save["triggers"], len(self.lines(save["file"], MARKS))), (count, count))

        saves = self.fly("--flight", "1", "--after", "0", "--flight-rate", "2", "--trigger", f"storm: {EXECS} and proc.name!=perl",
                         "--trigger", f"rare: {EXECS} and proc.name=perl")
        self.assertEqual([save["trigger"] for save in saves], ["storm", "storm", "rare"])
        self.assertEqual(saves[2]["suppressed"], 17)
        self.assertEqual(self.stderr.count("past its limit of 2 saves an hour: storm"), 1)
        self.assertIn(f"{count - 3} of {count} triggers were suppressed", self.stderr)

    def test_rules_choose_with_their_capture_keys(self):
        rules = self.scratch / "rules.yaml"
        for keys, expected in [(["", "", ", capture: false"], {"ls": 10, "perl": 10}),
                               (["", ", capture: true, capture_duration: 70", ""], {"perl": 70})]:
            rules.write_text("".join(RULE.format(*pair) for pair in zip(["ls", "perl", "head"], keys)))
            saves = self.fly("--flight", "1", "--after", "10ms", "--rules", rules)
            self.assertEqual({save["trigger"]: (save["end"] - save["time"]) // 10**6 for save in saves}, expected)


class Folder(Flight):
    def test_pruning_spans_runs_and_touches_nothing_else(self):
        words = ["--flight", "0.1", "--after", "0", "--trigger", EXECS]
        first = self.fly(*words)
        os.rename(first[0]["file"], self.folder / "flight-keep-this.scap")
        others = ["flight-keep-this.scap", "flight-2020-01-01T00-00-00.000Z-notes.scap", "notes.txt", ".flight-draft-in-use"]
        for name in [*others[1:], ".flight-draft-killed"]:
            (self.folder / name).write_text("no capture")
        with open(self.folder / others[3]) as draft:
            fcntl.flock(draft, fcntl.LOCK_EX)
            [newest] = self.fly("--flight", "1", "--trigger", LS, "-W", "3")
        kept = [os.path.basename(save["file"]) for save in [*first[-2:], newest]]
        self.assertEqual(sorted(os.listdir(self.folder)), sorted(others + kept))

        saves = self.fly(*words, "--flight-disk", "1K")
        self.assertEqual(sorted(os.listdir(self.folder)), sorted(others[:3] + [os.path.basename(saves[-1]["file"])]))

    def test_a_failed_save_leaves_no_file_and_the_next_one_works(self):
        result = self.command("prlimit", "--fsize=100000", checkout.SYSDRILL, "-r", self.source, "-w", self.folder, "--flight", "0.4",
                              "--after", "0", "--trigger", f"small: {LS}", "--trigger", f"large: {EXECS} and proc.cmdline='sleep 1.5'")
        self.assertEqual(result.status, 1, result)
        self.assertIn(f"the save for large is lost, and recording goes on: cannot write in {self.folder}: File too large\n", result.stderr)
        self.assertEqual([name.rpartition("-")[2] for name in os.listdir(self.folder)], ["small.scap"])


class Settings(Flight):
    def test_the_shipped_file_is_valid(self):
        self.assertEqual(self.sysdrill("--settings", ROOT / "packaging/systemd/flight.conf", "--validate").stdout,
                         "valid: 3 triggers, 0 rules enabled\n")

    def test_a_file_means_what_the_command_line_does(self):
        [expected] = self.fly("--flight", "1", "--after", "0.1", "-W", "1", "--trigger", f"a: {LS}", "proc.name=ls or proc.name=cat")
        path = self.scratch / "flight.conf"
        path.write_text(f"\ufeff# Don't edit\r\n --flight=1\r\n--after\t0.1 # short\r\n\r\n-W 1\r\n--trigger 'a: {LS}'\r\n"
                        "proc.name=ls\r\n  or proc.name=cat")
        os.unlink(expected["file"])
        self.assertEqual(self.fly("--settings", path), [expected])

    def test_mistakes_name_their_remedy(self):
        path = self.scratch / "flight.conf"
        flight = ["--flight", "1", "-w", self.folder]
        for words, text, expected in [
                (["--flight", "1"], "", "add -w FOLDER"),
                (["--trigger", LS], "", "add --flight SECONDS"),
                (["--flight", "soon"], "", "such as 30, 0.5, 200ms or 5m"),
                (["--flight", "0"], "", "longer than 0"),
                (["--budget", "101"], "", "up to 100"),
                (["--budget", "5"], "", "with -r, leave it out"),
                (flight, "", "add --trigger FILTER or --rules FILE"),
                ([*flight, "-C", "1"], "", "--flight-disk"),
                ([*flight, "--trigger", "slow: evt.latenzy>1"], "", "in the trigger slow"),
                ([*flight, "--trigger", LS, "--flight-memory", "1K"], "", "at least 64K"),
                ([*flight, *["--trigger", LS] * 65], "", "at most 64 triggers"),
                (["--flight", "1", "--trigger", LS, "-w", self.source], "", "give a folder"),
                (["--settings", path], "--flight 1\n--afterr 2\n", "flight.conf:2: there is no option --afterr: did you mean --after?"),
                (["--settings", path], "--flight\n30\n", "flight.conf:1: --flight needs a value"),
                (["--settings", path], "--run ls\n", "flight.conf:1: --run takes no value"),
                (["--settings", path], f"--settings {path}\n", "only one --settings")]:
            with self.subTest(expected):
                path.write_text(text)
                result = self.sysdrill("-r", self.source, *words)
                self.assertEqual(result.status, 1)
                self.assertIn(expected, result.stderr)

    def test_a_reload_keeps_the_window_and_a_mistake_keeps_the_settings(self):
        """A pipe holds the recording back. Each reload happens once the recorder has had the next piece."""
        path, errors = self.scratch / "flight.conf", self.scratch / "errors"
        common = f"--flight 60\n--after 0\n-w {self.folder}\n"
        path.write_text(common + "--trigger proc.name=nobody\n")
        self.source = self.fixture("servers")
        data = self.source.read_bytes()
        with errors.open("w") as stderr, subprocess.Popen([checkout.SYSDRILL, "-r", "-", "-j", "--settings", path], stdin=subprocess.PIPE,
                                                          stdout=subprocess.PIPE, stderr=stderr, bufsize=0) as recorder:
            sent = recorder.stdin.write(data[:200_000])
            for text, expected in [("--trigger new: evt.num=18000\nproc.name!=bash\n", "are in force"),
                                   ("--trigger evt.nonsense=1\n", "old settings stay in force: in a trigger"),
                                   ("--trigger evt.num=17000\n-s 9\n", "to add or remove --snaplen 9 takes a restart")]:
                path.write_text(common + text)
                recorder.send_signal(signal.SIGHUP)
                while expected not in errors.read_text():
                    self.assertLess(sent, len(data) * 0.9, errors.read_text())
                    time.sleep(0.03)
                    sent += recorder.stdin.write(data[sent:sent + 20_000])
            [save] = map(json.loads, recorder.communicate(data[sent:])[0].splitlines())
        self.assertEqual(save["trigger"], "new")
        kept = "proc.name!=bash and syscall.type exists"
        self.assertEqual(self.lines(save["file"], kept), self.lines(self.source, f"{kept} and evt.num<=18000"))
        self.assertLess(0, len(self.lines(save["file"], "proc.name=bash")))
        self.assertLess(len(self.lines(save["file"], "proc.name=bash")), len(self.lines(self.source, "proc.name=bash and evt.num<18000")))
