"""--info, --redact, and reading several files as one recording."""

import json
import os
import re
from datetime import datetime, timedelta, timezone

from harness import HostTest, reads_shared

LINE = "*%evt.rawtime %thread.tid %proc.name %evt.type %evt.dir %evt.latency %fd.name"


class HandOff(HostTest):
    def setUp(self):
        self.source = self.fixture("servers")

    def output(self, *words):
        result = self.sysdrill(*words)
        self.assertEqual((result.status, result.stderr), (0, ""))
        return result.stdout

    def refusal(self, *words, **options):
        result = self.sysdrill(*words, **options)
        self.assertEqual(result.status, 1, result)
        return result.stderr

    def copy(self, name, *words, source=None):
        self.output("-r", source or self.source, "-w", self.scratch / name, *words)
        return self.scratch / name

    def info(self, path):
        return json.loads(self.output("-r", path, "--info", "-j"))


class Info(HandOff):
    def test_counts_and_span_are_those_of_a_replay(self):
        info, times = self.info(self.source), self.output("-r", self.source, "-p", "%evt.time.iso8601").split()
        self.assertEqual(info["events"], len(times))
        self.assertTrue(info["start"] <= times[0] and times[-1] <= info["end"])
        self.assertEqual(info["longest_payload"], 80)

    def test_what_an_older_file_does_not_say_is_unknown(self):
        self.assertRegex(self.output("-r", self.source, "--info"), r"kernel +unknown\n(.*\n)*filter +unknown\n")

    def test_a_copy_states_every_filter_that_it_has_passed(self):
        second = self.copy("b", "evt.type=read", source=self.copy("a", "proc.name=nginx"))
        self.assertEqual(self.info(second)["filter"], "(proc.name=nginx) and (evt.type=read)")

    def test_hidden_events_count(self):
        info = self.info(self.copy("a", "proc.name=nothing"))
        self.assertEqual(info["events"], 0)
        self.assertEqual(info["holds"], ["arguments", "paths", "addresses", "names", "other"])

    def test_a_damaged_file_is_described_and_then_fails(self):
        (self.scratch / "cut").write_bytes(self.source.read_bytes()[:-1000])
        result = self.sysdrill("-r", self.scratch / "cut", "--info")
        self.assertEqual(result.status, 1)
        self.assertIn("payloads", result.stdout)
        self.assertIn("reading stopped", result.stderr)


