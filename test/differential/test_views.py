"""The stock views against csysdig's. docs/screen.md lists the differences, and each is checked here by another route."""

import json
import re
import shutil
from collections import Counter
from pathlib import Path

from harness import BUILD, slow
from peer import ENVIRONMENT, DifferentialTest, scratch

PEER_VIEWS = {"SYSDIG_CHISEL_DIR": "/usr/share/sysdig/chisels"}
NEEDS_A_CLIENT = re.compile("mesos|marathon|spans|traces|kubernetes_(?!pods)")
REFUSED_FILTER = "port_bindings"  # it tests for a value that fd.typechar never has here
QUICK = ["libs-curl_google.scap", "sysflow-nginx.scap", "sysflow-mpm-event-cold_start_capture.scap"]
# The samples that csysdig makes up pass for the exits of a call named sysdigevent.
EXITS = "evt.dir=< and syscall.type exists and evt.type!=sysdigevent"
MOVES = "evt.is_io=true and evt.dir=<"

# For each view: the columns that are corrections, and the filters under which csysdig gets some of them right.
CPU = {"CPU": None, "TOT": None, "SYS": None}
BYTES = {"FILE": MOVES, "NET": MOVES}
CORRECTED = {
    "procs": {**CPU, **BYTES}, "threads": {**CPU, **BYTES}, "procs_cpu": {**CPU, "USER": None, "SYSCALLS": EXITS},
    "procs_errors": {}, "procs_fd_usage": {}, "page_faults": {},
    "containers": {**CPU, **BYTES, "PROCS": None, "THREADS": None}, "containers_errors": {},
    "files": {"OPENS": None}, "directories": {"OPENS": None}, "io_by_type": {"IOPS": EXITS}, "slow_io": {},
    "connections": {"IOPS": EXITS, "LIP": None, "LPORT": None, "RIP": None, "RPORT": None},
    "sports": {"IO CALLS": EXITS}, "backlog": {"BACKLOG": None, "BACKLOG_PCT": None}, "errors": {},
    "syscalls": {"CALLS/S": EXITS, "AVG TIME": EXITS}, "syscall_procs": {"CALLS/S": EXITS},
    "file_opens": {}, "incoming_connections": {}, "spy_users": {}, "spy_syslog": {},
}

# What differs because a field does, by its row in docs/compatibility.md: the captures, and the columns or the keys.
CORRECTED_FIELDS = {
    "Counters of a new thread": ("setns|setuid|full|preforked-cold", "VIRT|RES|MINOR|MAJOR"),
    "Close-on-exec": ("alpine|setns", "OPEN|PCT|OPS|IOPS|ERRORS|OTHER"),
    "A second connect": ("ipv6_client|setns", ".*->.*:(0|53)|53|IOPS|IO CALLS"),
    "CLONE_PARENT": ("full", "PPID|SHELL|10301|7539"),
    "Directory of a relative name": ("files", "|/"),
    "Doubled slashes": ("setns", "FILE"),
    "Socket options": ("nginx", "IOPS|IO CALLS|TIME"),
}
# The same for the rows of docs/screen.md that CORRECTED and is_listed() do not cover.
CORRECTED_VIEWS = {
    "A process's command, user and parent": ("full|setns|setuid|alpine|rename|objectstore", "Command|USER|PPID"),
    "Sizes from 4 GiB": ("rename", "VIRT"),
    "Times from a minute": ("event-full", "TOT TIME"),
    "Page faults": ("sample", "MINOR"),
}


def is_listed(capture, view, key, what, theirs, ours):
    subject = key if what in ("missing", "added") else what
    if any(re.search(captures, capture) and re.fullmatch(subjects, subject)
           for captures, subjects in [*CORRECTED_FIELDS.values(), *CORRECTED_VIEWS.values()]):
        return True
    if what == "USER":  # it has no names for some captures, and in a container takes the host's
        return theirs == "" or ours.isdigit()
    if what == "missing":
        return (view, key) == ("io_by_type", "") or (view.startswith("syscall") and theirs[1].strip() == "0ns")
    return what == "added" and (view == "file_opens" or (view.startswith("containers") and ours[-1] == ""))


