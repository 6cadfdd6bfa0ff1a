"""How the command line is read, and what each option of the main loop does to a replay."""

import json
import os
import pty
import signal
import subprocess

from harness import FIXTURES, SYSDRILL, HostTest

CAPTURE = FIXTURES / "servers-0.1.scap.zst"
# The recorded load made this many connections to nginx.
ACCEPTS = "proc.name=nginx and evt.type=accept and evt.dir=< and evt.failed=false"
ACCEPT_COUNT = 19

# The long options of release 0.1, with what may be left out of each in brackets.
RELEASED_OPTIONS = """
    rea[dfile] run pi[d] en[gine] b[pf] mo[dern-bpf] sn[aplen] bu[ffer-size] pa[ge-faults] la[rge-environment]
    ex[clude-users] cp[us-for-each-buffer] filter-f[ile] sup[press-comm] di[splayflt] nu[mevents] exp[lain]
    no-[pushdown] print j[son] t[imetype] print-a[scii] print-hex print-hex-[ascii] print-b[ase64] res[olve-ports]
    col[or] q[uiet] un[buffered] sum[mary] st[ats] pro[gress] verb[ose] de[bug] lo[g-level] w[ritefile] co[mpress]
    file[-size] se[conds] ev[ent-limit] lim[it] fa[tfile] filt[er-proclist] chisel list-c[hisels] chisel-[info]
    rul[es] mi[n-priority] sy[slog] va[lidate] list list-m[arkdown] list-e[vents] h[elp] vers[ion] lib[s-version]
    list-o[ptions] plugin i[nput] plugin-c[onfig-file] plugin-i[nfo] gvisor-c[onfig] gvisor-g[enerate-config]
    gvisor-r[oot] k8s-api k8s-api-[cert] no[de-name] cri cri-[timeout] me[sos-api] ud[ig] fo[rce-tracers-capture]
""".split()


class Replay(HostTest):
    def lines(self, *words, **more):
        result = self.sysdrill("-r", CAPTURE, *words, **more)
        self.assertEqual((result.status, result.stderr), (0, ""), words)
        return result.stdout.splitlines()

    def assert_refused(self, words, *phrases):
        result = self.sysdrill(*words)
        self.assertEqual((result.status, result.stdout), (1, ""), words)
        for phrase in phrases:
            self.assertIn(phrase, result.stderr)
        return result.stderr


