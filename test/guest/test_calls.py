"""Every decoded system call, against the lines that programs/calls_*.c state for it."""

import json
import re
import sys
from collections import defaultdict, namedtuple

from harness import ROOT, GuestTest, scap_blocks

sys.path.insert(0, str(ROOT / "driver/schema/generator"))
from parse import parse  # noqa: E402

PROGRAMS = sorted(path.stem for path in (ROOT / "test/guest/programs").glob("calls_*.c"))
NOT_CALLS = {"switch", "signaldeliver", "page_fault", "procexit"}
CANNOT_FAIL = set("alarm brk exit exit_group getuid geteuid getgid getegid munlockall umask".split())
# These need a newer kernel, a boot option, or a module or swap space to spare.
MAY_NOT_SUCCEED = {
    *("fchmodat2", "setxattrat", "getxattrat", "listxattrat", "removexattrat", "open_tree_attr"),
    *("memfd_secret", "init_module", "finit_module", "delete_module", "swapon", "swapoff"),
    *("clock_settime", "rt_sigsuspend"),  # the first would disturb the capture, and the second never does
}
# A kernel that is built without a call must refuse it, and the rest of its line stays as stated.
LEFT_OUT = {
    "5.10": {"epoll_pwait2", "landlock_create_ruleset", "mount_setattr"},
    "6.12-debug": {"fanotify_init", "fanotify_mark", "keyctl", "landlock_create_ruleset", "quotactl", "swapon", "swapoff"},
}

Expectation = namedtuple("Expectation", "program tid marker call result lines fields")


def read_expectation(left_out, program, text):
    tid, marker, call, result, stated = text.split(" ", 4)
    stated, _, fields = stated.replace("$", result).partition(" | ")
    if marker == "0":
        lines = [stated]
    elif re.match(r"\w+\(", stated):
        return Expectation(program, int(tid), int(marker), call, result, ["> **", "< **"], {"call": f"{stated} <*>"})
    else:
        enter, returns, exit = stated.partition(" < ")
        if call.partition(":")[2] in left_out:
            exit, fields = re.sub(r"=\S+", "=-38(ENOSYS)", exit, count=1), ""
        lines = [f"> {enter}"] + [f"< {enter.split()[0]} {exit}"] * bool(returns)
    fields = dict(field.split("=", 1) for field in fields.split())
    return Expectation(program, int(tid), int(marker), call, result, lines, fields)


def matches(pattern, text):
    wildcards = {"**": ".*", "*": r"\S*"}
    parts = re.split(r"(\*\*?)", pattern.rstrip())
    return re.fullmatch("".join(wildcards.get(part) or re.escape(part) for part in parts), text) is not None


def line_of(event):
    """Without what state adds: the names of descriptors, and the whole of a relative path."""
    line = f"{event['evt.dir']} {event['evt.type']} {event['evt.info'] or ''}"
    return re.sub(r"\(<\w*>[^)]*\)|\(/[^)]*\)|(?<==)(\w+)\(\1\)", r"\1", line).rstrip()


def field_of(event, name):
    return event["evt.call" if name == "call" else f"evt.arg.{name}"] or "<NA>"


def schema_events():
    return parse(sorted((ROOT / "driver/schema").glob("**/*.schema"))).events


def decoded_calls():
    """Those with parameters of their own kind, as opposed to raw arguments."""
    for event in schema_events():
        is_raw = event.is_generic and all("raw" in param.marks for param in event.enter[2:])
        if not is_raw or "was_raw" in event.marks:
            yield from event.calls