class Redaction(HandOff):
    TOTALS = [["topprocs_net"], ["topprocs_file"], ["topfiles_bytes"], ["topconns"], ["topscalls_time"]]

    def table(self, program, path, chisel):
        result = program("-r", path, "-c", *chisel)
        self.assertEqual(result.status, 0, result)
        return sorted(result.stdout.splitlines()[2:])

    def assert_totals_stand(self, source, chisels):
        def sysdig(*words):
            return self.command("env", "-C", self.scratch, "sysdig", *words)

        whole, plain, masked = (self.copy(f"{index}.scap", *words, source=source)
                                for index, words in enumerate([[], ["--redact"], ["--redact=all"]]))
        for program in (self.sysdrill, sysdig):
            for chisel in chisels:
                with self.subTest(source=source.name, program=program.__name__, chisel=chisel):
                    tables = [self.table(program, path, chisel) for path in (whole, plain, masked)]
                    figures = [[row.split()[0] for row in table] for table in tables]
                    self.assertEqual(figures[1:], [figures[0]] * 2)

    def test_totals_stand_for_us_and_for_sysdig(self):
        self.assert_totals_stand(self.source, self.TOTALS)

    @reads_shared
    def test_they_stand_in_other_writers_files(self):
        for path in sorted(self.shared("captures").glob("*.scap*")):
            whole = self.sysdrill("-r", path, "-w", self.scratch / "whole")
            redacted = self.sysdrill("-r", path, "-w", self.scratch / "redacted", "--redact=all")
            with self.subTest(path.name):
                self.assertEqual(redacted.status, whole.status)
                if whole.status == 0:
                    form = "*%evt.num %evt.type %evt.rawres %evt.latency %fd.type %fd.sport %container.type"
                    lines = [self.sysdrill("-r", self.scratch / name, "-p", form).stdout for name in ("whole", "redacted")]
                    self.assertTrue(lines[0] == lines[1])
                    self.assertEqual(self.info(self.scratch / "redacted")["holds"], [])

    def test_the_default_takes_out_three_kinds_and_keeps_the_names(self):
        redacted = self.copy("a", "--redact")
        for secret in (b"GET /page", b"PATH=/", b"--mysql-"):
            self.assertIn(secret, self.source.read_bytes())
            self.assertNotIn(secret, redacted.read_bytes())
        self.assertEqual(self.info(redacted)["holds"], ["paths", "addresses", "names"])
        self.assertEqual(self.output("-r", redacted, "-p", LINE), self.output("-r", self.source, "-p", LINE))

    def test_a_list_chooses(self):
        self.assertEqual(self.info(self.copy("a", "--redact=env,args"))["holds"],
                         ["payloads", "paths", "addresses", "names"])
        self.assertEqual(self.info(self.copy("b", "--redact=default,paths"))["stand_ins"], ["paths"])

    def test_the_filter_goes_too_and_stays_gone(self):
        redacted = self.copy("a", "--redact", "not evt.buffer contains hunter2")
        self.assertNotIn(b"hunter2", redacted.read_bytes())
        self.assertEqual(self.info(self.copy("b", source=redacted))["filter"], "(redacted)")

    def test_stand_ins_pair_off_with_their_originals_across_rotated_files(self):
        (self.scratch / "out").mkdir()
        self.copy("out/a", "--redact=all", "-e", "1000")
        for field in ("%fd.name", "%proc.name", "%user.name"):
            pairs = set(zip(*(self.output("-r", path, "-p", "*" + field).splitlines()
                              for path in (self.source, self.scratch / "out"))))
            self.assertEqual([len({pair[side] for pair in pairs}) for side in (0, 1)], [len(pairs)] * 2)
            self.assertGreater(sum(original != stand_in for original, stand_in in pairs), len(pairs) / 2)

    def test_only_a_key_makes_two_runs_agree(self):
        (self.scratch / "unix").write_bytes(b"a long secret\n")
        (self.scratch / "windows").write_bytes(b"a long secret\r\n")
        keys = [[], [], ["--redact-key", self.scratch / "unix"], ["--redact-key", self.scratch / "windows"]]
        hosts = [self.info(self.copy("a", "--redact=names", *key))["host"] for key in keys]
        self.assertEqual((len(set(hosts)), hosts[2]), (3, hosts[3]))

    def test_mistakes_write_nothing(self):
        self.assertIn("add -w", self.refusal("-r", self.source, "--redact"))
        for choice in ("pa", "", "names,", "secrets"):
            self.assertIn("list some of", self.refusal("-r", self.source, "-w", self.scratch / "a", f"--redact={choice}"))
        self.assertFalse((self.scratch / "a").exists())