class Parsing(Replay):
    def test_every_spelling_means_the_same(self):
        for words in [
            ["-n", "2", "-p", "%proc.name", "proc.name=nginx"],
            ["-Nn2", "-p%proc.name", "proc.name", "=", "nginx"],
            ["proc.name=nginx", "--numevents=2", "--print", "%proc.name"],
            ["--nume", "2", "--print=%proc.name", "--", "proc.name=nginx"],
            ["-n2", "-p%proc.name", "-s", "99999999", "-F", "-W", "3", "--cpus-for-each-buffer", "2", "proc.name=nginx"],
        ]:
            with self.subTest(words):
                self.assertEqual(self.lines(*words), ["nginx", "nginx"])

    def test_a_prefix_keeps_the_meaning_that_it_has_in_sysdig(self):
        self.assertEqual(self.sysdrill("--read", CAPTURE, "-q", "--co", "--ex", "--unb").status, 0)
        self.assert_refused(["--filter"], "--filter-proclist needs")
        self.assert_refused(["--print-"], "--print-ascii or --print-hex", "write it out")

    def test_a_prefix_keeps_the_meaning_that_it_had_in_a_release(self):
        def answers(name):
            """One of the two is a mistake, whose message names the option in full."""
            return [self.sysdrill("-r", "/no/such/file", word) for word in (f"--{name}", f"--{name}=?")]

        for option in RELEASED_OPTIONS:
            needed, _, rest = option.rstrip("]").partition("[")
            expected = answers(needed + rest)
            self.assertNotIn("there is no option", expected[0].stderr)
            for size in range(len(rest)):
                with self.subTest(needed + rest[:size]):
                    self.assertEqual(answers(needed + rest[:size]), expected)

    def test_mistakes_name_their_remedy(self):
        for words, phrase in [
            (["--jsn"], "did you mean --json?"),
            (["-Y"], "there is no option -Y"),
            (["-n"], "-n needs a value: -n N"),
            (["--json=yes"], "--json takes no value"),
            (["-n", "0"], "-n takes a whole number from 1"),
            (["-n", "-3"], "not '-3'"),
            (["-M", "1.5"], "not '1.5'"),
            (["-n", "9" * 30], "whole number"),
            (["-t", "x"], "-t takes h, a, r, d or D, not 'x'"),
            (["--buffer-size", "8X"], "such as 65536, 512K or 16M"),
            (["--engine", "ebpf"], "auto, kmod or bpf"),
            (["-x", "-A"], "give only one"),
            (["-A", "-b"], "give only one"),
            (["-P"], "add -r FILE"),
            (["-C", "1", "-r", CAPTURE], "add -w FILE"),
            (["-r", CAPTURE, "--pid", "1"], "give only one"),
            (["--run"], "--run needs a command"),
            (["--validate"], "--rules FILE"),
            (["-s", "999999"], "at most 64000"),
            (["-r", CAPTURE, "-q", "-p", "%proc.nam"], "proc.name"),
            (["-r", CAPTURE, "-w", "-", "-S"], "give -w a file"),
            (["-r", "/no/such/file"], "/no/such/file"),
            (["--list=aws"], "no event source"),
        ]:
            with self.subTest(words):
                self.assert_refused(words, phrase)

    def test_what_is_out_of_scope_is_refused_in_one_line(self):
        for words in ["-H x", "-Il", "--plugin-info x", "--plugin-config-file x", "-g x", "--gvisor-root x",
                      "--gvisor-generate-config", "-k x", "-K x", "--node-name x", "--cri x", "--cri-timeout 1",
                      "-m x", "-pm", "-u", "--udig", "-T"]:
            with self.subTest(words):
                self.assertEqual(self.assert_refused(words.split(), "is not supported").count("\n"), 1)

    def test_a_message_never_carries_an_escape(self):
        self.assertNotIn("\x1b", self.assert_refused(["-r", "\x1b[2Jgone"], "[2Jgone"))

    def test_a_capture_of_the_whole_machine_is_refused_here(self):
        self.assert_refused([], "SYSDRILL_SCOPED_ONLY")

    def test_the_listings(self):
        for words, phrase in [("-h", "--run"), ("--version", "sysdrill version 0."), ("--libs-version", "version 0."),
                              ("-l", "fd.name"), ("-lv", "(integer)"), ("--list=syscall", "fd.name"),
                              ("--list-markdown", "`fd.name`"), ("-L", "< open(FD fd"), ("-cl", "topprocs_net"),
                              ("-c l", "topprocs_net"), ("-i fdbytes_by", "key")]:
            with self.subTest(words):
                result = self.sysdrill(*words.split())
                self.assertEqual((result.status, result.stderr), (0, ""))
                self.assertIn(phrase, result.stdout)


