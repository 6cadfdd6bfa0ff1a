"""A filtered or rotated recording answers every stock chisel as its source did."""

import json
import random
import re
import shutil

from chisel_stories import REQUIRED_ARGUMENTS, STOCK_CHISELS
from harness import HostTest, slow

CHECKS = [
    "proc.name=nginx", "proc.name=sysbench", "proc.name in (mariadbd, sh, cat)", "proc.name!=ab", "proc.pname=bash",
    "fd.type=file", "fd.type in (ipv4, ipv6)", "fd.port=80", "fd.name contains /etc", "fd.is_server=true",
    "evt.dir=<", "evt.is_io=true", "evt.failed=true", "evt.latency>200us", "evt.type in (execve, clone, procexit)",
    "evt.type!=futex", "user.uid!=0", "thread.ismain=true", "proc.env contains OLDPWD=/etc",
]
READ_REQUESTS = {"httplog", "httptop", "requests", "slow_requests", "wsysdig_summary"}


def random_filter(chance):
    checks = [("not " if chance.random() < 0.2 else "") + check for check in chance.sample(CHECKS, chance.randint(1, 3))]
    return chance.choice([" and ", " or ", " or "]).join(checks)


class Answers(HostTest):
    def run_well(self, *words, cwd=None):
        result = self.sysdrill(*words, cwd=cwd)
        self.assertEqual(result.status, 0, result)
        return result.stdout

    def answer(self, capture, chisel, condition):
        """What it prints, and the files that it makes."""
        folder = self.scratch / "asked"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        arguments = REQUIRED_ARGUMENTS.get(chisel, [])[:1]
        if chisel == "around":  # it makes a recording, whose bytes may differ, and needs a filter
            self.run_well("-r", capture, "-c", chisel, *arguments, condition or "evt.type=execve", cwd=folder)
            return [self.run_well("-r", path, "-p", "%evt.rawtime %evt.type", condition or "evt.dir=<") for path in folder.iterdir()]
        printed = self.run_well("-r", capture, "-c", chisel, *arguments, "--", condition, cwd=folder)
        if chisel == "bottlenecks":  # events are numbered afresh in each capture
            printed = re.sub(r"(?m)^\d+\)", "", printed)
        if chisel == "wsysdig_summary":  # the earlier slices tell the progress through the file's bytes
            # A level is read at the first event of each second, which a filter can leave out.
            metrics = json.loads(printed)["slices"][-1]["data"]["metrics"]
            printed = [metric for metric in metrics if not condition or metric["data"]["aggregation"] == "sum"]
        return printed, {path.name: path.read_bytes() for path in folder.rglob("*") if path.is_file()}

    def assert_same_answers(self, source, recording, condition, chisels):
        # The fixtures have no blocked events, and these two say so of a copy. guest/test_stuck.py has newer captures.
        for chisel in (name for name in chisels if name not in ("stuck", "overview")):
            with self.subTest(source=source.name, chisel=chisel, condition=condition):
                self.assertEqual(self.answer(recording, chisel, condition), self.answer(source, chisel, condition))

    def check_filters(self, seeds):
        recording = self.scratch / "filtered.scap"
        for seed in seeds:
            chance = random.Random(seed)
            source, condition = self.fixture(["servers", "shell"][seed % 2]), random_filter(chance)
            self.run_well("-r", source, "-w", recording, condition)
            # Requests are made from payloads, and those of the calls that a filter rejects must stay out.
            chisels = [name for name in STOCK_CHISELS if "evt." not in condition or name not in READ_REQUESTS]
            self.assert_same_answers(source, recording, condition, chisels)

    def test_random_filters(self):
        self.check_filters(range(2))

    @slow
    def test_many_random_filters(self):
        self.check_filters(range(2, 60))

    def test_the_wait_in_an_exec_that_takes_a_process_out_of_the_filter(self):
        source, recording = self.fixture("shell"), self.scratch / "filtered.scap"
        self.run_well("-r", source, "-w", recording, "proc.name=sh")
        self.assert_same_answers(source, recording, "proc.name=sh", ["waits"])

    def test_it_says_when_a_filter_has_left_requests_out(self):
        recording = self.scratch / "filtered.scap"
        for condition, is_told in ("evt.latency<200us", True), ("proc.name=nginx", False):
            self.run_well("-r", self.fixture("servers"), "-w", recording, condition)
            self.assertEqual("requests may be missing" in self.sysdrill("-r", recording, "-c", "requests").stderr, is_told)

    def test_rotated_files_that_are_joined(self):
        for scene, rotation in [("servers", ["-G", "1"]), ("shell", ["-e", "500"])]:
            source, parts = self.fixture(scene), self.scratch / scene
            parts.mkdir()
            self.run_well("-r", source, "-w", parts / "x", *rotation)
            files = sorted(parts.iterdir(), key=lambda path: int(path.name[1:]))
            self.assertGreater(len(files), 1)
            (parts / "joined").write_bytes(b"".join(path.read_bytes() for path in files))
            self.assert_same_answers(source, parts / "joined", "", STOCK_CHISELS)

    def test_a_filtered_recording_spans_what_its_source_did(self):
        source, once, twice = self.fixture("servers"), self.scratch / "once", self.scratch / "twice"
        self.run_well("-r", source, "-w", once, "proc.name=sysbench")
        self.run_well("-r", once, "-w", twice)
        for recording in (once, twice):
            self.assert_same_answers(source, recording, "proc.name=sysbench", ["topprocs_cpu", "vmstat"])
            words = ["-p", "%evt.reltime", "proc.name=sysbench"]
            self.assertEqual(self.run_well("-r", recording, *words), self.run_well("-r", source, *words))
