"""Every field that both programs have, on every event of every capture."""

import re

from differences import DESCRIPTOR_FIELDS, TITLES, explain
from harness import ROOT, SYSDRILL, HostTest, slow
from pairing import common_fields, is_exit_only, original_of, paired_events
from peer import DifferentialTest, table

# sysdig stops at a container event if it is asked for these.
SWITCH_FIELDS = ["thread.exectime", "thread.totexectime"]
SAMPLE_FIELDS = ["thread.cpu", "thread.cpu.user", "thread.cpu.system", "evt.count.procinfo", "evt.count.threadinfo"]

# Without enter events, sysdig takes each call for one on the descriptor of some earlier call.
NEEDS_ENTERS = re.compile(r"fd\.|fdlist\.|proc\.fd(opencount|usage)|"
                          r"evt\.(arg|rawarg|info|category|buflen|count\.error\.)")
# These count from the event before, and sysdig leaves out the types that it does not know.
NEEDS_EVERY_EVENT = re.compile(r"evt\.(num|deltatime)|util\.cnt")


class Fields(DifferentialTest):
    limit = 1500
    bench_limit = 6000

    def check(self, capture, fields, *words, limit):
        unexplained, wanted = {}, set(fields)
        for event in paired_events(capture, fields, *words, limit=limit):
            for field, theirs, ours in zip(event.ours.columns, event.theirs.row, event.ours.row):
                if theirs != ours and field in wanted and not explain(event, field, theirs, ours):
                    unexplained.setdefault(field, f"{event}: sysdig {theirs!r}, we {ours!r}")
        self.assertEqual(unexplained, {})

    def test_shared_captures(self):
        fields = [field for field in common_fields() if field not in SWITCH_FIELDS]
        without_enters = [field for field in fields
                          if not NEEDS_ENTERS.match(field) and not NEEDS_EVERY_EVENT.match(field)]
        for capture in self.captures():
            with self.subTest(capture.name):
                self.check(capture, without_enters if is_exit_only(capture) else fields, limit=self.limit)

    def test_bench_capture(self):
        self.check(self.bench_capture(), common_fields(), limit=self.bench_limit)

    def test_run_times(self):
        """On an exit-only capture, sysdig crashes."""
        for capture in self.captures():
            if not is_exit_only(capture) and self.peer(capture, "evt.type=switch").stdout:
                with self.subTest(capture.name):
                    self.check(capture, SWITCH_FIELDS, "evt.type=switch", limit=self.limit)

    def test_cpu_samples(self):
        for capture in self.captures():
            with self.subTest(capture.name):
                self.check(capture, SAMPLE_FIELDS, "-D", limit=self.limit)


@slow
class FieldsOfEveryEvent(Fields):
    limit = bench_limit = None


class ExitOnly(DifferentialTest):
    def test_descriptors_equal_those_of_the_original_capture(self):
        """Which the tests above compare with sysdig's."""
        fields = ["evt.rawtime", "thread.tid", *DESCRIPTOR_FIELDS, "evt.category", "evt.buflen", "evt.buffer"]
        captures = list(filter(is_exit_only, self.captures()))
        self.assertEqual(len(captures), 2)
        for capture in captures:
            expected = {row[0]: row for row in table(SYSDRILL, original_of(capture), fields, "evt.dir=<")}
            actual = {row[0]: row for row in table(SYSDRILL, capture, fields, "evt.dir=<")}
            self.assertEqual(actual, expected)


class Documentation(HostTest):
    def test_each_difference_is_listed(self):
        page = (ROOT / "docs/compatibility.md").read_text().replace("`", "")
        self.assertEqual([title for title in sorted(TITLES) if f"\n| {title} |" not in page], [])
