"""The stacks in a recording of test/guest/programs/leaky.c, and the chisels that read them."""

import json
import re
import xml.etree.ElementTree as ElementTree

from harness import FIXTURES, HostTest

CAPTURE = FIXTURES / "stacks-0.2.scap.zst"
SVG = "{http://www.w3.org/2000/svg}"
SLOW_SLEEP = "evt.type=nanosleep and evt.latency>100ms"


class StacksTest(HostTest):
    def output(self, *words, capture=CAPTURE):
        result = self.sysdrill("-r", capture, *words, cwd=self.scratch)
        self.assertEqual(result.status, 0, result)
        return result.stdout


class Fields(StacksTest):
    def test_the_leaf_comes_first(self):
        self.assertEqual(self.output("-p", "%evt.stack %evt.stack[1] %evt.kstack[0]", SLOW_SLEEP),
                         "syscall;wait_for_backend;serve;start_thread;clone3 wait_for_backend hrtimer_nanosleep\n")
        self.assertEqual(self.output("-p", "%evt.stack[5]", SLOW_SLEEP), "")

    def test_a_filter_finds_a_function(self):
        self.assertEqual(self.output("-p", "%evt.type", "evt.stack contains start_helper").split(), ["pipe2", "close"] * 4)

    def test_lines_have_stacks_only_on_request(self):
        plain = self.output("evt.type=nanosleep")
        printed = self.output("--stacks", SLOW_SLEEP, "evt.type=nanosleep")
        self.assertEqual(re.sub("    .*\n", "", printed), plain)
        self.assertEqual(re.findall(r"    wait_for_backend at \S*/(\w+\.c):\d+ \(/\S+/leaky\+0x\w+\)\n", printed), ["leaky.c"])
        self.assertRegex(json.loads(self.output("-j", "--stacks", "", SLOW_SLEEP))["evt.stack"], "^syscall;wait_for")

    def test_whole_calls_have_them_too(self):
        printed = self.output("--strace", "--stacks", SLOW_SLEEP, "evt.type=nanosleep")
        self.assertEqual(re.sub("    .*\n", "", printed), self.output("--strace", "evt.type=nanosleep"))
        self.assertRegex(printed, r"resumed> nanosleep.*\n    hrtimer_nanosleep \(kernel\)\n(    .*\n)+    serve at ")

    def test_traced_names_stay_text(self):
        for words in ["--stacks", ""], ["-p", "%evt.stack"], ["-c", "flamegraph", "- count"]:
            printed = self.output(*words, "evt.stack contains checkout")
            self.assertIn("JS:*checkout <cart>,.[2J", printed)

    def test_those_left_out_are_counted_on_replay(self):
        result = self.sysdrill("-r", CAPTURE, "-p", "%evt.stack", "evt.type=getppid")
        self.assertIn(f"{result.stdout.count('[left out]')} of 2002 stacks were left out", result.stderr)
        self.assertEqual(self.sysdrill("-r", CAPTURE, "evt.type=getppid").stderr, "")

    def test_a_copy_keeps_them_however_it_is_made(self):
        question = ["-p", "%evt.rawtime %evt.stack.lines%evt.kstack.lines", "evt.type in (nanosleep, openat)"]
        for name, words in {"whole": [], "filtered": ["evt.type!=getppid"], "rotated/part": ["-e", "50", "evt.type!=getppid"]}.items():
            with self.subTest(name):
                (self.scratch / "rotated").mkdir(exist_ok=True)
                self.output("-w", name, *words)
                self.assertEqual(self.output(*question, capture=name.split("/")[0]), self.output(*question))

    def test_they_are_not_counted_as_events(self):
        self.output("--stacks", "evt.type=kill", "-w", "bare")
        self.assertEqual(self.output(capture="bare"), self.output())
        self.assertIn("none of these events has a stack", self.sysdrill("-r", self.scratch / "bare", "--stacks", "").stderr)

    def test_redaction(self):
        for kinds, is_kept in {"payloads": True, "paths": False, "names": False}.items():
            self.output(f"--redact={kinds}", "-w", kinds)
            self.assertEqual(b"wait_for_backend" in (self.scratch / kinds).read_bytes(), is_kept, kinds)

    def test_mistakes(self):
        for words, message in {("--stacks", "evt.latncy>1"): "--stacks: .*evt.latency", ("--stacks", "-w", "x"): "needs a filter",
                               ("--stacks", "", "--stacks", ""): "one filter", ("--stack-rate", "0"): "--stack-rate",
                               ("-c", "flamegraph", "/missing/x.svg"): "cannot write /missing"}.items():
            result = self.sysdrill("-r", CAPTURE, *words)
            self.assertNotEqual(result.status, 0)
            self.assertRegex(result.stderr, "(?s)" + message)

    def test_the_kernel_is_asked_only_for_the_chosen_stacks(self):
        def tests(*words):
            return set(re.findall("stack: +(.*)", self.sysdrill("--explain", *words).stdout))

        self.assertEqual(tests("--stacks", "evt.latency>=1s", "-w", "x"), {"if the call takes at least 1000000000 ns"})
        self.assertEqual(tests("--no-pushdown", "-p", "%evt.stack", "proc.name=a and evt.type=kill"), {"if the name is a"})
        self.assertEqual(tests("-w", "x") | tests("--stacks", "", "-c", "topconns"), set())