class SeveralFiles(HandOff):
    def setUp(self):
        super().setUp()
        self.folder = self.scratch / "night"
        self.folder.mkdir()
        self.copy("night/part", "-e", "700")
        self.lines = self.output("-r", self.source, "-p", LINE).splitlines()
        self.times = [int(line.split()[0]) for line in self.lines]

    def between(self, start, end):
        return [line for time, line in zip(self.times, self.lines) if start <= time < end]

    def read(self, *words):
        return self.output("-p", LINE, *words).splitlines()

    def test_a_folder_or_a_list_in_any_order_is_the_recording(self):
        files = sorted(self.folder.iterdir(), reverse=True)
        (self.folder / "notes.txt").write_text("not a capture")
        self.assertEqual(self.read("-r", self.folder), self.lines)
        self.assertEqual(self.read("-r", *files, "proc.name=nginx"), self.read("-r", self.source, "proc.name=nginx"))
        self.assertEqual(self.output("-r", self.folder, "-c", "topconns"), self.output("-r", self.source, "-c", "topconns"))

    def test_repeating_the_option_still_gives_a_run_for_each(self):
        files = ["-r", self.folder / "part1", "-r", self.folder / "part0"]
        self.assertEqual(self.read(*files, "-n", "1"), [self.lines[700], self.lines[0]])

    def test_a_filter_stays_one_even_if_a_file_has_its_name(self):
        (self.scratch / "proc.name=nginx").touch()
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.scratch)
        self.assertEqual(self.read("-r", self.source, "proc.name=nginx"), self.read("-r", self.source, "proc.name = nginx"))

    def test_every_form_of_time_cuts_alike(self):
        start, end = self.times[5000] // 1000 * 1000, self.times[9000] // 1000 * 1000
        info = self.info(self.source)
        first, last = (int(datetime.fromisoformat(info[key][:19] + "+00:00").timestamp()) * 10**9 + int(info[key][20:29])
                       for key in ("start", "end"))

        def spellings(time):
            moment = datetime.fromtimestamp(0, timezone.utc) + timedelta(microseconds=time // 1000)
            east = moment.astimezone(timezone(timedelta(hours=5, minutes=30)))
            return [moment.astimezone().strftime("%H:%M:%S.%f"), moment.astimezone().strftime("%F %T.%f"),
                    moment.strftime("%FT%T.%fZ"), east.isoformat(), east.strftime("%T.%f%z"),
                    f"{time // 10**9}.{time % 10**9:09}", f"+{(time - first) / 1e9:.9f}s", f"-{(last - time) / 1e6:.6f}ms"]

        for source in (self.source, self.folder):
            for since, until in zip(spellings(start), spellings(end)):
                with self.subTest(source=source.name, since=since):
                    self.assertEqual(self.read("-r", source, "--from", since, "--to", until), self.between(start, end))

    def test_a_cut_stands_alone_and_holds_nothing_earlier(self):
        start = self.times[9000]
        cut = self.copy("cut", "--from", f"{start // 10**9}.{start % 10**9:09}", source=self.folder)
        self.assertEqual(self.read("-r", cut), self.between(start, self.times[-1] + 1))
        self.assertLess(self.info(cut)["hidden_events"], self.info(self.source)["hidden_events"] + 50)

    def test_files_outside_the_span_are_not_read_and_a_damaged_one_loses_no_other(self):
        for damaged in (self.folder / "part1", self.folder / "part20"):
            damaged.write_bytes(damaged.read_bytes()[:-8])
        start, end = self.times[5000], self.times[6000]
        self.assertEqual(self.read("-r", self.folder, *(f"--{name}={time // 10**9}.{time % 10**9:09}"
                                                         for name, time in [("from", start), ("to", end)])),
                         self.between(start, end))
        result = self.sysdrill("-r", self.folder, "-p", LINE)
        self.assertEqual((result.status, sorted(re.findall(r"part\d+", result.stderr))), (1, ["part1", "part20"]))
        self.assertGreaterEqual(len(result.stdout.splitlines()), len(self.lines) - 2)

    def test_files_that_overlap_get_a_notice(self):
        self.assertIn("counts twice", self.sysdrill("-q", "-r", self.source, self.folder / "part9").stderr)

    def test_mistakes(self):
        (self.scratch / "empty").mkdir()
        before = (self.folder / "part3").read_bytes()
        for words, message in [(["--from", "teatime"], "is no time"), (["--from", "2026-02-30"], "is no time"),
                               (["--from", "25:00"], "is no time"), (["--from", "+2", "--to", "+1"], "is not after"),
                               (["--from", "+1h"], "no event in the span"), (["--to", "2001-01-01"], "begins after"),
                               (["-r", self.scratch / "empty"], "holds no capture"), (["-r", "-"], "must be a file"),
                               (["-w", self.folder / "part3"], "part3")]:
            with self.subTest(words):
                self.assertIn(message, self.refusal("-r", self.folder, *words))
        self.assertEqual((self.folder / "part3").read_bytes(), before)