class Choosing(Replay):
    def test_the_limit_counts_printed_events_for_each_file(self):
        numbers = self.lines("-n", "3", "-p", "%evt.num")
        self.assertEqual(len(numbers), 3)
        self.assertEqual(self.lines("-r", CAPTURE, "-n", "3", "-p", "%evt.num"), numbers * 2)

    def test_the_time_limit_counts_from_the_first_accepted_event(self):
        times = [int(time) for time in self.lines("-p", "%evt.rawtime", "evt.type=read")]
        within = [time for time in times if time < times[0] + 10**9]
        self.assertLess(len(within), len(times))
        self.assertEqual([int(time) for time in self.lines("-M1", "-p", "%evt.rawtime", "evt.type=read")], within)

    def test_a_display_filter_leaves_the_count_and_the_recording_alone(self):
        self.assertEqual(self.lines("-d", "-n", "5", ACCEPTS), [])
        self.assertEqual(self.lines("-d", "-q", "-S", ACCEPTS), self.lines("-q", "-S"))
        self.assertEqual(self.sysdrill("-r", CAPTURE, "-d", "-w", self.scratch / "all", ACCEPTS).status, 0)
        self.assertEqual(self.sysdrill("-r", self.scratch / "all").stdout.splitlines(), self.lines())

    def test_a_display_filter_leaves_the_recording_alone_beside_rules(self):
        rules = self.two_rules()
        self.assertEqual(self.sysdrill("-r", CAPTURE, "-dq", "--rules", rules, "-w", self.scratch / "all").status, 0)
        self.assertEqual(self.sysdrill("-r", self.scratch / "all").stdout.splitlines(), self.lines())

    def two_rules(self):
        (self.scratch / "rules.yaml").write_text("".join(
            f"- {{rule: {name}, desc: d, condition: {ACCEPTS}, output: {name}, priority: INFO}}\n" for name in "AB"))
        return self.scratch / "rules.yaml"

    def test_an_event_alerts_on_all_of_its_rules_or_on_the_first(self):
        for words, expected in [([], "AB"), (["--rule-matching", "all"], "AB"), (["--rule-matching=first"], "A")]:
            alerts = self.lines("--rules", self.two_rules(), *words)
            self.assertEqual("".join(alert[-1] for alert in alerts), expected * ACCEPT_COUNT)

    def test_a_filtered_recording_keeps_both_sides_of_a_transfer(self):
        self.assertEqual(self.sysdrill("-r", CAPTURE, "-w", self.scratch / "files", "fd.type=file").status, 0)
        table = self.sysdrill("-r", self.scratch / "files", "-c", "topfiles_bytes").stdout
        self.assertRegex(table, r"1\.81M +/srv/www/page")

    def test_a_display_filter_still_applies_to_a_chisel(self):
        self.assertEqual(self.lines("-d", "-c", "topscalls", ACCEPTS), self.lines("-c", "topscalls", ACCEPTS))

    def test_suppressed_names_are_left_out_and_counted(self):
        names = self.lines("-D", "-p", "*%proc.name")
        result = self.sysdrill("-r", CAPTURE, "-Dv", "-p", "*%proc.name", "-U", "nginx", "-U", "ab", "-U", 'a"b)')
        self.assertEqual(result.stdout.splitlines(), [name for name in names if name not in ("nginx", "ab")])
        self.assertIn(f"Suppressed by Comm:{names.count('nginx') + names.count('ab')}\n", result.stderr)

    def test_a_filter_file_is_combined_with_the_words(self):
        (self.scratch / "filter").write_bytes(b"\xef\xbb\xbf# web\r\nproc.name=nginx or\r\n  proc.name=nothing\r\n")
        self.assertEqual(len(self.lines("--filter-file", self.scratch / "filter", "evt.type=accept and evt.rawres>0")),
                         ACCEPT_COUNT)
        (self.scratch / "filter").write_text("proc.nme=x")
        self.assert_refused(["-r", CAPTURE, "--filter-file", self.scratch / "filter"], "/filter:", "proc.name")

    def test_an_empty_word_is_no_filter(self):
        self.assertEqual(self.lines("-n", "4", ""), self.lines("-n", "4"))


