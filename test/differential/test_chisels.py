"""Our chisels' numbers against sysdig's, and sysdig's own chisels on our host. docs/compatibility.md has the why."""

import json
import os
import re
import unittest
from collections import Counter
from pathlib import Path

from harness import ROOT, SYSDRILL
from peer import ENVIRONMENT, DifferentialTest, peer_program

PEER_CHISELS = Path("/usr/share/sysdig/chisels")
NOT_CALLS = {"procinfo", "procexit", "signaldeliver", "sysdigevent", "container", "switch", "drop"}
WAITS = {"poll", "ppoll", "select", "pselect6", "epoll_wait", "epoll_pwait", "nanosleep", "clock_nanosleep", "futex",
         "wait4", "waitid", "accept", "accept4", "rt_sigsuspend", "rt_sigtimedwait", "pause", "restart_syscall"}


class ChiselComparison(DifferentialTest):
    def captures(self):
        """sysdig takes the descriptor from the enter event, so it misreads files that have none."""
        return [capture for capture in super().captures() if "exit-only" not in capture.name]

    def run_chisel(self, program, capture, *words, env=None):
        """In an empty folder, or sysdig would take the checkout's ./chisels for its own."""
        result = self.command(program, "-r", capture, *words, cwd=self.scratch, env={**ENVIRONMENT, **(env or {})})
        self.assertEqual(result.status, 0, result)
        return result.stdout_bytes.decode("latin-1")

    def both(self, capture, *words):
        return [self.run_chisel(program, capture, *words) for program in (peer_program(), SYSDRILL)]

    def peer_events(self, capture, layout, condition):
        return [line.split("|") for line in self.run_chisel(peer_program(), capture, "-p", layout, condition).splitlines()]


def tables_of(text):
    tables, text = [], text.strip()
    while text:
        table, end = json.JSONDecoder().raw_decode(text)
        # A relative path under an unknown directory is marked so. A row of 0% says nothing.
        tables.append({tuple(key.removeprefix("<UNKNOWN>/") for key in row[:-1]): row[-1]
                       for row in table.get("data", []) if row[-1]})
        text = text[end:].lstrip()
    return tables


def lines_of(text):
    return [line.rstrip() for line in re.sub(r"\x1b\[\d*m", "", text).split("\n") if line.strip()]