class Views(DifferentialTest):
    def run_view(self, program, capture, *words, env=None):
        result = self.command("timeout", "-s", "KILL", "120", program, "-r", capture, *words, cwd=Path(scratch.name),
                              env={**ENVIRONMENT, **(env or {})})
        self.assertEqual(result.status, 0, result)
        return result.stdout_bytes.decode("latin-1")

    def table(self, program, capture, view, *words, env=None):
        """The columns' names, and the rows by key. A list's key is its first cell."""
        last = json.loads(self.run_view(program, capture, "-v", view, "-j", *words, env=env))["slices"][-1]
        rows = {row["k"] if last["info"]["canDrillDown"] else row["d"][0]: row["d"] for row in last.get("data", [])}
        return [column["name"] for column in last["info"]["legend"]], rows

    def chosen(self):
        return [capture for capture in self.captures() if capture.name in QUICK]

    def differences(self, capture, view):
        names, theirs = self.table("csysdig", capture, view)
        _, ours = self.table(BUILD / "csysdrill", capture, view)
        filtered = {text: self.table("csysdig", capture, view, text)[1] for text in set(CORRECTED[view].values()) if text}
        for key in theirs.keys() ^ ours.keys():
            yield key, "missing" if key in theirs else "added", theirs.get(key), ours.get(key)
        for key in theirs.keys() & ours.keys():
            for at, name in enumerate(names):
                right = CORRECTED[view].get(name, "")
                if right is None:
                    continue
                expected = (filtered[right].get(key) or [0] * len(names))[at] if right else theirs[key][at]
                actual = ours[key][at]
                if str(expected) != str(actual) and not (isinstance(expected, float) and abs(expected - actual) < 1e-6):
                    yield key, name, expected, actual

    def test_rows(self):
        for capture in self.chosen():
            for view in CORRECTED:
                with self.subTest(capture.name, view=view):
                    unlisted = [each for each in self.differences(capture, view) if not is_listed(capture.name, view, *each)]
                    self.assertFalse(unlisted, f"{len(unlisted)} differences")

    def test_raw_lines(self):
        for capture in self.chosen():
            for view, *words in (["errors"], ["procs_errors", "evt.failed=true"], ["files", "evt.type!=openat"],
                                 ["sports", MOVES], ["syscalls", EXITS], ["procs_fd_usage", "proc.pid=1"], ["page_faults", "proc.pid=1"]):
                with self.subTest(capture.name, view=view):
                    theirs, ours = (sorted(self.run_view(program, capture, "-v", view, "--raw", *words).splitlines())
                                    for program in ("csysdig", BUILD / "csysdrill"))
                    self.assertEqual(ours, theirs)

    def test_opens_and_cpu_time_by_another_route(self):
        for capture in self.chosen():
            opened = self.peer(capture, "-p", "%fd.name", "(evt.type=open or evt.type=openat) and evt.dir=< and (fd.type=file or fd.type=directory)").stdout
            _, files = self.table(BUILD / "csysdrill", capture, "files")
            self.assertEqual({name: row[3] for name, row in files.items() if row[3]}, Counter(opened.splitlines()))
            _, processes = self.table(BUILD / "csysdrill", capture, "procs")
            for pid in [line.split()[-1] for line in self.ours(capture, "-c", "topprocs_cpu").stdout.splitlines()[2:5]]:
                # The chisel has a row for each name among a process's threads.
                rows = self.ours(capture, "-c", "topprocs_cpu", f"proc.pid={pid}").stdout.splitlines()[2:]
                share = sum(float(row.split("%")[0]) for row in rows)
                self.assertAlmostEqual(processes[pid][2], share, delta=0.01 * len(rows) + share / 100)

    def test_its_own_views_run_on_ours(self):
        capture = self.shared("captures/sysflow-mpm-event-cold_start_capture.scap")
        listed = json.loads(self.run_view(shutil.which("csysdig"), capture, "--list-views", "-j"))
        ours = {view["id"] for view in json.loads(self.run_view(BUILD / "csysdrill", capture, "--list-views", "-j"))}
        for view in (view["id"] for view in listed if not NEEDS_A_CLIENT.search(view["id"])):
            with self.subTest(view):
                self.assertIn(view, ours)
                if view == REFUSED_FILTER:
                    continue
                their_names, theirs = self.table("csysdig", capture, view)
                names, rows = self.table(BUILD / "csysdrill", capture, view, env=PEER_VIEWS)
                self.assertEqual(names, their_names)
                self.assertEqual(bool(rows), bool(theirs))
                if view in ("files", "directories", "errors", "file_opens", "incoming_connections", "spy_users"):
                    self.assertEqual(rows, theirs)


@slow
class ViewsOfEveryCapture(Views):
    def chosen(self):
        return [capture for capture in self.captures() if capture.parent.name == "captures"]

    test_raw_lines = test_opens_and_cpu_time_by_another_route = test_its_own_views_run_on_ours = None