class Output(Replay):
    def on_terminal(self, *words, env=None):
        ours, theirs = pty.openpty()
        with subprocess.Popen([SYSDRILL, "-r", CAPTURE, *words], stdout=theirs, stderr=theirs,
                              env={**os.environ, "NO_COLOR": "", **(env or {})}):
            os.close(theirs)
        with open(ours, "rb", buffering=0) as terminal:
            return terminal.read(4096).decode()

    def test_colour_is_for_a_terminal(self):
        self.assertRegex(self.on_terminal("-n1", ACCEPTS),
                         r"\x1b\[01;32mnginx\x1b\[00m \(\x1b\[01;36m(\d+)\x1b\[00m\.\1\) < .*\r\n\x1b\[00m$")
        for plain in [self.on_terminal("-n1", ACCEPTS, env={"NO_COLOR": "1"}),
                      self.on_terminal("-n1", "--color=never", ACCEPTS),
                      self.on_terminal("-n1", "--color", "false", ACCEPTS)]:
            self.assertRegex(plain, r"^[^\x1b]* nginx \((\d+)\.\1\) < [^\x1b]*$")
        self.assertEqual(json.loads(self.on_terminal("-n1", "-j", ACCEPTS))["proc.name"], "nginx")
        self.assertIn("\x1b[01;32mnginx", self.lines("-n1", "--color", ACCEPTS, env={"NO_COLOR": "1"})[0])

    def test_a_recording_is_not_written_to_a_terminal(self):
        self.assertIn("redirect it", self.on_terminal("-w", "-"))

    def test_the_format_in_force(self):
        self.assertEqual(self.lines("-pp"),
                         ["*%evt.num %evt.outputtime %evt.cpu %proc.name (%thread.tid) %evt.dir %evt.type %evt.info"])
        self.assertIn("%container.name (%container.id)", self.lines("-p%evt.num", "-pc", "-pp")[0])
        self.assertEqual(self.lines("-pk", "-p%evt.num", "-pp"), ["%evt.num"])

    def test_the_summary(self):
        self.assertEqual(self.lines("-q", "-S", ACCEPTS),
                         ["-" * 22, "Event           #Calls", "-" * 22, f"< accept4         {ACCEPT_COUNT}"])

    def test_the_totals(self):
        self.assertRegex(self.sysdrill("-r", CAPTURE, "-qv", ACCEPTS).stderr,
                         r"^Driver Events:0\nDriver Drops:0\nSuppressed by Comm:0\n"
                         rf"Elapsed time: \d+\.\d{{3}}, Captured Events: {ACCEPT_COUNT}, \d+\.\d\d eps\n$")

    def test_progress_ends_at_a_hundred(self):
        self.assertTrue(self.sysdrill("-r", CAPTURE, "-q", "--progress").stderr.endswith("\r100.00\n"))

    def test_a_closed_pipe_ends_quietly(self):
        for words in ["", "-c echo_fds", "-w - 2>/dev/null"]:
            with self.subTest(words):
                result = self.command("bash", "-c", f'set -o pipefail; "$0" -r "$1" {words} | head -c1', SYSDRILL, CAPTURE)
                self.assertEqual((result.status, len(result.stdout_bytes), result.stderr), (0, 1, ""))

    def test_a_failed_write_is_an_error(self):
        for words in ["", "-n1", "-c topprocs_net", "-c echo_fds", "-h", "-w -"]:
            with self.subTest(words):
                result = self.command("bash", "-c", f'"$0" -r "$1" {words} >/dev/full', SYSDRILL, CAPTURE)
                self.assertEqual(result.status, 1)
                self.assertIn("cannot write", result.stderr)

    def test_a_signal_lets_the_chisel_finish(self):
        with subprocess.Popen([SYSDRILL, "-r", "-", "-c", "topprocs_net"], stdin=subprocess.PIPE,
                              stdout=subprocess.PIPE) as reader:
            # Far more than a pipe holds, so most of it has been read when this returns.
            reader.stdin.write(self.sysdrill("-r", CAPTURE, "-w", "-").stdout_bytes)
            reader.stdin.flush()
            reader.send_signal(signal.SIGINT)
            self.assertIn(b"nginx", reader.stdout.read())
            self.assertEqual(reader.wait(), 0)