class TopTables(ChiselComparison):
    def compare(self, chisels, keep=lambda key: True, condition=()):
        """Runs them all at once. Which of several equal rows falls off the end of a table is open."""
        words = [word for chisel in chisels for word in ["-c", *chisel.split()]]
        compared = Counter()
        for capture in self.captures():
            for chisel, theirs, ours in zip(chisels, *map(tables_of, self.both(capture, "-j", *words, *condition)), strict=True):
                theirs, ours = ({key: value for key, value in table.items() if keep(key)} for table in (theirs, ours))
                floor = max(min(table.values(), default=0) for table in (theirs, ours)) if len(ours) >= 10 else 0
                theirs, ours = ({key: value for key, value in table.items() if value > floor} for table in (theirs, ours))
                with self.subTest(chisel, capture=capture.name):
                    self.assertEqual(ours, theirs)
                compared[chisel] += len(ours)
        self.assertGreater(min(compared.values()), 0, compared)

    def test_bytes_time_and_errors(self):
        self.compare(["topprocs_net", "topprocs_file", "topprocs_errors", "topconns", "topports_server",
                      "topfiles_bytes", "fdbytes_by fd.type", "httptop"])
        self.compare(["topfiles_time", "fdtime_by proc.name"], condition=["evt.is_io=true"])

    def test_containers_whose_names_are_known(self):
        self.compare(["topcontainers_net", "topcontainers_file", "topcontainers_error"],
                     keep=lambda key: not re.fullmatch("[0-9a-f]{12}", key[0]))

    def test_calls_but_not_other_events_or_idle_waits(self):
        self.compare(["topscalls", "topscalls_time"], keep=lambda key: key[0] not in NOT_CALLS | WAITS)

    def test_the_text_is_the_same_to_the_byte(self):
        capture = self.shared("captures/sysflow-objectstore-upload.scap")
        for words in ["topprocs_net"], ["topports_server", "-pc"], ["topcontainers_net"]:
            with self.subTest(words):
                self.assertEqual(*map(sorted, map(str.splitlines, self.both(capture, "-c", *words))))

    def test_cpu_time_is_the_peers_and_what_lies_beyond_the_samples(self):
        compared = 0
        for capture in self.captures():
            for chisel in "topprocs_cpu", "topcontainers_cpu":
                (theirs,), (ours,) = map(tables_of, self.both(capture, "-j", "-c", chisel))
                for key in theirs.keys() & ours.keys() if len(ours) >= 10 else theirs:
                    with self.subTest(chisel, capture=capture.name, key=key):
                        self.assertGreaterEqual(ours[key], theirs[key])
                    compared += 1
        self.assertGreater(compared, 50)

    def test_file_errors_are_those_that_the_peer_prints_as_events(self):
        for capture in self.captures():
            events = self.peer_events(capture, "%fd.name", "evt.failed=true and (evt.type in (open, openat, creat) or "
                                      "(fd.type=file and evt.res!=EBADF))")
            # An lseek that gives ESPIPE shows that this descriptor is not the file that the peer names.
            events = [event for event in events if event != ["/usr/local/bin/httpd-foreground"]]
            ours, = tables_of(self.run_chisel(SYSDRILL, capture, "-j", "-c", "topfiles_errors"))
            if len(ours) < 100:
                with self.subTest(capture.name):
                    self.assertEqual(sorted(ours.values()), sorted(Counter(map(tuple, events)).values()))

    def test_descriptor_counts_but_for_descriptor_0(self):
        for capture in self.captures():
            if capture.name != "libs-test_ipv6_client.scap":  # where the peer gives two UDP peers one name
                with self.subTest(capture.name):
                    self.assertCountEqual(*map(lines_of, self.both(capture, "-c", "fdcount_by", "proc.name", "fd.num>0")))

    def test_nginx_sends_what_ab_receives(self):
        theirs, ours = ({name: sum(value for key, value in tables_of(text)[0].items() if key[0] == name)
                         for name in ("ab", "nginx")} for text in self.both(self.bench_capture(), "-j", "-c", "topprocs_net"))
        self.assertEqual((ours["ab"], ours["nginx"]), (theirs["ab"], theirs["ab"]))
        self.assertEqual(f"{ours['nginx'] / 2**20:.2f}", "7.94")
        self.assertLess(theirs["nginx"], ours["nginx"] * 0.4)


class Lines(ChiselComparison):
    def compare(self, words, prepare=lambda lines: lines, skip=()):
        """`prepare` leaves what is to be equal."""
        compared = 0
        for capture in self.captures():
            if capture.stem not in skip:
                theirs, ours = (prepare(lines_of(text.replace("<UNKNOWN>/", ""))) for text in self.both(capture, "-c", *words))
                with self.subTest(words, capture=capture.name):
                    self.assertEqual(ours, theirs)
                compared += len(ours)
        self.assertGreater(compared, 0)

    def test_payloads(self):
        self.compare(["echo_fds"], skip=["libs-test_ipv6_client"])
        self.compare(["spy_file"], lambda lines: [line for line in lines if re.match(r"[\d:.]{18} \S+\(\d+\) [RW] ", line)])
        self.compare(["spy_port", "80"], lambda lines: [line for line in lines if not line.startswith("------")])
        self.compare(["spy_logs", "-c", "spy_syslog"])
        self.compare(["stdin", "-c", "stdout", "-c", "stderr"],
                     lambda lines: re.sub(r"[^!-~]|[.]", "", "".join(lines).replace(".[00m", "")))

    def test_slow_calls(self):
        self.compare(["fileslower", "0", "evt.is_io=true and not fd.name startswith /dev/"])
        self.compare(["netlower", "0", "evt.is_io=true"], skip=["libs-test_ipv6_client"])
        self.compare(["scallslower", "1"], lambda lines: [line for line in lines if not line.endswith(" switch")])

    def test_bottlenecks_with_idle_waits(self):
        capture = self.shared("captures/sysflow-nginx.scap")
        self.assertEqual(self.run_chisel(SYSDRILL, capture, "-c", "bottlenecks", "with_waits"),
                         self.run_chisel(peer_program(), capture, "-c", "bottlenecks"))

    def test_bytes_each_second(self):
        # The capture ends in the middle of a second with I/O, which the peer leaves out.
        self.compare(["iobytes", "-c", "iobytes_file", "-c", "iobytes_net"], skip=["libs-sample"])

    def test_http_but_for_latency_and_size(self):
        self.compare(["httplog"], lambda lines: sorted(line.split(" latency=")[0] for line in lines))

    def test_shells(self):
        for capture in self.captures():
            shells = {shell for shell, in self.peer_events(capture, "%proc.loginshellid", "evt.type=execve and evt.dir=<")}
            self.assertCountEqual(lines_of(self.run_chisel(SYSDRILL, capture, "-c", "list_login_shells"))[1:], shells)
        self.compare(["spy_users"], lambda lines: [re.sub(r" \S+\) ", " ", line, count=1) for line in lines])

    def test_state(self):
        self.compare(["ps"], lambda lines: [line[:16] + " ".join(re.findall(r" ([\d.]+(?:KB|[BMGT]))(?= )", line)) for line in lines])
        self.compare(["lsof"], lambda lines: {tuple(match.groups()) for line in lines
                                              if (match := re.search(r" (\d+) +\d+ .* (\d+) +file +(/.*)", line))})
        self.compare(["netstat"], lambda lines: {(line[:30], line.split("/")[1]) for line in lines
                                                 if re.match(r"(tcp|udp) +[1-9][\d.]+:\d+ ", line)})

    def test_containers_and_those_that_start_later(self):
        for capture in self.captures():
            theirs, ours = ({line.split()[-1] for line in lines_of(text)} for text in self.both(capture, "-c", "lscontainers"))
            self.assertLessEqual(theirs, ours)
            if ours != theirs:
                self.assertLessEqual(ours - theirs, {id for id, in self.peer_events(capture, "%container.id", "evt.dir=<")})

    def test_lifetimes_that_both_know(self):
        capture = self.shared("captures/sysflow-namespaces-setns.scap")
        theirs, ours = map(lines_of, self.both(capture, "-c", "proc_exec_time"))
        self.assertGreater(len(theirs), 10)
        self.assertLessEqual(set(theirs), set(ours))