class Calls(GuestTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.has_32_bits = cls.guest.architecture == "amd64"
        cls.programs = PROGRAMS + [f"{name}32" for name in PROGRAMS] * cls.has_32_bits
        script = "; ".join(f"{name} one two > {name}.txt || exit" for name in cls.programs)
        options = "--page-faults" if cls.has_32_bits else ""
        cls.guest.check(f"sysdrill -w calls.scap {options} --run sh -c '{script}'", timeout=300)
        cls.capture = cls.guest.fetch("/tmp/calls.scap")
        stated = cls.guest.check("grep '' calls_*.txt").splitlines()
        cls.left_out = LEFT_OUT.get(cls.guest.kernel, set())
        cls.expectations = [read_expectation(cls.left_out, *line.split(".txt:", 1)) for line in stated]
        cls.threads = None

    def events_of(self, tid):
        if self.threads is None:
            names = {name for expectation in self.expectations for name in expectation.fields} - {"call"}
            fields = "thread.tid evt.dir evt.type evt.info evt.call".split() + [f"evt.arg.{name}" for name in names]
            replay = self.sysdrill("-r", self.capture, "-j", "-p", "*%" + " %".join(fields))
            self.assertEqual(replay.status, 0, replay.stderr)
            type(self).threads = defaultdict(list)
            for event in map(json.loads, replay.stdout.splitlines()):
                self.threads[event["thread.tid"]].append((line_of(event), event))
        return self.threads[tid]

    def candidates(self, expectation):
        """Each run of events that could be the one meant."""
        events = self.events_of(expectation.tid)
        if not expectation.marker:
            name = expectation.lines[0].split()[1]
            return [[entry] for entry in events if entry[1]["evt.type"] == name] or [[]]
        calls = [entry for entry in events if entry[1]["evt.type"] not in NOT_CALLS]
        marker = f"> sched_get_priority_max arg0={1000 + expectation.marker:X}"
        starts = [at + 2 for at, (line, _) in enumerate(calls) if line == marker]
        return [calls[at : at + len(expectation.lines)] for at in starts] or [[]]

    def difference(self, expectation):
        wanted = expectation.lines + [f"{name}={value}" for name, value in expectation.fields.items()]
        for events in self.candidates(expectation):
            shown = [line for line, _ in events]
            shown += [f"{name}={field_of(events[-1][1], name)}" for name in expectation.fields if events]
            if len(shown) == len(wanted) and all(map(matches, wanted, shown)):
                return None
        pairs = [(a, b) for a, b in zip(wanted, shown + ["nothing"] * len(wanted)) if not matches(a, b)]
        return "\n".join(f"{expectation.program}\n  wanted {a}\n   shown {b}" for a, b in pairs)

    def test_each_call_shows_the_line_that_its_program_states(self):
        self.assertEqual({expectation.program for expectation in self.expectations}, set(self.programs))
        differences = list(filter(None, map(self.difference, self.expectations)))
        if differences:
            self.fail("\n" + "\n".join(differences))

    def test_sysdig_reads_every_call_to_the_end(self):
        self.assertEqual(self.command("sysdig", "-r", self.capture, "-q").status, 0)

    def fields_that_ask_for_no_enter(self):
        names = re.findall(r"^\| `([\w.]+)` ", self.sysdrill("--list-markdown").stdout, re.MULTILINE)
        for name in names + [f"evt.arg[{position}]" for position in range(12)]:
            plan = self.sysdrill("--explain", "-p", f"%{name}", "evt.dir=< and evt.type=read")
            if plan.status == 0 and "only to time or complete" not in plan.stdout and name != "evt.num":
                yield name

    def test_a_field_that_asks_for_no_enter_is_the_same_without_it(self):
        enters = {0} | {event.number for event in schema_events() if event.is_syscall}
        exits_alone = self.scratch / "exits.scap"
        exits_alone.write_bytes(scap_blocks.without_types(self.capture.read_bytes(), enters))
        fields = list(self.fields_that_ask_for_no_enter())
        self.assertLessEqual({"fd.name", "fs.path.name", "evt.arg[1]", "evt.outputtime"}, set(fields))
        whole, alone = (self.sysdrill("-r", capture, "-j", "-p", "*%" + " %".join(fields), "evt.dir=<").stdout.splitlines()
                        for capture in (self.capture, exits_alone))
        self.assertGreater(len(whole), 1000)
        differences = set()
        for ours, theirs in zip(whole, alone, strict=True):
            if ours != theirs:
                ours, theirs = json.loads(ours), json.loads(theirs)
                differences |= {f"{name} of {ours['evt.type']}" for name in fields if ours[name] != theirs[name]}
        self.assertFalse(differences)

    def test_no_decoded_call_lacks_a_test(self):
        outcomes = defaultdict(set)
        for expectation in self.expectations:
            outcomes[expectation.call].add("failing" if "(" in expectation.result else "succeeding")
        missing = []
        for call in decoded_calls():
            if ("x86_64" if self.has_32_bits else "arm64") in call.numbers:
                wanted = {"failing"} if call.name not in CANNOT_FAIL else set()
                wanted |= {"succeeding"} if call.name not in MAY_NOT_SUCCEED | self.left_out else set()
                missing += [f"{call.name} {outcome}" for outcome in wanted - outcomes[f"64:{call.name}"]]
            if self.has_32_bits:
                ways = {"i386": f"32:{call.name}", "socketcall": f"32:socketcall.{call.name}"}
                missing += [name for key, name in ways.items() if key in call.numbers and not outcomes[name]]
        self.assertEqual(missing, [])