class Chisels(StacksTest):
    def test_folded_stacks_add_up(self):
        lines = self.output("-c", "flamegraph", "- count", "evt.type=openat and fd.name=/etc/passwd").splitlines()
        self.assertEqual([line.split(";main;")[1] for line in lines],
                         ["leak;read_settings;open;openat() 40", "leak;render_page;open_template;open;openat() 40"])
        self.output("-c", "flamegraph", "time.folded")
        self.assertEqual(sum(int(line.split()[-1]) for line in (self.scratch / "time.folded").read_text().splitlines()),
                         sum(map(int, self.output("-p", "%evt.latency", "evt.stack exists").split())))

    def test_the_graph_is_xml_whose_boxes_stand_on_their_callers(self):
        self.output("-c", "flamegraph", "calls.svg count")
        rows, titles = {}, []
        for group in ElementTree.parse(self.scratch / "calls.svg").iter(SVG + "g"):
            box = group.find(SVG + "rect").attrib
            rows.setdefault(int(group.get("data-depth")), []).append((float(box["x"]), float(box["x"]) + float(box["width"])))
            titles.append(group.find(SVG + "title").text)
        for depth in range(1, len(rows)):
            for left, right in rows[depth]:
                self.assertTrue(any(start - 0.02 <= left and right <= end + 0.02 for start, end in rows[depth - 1]))
        self.assertTrue(any(title.startswith("JS:*checkout <cart>") for title in titles))
        self.assertTrue(any(title.startswith("render_page\n50, ") for title in titles), titles)

    def test_leaks_are_ranked(self):
        self.assertRegex(self.output("-c", "fd_leaks", "1", "evt.type!=procexit and evt.type!=close"),
                         r"^leaky \(\d+\): 30 unclosed at its end from openat, of 40 opened here\n  the oldest: /etc/passwd\n"
                         r"    open .*\n    open_template at .*\n(    .*\n)+\n1 more code paths have no more than 4 each.\n$")

    def test_leaks_without_stacks_go_by_call(self):
        self.output("--stacks", "evt.type=kill", "-w", "bare")
        result = self.sysdrill("-r", self.scratch / "bare", "-j", "-c", "fd_leaks")
        self.assertEqual([(row["evt.type"], row["unclosed"]) for row in map(json.loads, result.stdout.splitlines())],
                         [("openat", 30), ("pipe2", 4)])
        self.assertIn("record with --stacks", result.stderr)