class PeersChiselsOnOurHost(ChiselComparison):
    """They are run, and never read."""

    ARGUMENTS = {"around": ["around.scap", "evt.type=bind"], "fdbytes_by": ["fd.type"], "fdcount_by": ["proc.name"],
                 "fdtime_by": ["fd.type"], "fileslower": ["0"], "netlower": ["0"], "scallslower": ["1"],
                 "spy_ip": ["127.0.0.1"], "spy_port": ["80"],
                 "table_generator": ["proc.name Name evt.count Calls evt.dir=< 5 none"]}
    NEED_A_TERMINAL = {"spectrogram", "subsecoffset"}
    # Ties at the foot of a table, tabs in text, the names of users in containers, and progress through the file.
    DIFFER_IN_DETAIL = {"topfiles_bytes", "topscalls", "topscalls_time", "topprocs_cpu", "spy_file", "ps", "lsof",
                        "wsysdig_summary"}

    def test_each_gives_what_it_gives_under_sysdig(self):
        capture = self.shared("captures/sysflow-nginx.scap")
        if not PEER_CHISELS.is_dir():
            raise unittest.SkipTest("sysdig's chisels are not installed")
        names = {name.removesuffix(".lua") for name in set(os.listdir(PEER_CHISELS)) & set(os.listdir(ROOT / "chisels"))}
        self.assertGreater(len(names), 45)
        for name in sorted(names - self.NEED_A_TERMINAL):
            words = "-c", name, *self.ARGUMENTS.get(name, [])
            theirs = self.run_chisel(peer_program(), capture, *words)
            for modules, env in ("its own", {"SYSDIG_CHISEL_DIR": str(PEER_CHISELS)}), ("ours", {}):
                with self.subTest(name, modules=modules):
                    # Through a link, so that the modules beside it are not found first.
                    link = self.scratch / f"{name}.lua"
                    link.symlink_to(PEER_CHISELS / link.name)
                    ours = self.run_chisel(SYSDRILL, capture, *words, env=env)
                    link.unlink()
                    if name in self.DIFFER_IN_DETAIL:
                        self.assertEqual(lines_of(ours)[:1], lines_of(theirs)[:1])
                        self.assertAlmostEqual(len(lines_of(ours)), len(lines_of(theirs)), delta=len(lines_of(theirs)) / 10)
                    else:
                        self.assertCountEqual(lines_of(ours), lines_of(theirs))
