"""How fast the bench capture is replayed, and in how much memory, beside sysdig on the same machine."""

import gzip
import os
import pty
import shutil
import subprocess
import tempfile
import time
from functools import cache
from pathlib import Path
from statistics import median
from typing import Iterator, NamedTuple, Sequence, Union

from harness import BUILD, ROOT, SHARED, SYSDRILL

from figures import Figure, Invalid, Wanted

TITLE = "Replay of the bench capture: wall time, the median of several runs"
WORK = BUILD / "bench"
PACKED = SHARED / "bench/servers.scap.gz"
NOTHING = ["proc.name=nothing"]
MANY_TERMS = " or ".join(f"proc.name=name{number}" for number in range(120))
SYSDIG_PEAK_MB = 26
ROUNDS_IN_TURN = 15

# The arguments, and how many times faster than sysdig.
AGAINST_SYSDIG: dict[str, tuple[list[str], int]] = {
    "replay/nothing": (NOTHING, 10),
    "replay/gzip": (NOTHING, 5),
    "replay/topprocs_net": (["-c", "topprocs_net"], 8),
    "replay/text": ([], 15),
    "replay/json": (["-j"], 15),
    "replay/120-terms": ([MANY_TERMS], 100),
    "replay/on_event": (["-c", str(ROOT / "test/bench/three_fields.lua")], 2),
}
# How many times as long as a scan that matches nothing.
AGAINST_SCAN = {"replay/falco": 2, "replay/1000-rules": 3}
CHISELS_AGAINST_SCAN = {"replay/requests": 3, "replay/waits": 4, "replay/conns": 4, "replay/bottlenecks": 4}
AGAINST_SCAN.update(CHISELS_AGAINST_SCAN)
EXPORT = "replay/export"
SCREEN, SCREEN_SPEED = "replay/screen", 10
NAMES = [*AGAINST_SYSDIG, *AGAINST_SCAN, EXPORT, SCREEN]


class Usage(NamedTuple):
    seconds: float
    peak_mb: float


def run_once(command: Sequence[Union[str, Path]]) -> Usage:
    """
    GNU time finds the peak, because a child of ours would start with this interpreter's. The command runs outside
    the checkout's top folder, where sysdig would find our chisels in place of its own.
    """
    with tempfile.NamedTemporaryFile("r") as peak:
        started = time.perf_counter()
        done = subprocess.run(["time", "-f", "%M", "-o", peak.name, *command], stdout=subprocess.DEVNULL,
                              stderr=subprocess.PIPE, text=True, cwd=WORK)
        seconds = time.perf_counter() - started
        if done.returncode != 0:
            raise Invalid(f"{command[0]} failed: {done.stderr}")
        return Usage(seconds, int(peak.read()) * 1024 / 1e6)


def summary(runs: Sequence[Usage]) -> Usage:
    return Usage(median(run.seconds for run in runs), max(run.peak_mb for run in runs))


def usage_of(*command: Union[str, Path]) -> Usage:
    """At least three runs, and more of a quick command, whose time is noisier."""
    runs = [run_once(command) for _ in range(3)]
    while len(runs) < 15 and sum(run.seconds for run in runs) < 2:
        runs.append(run_once(command))
    return summary(runs)


def usages_in_turn(*commands: Sequence[Union[str, Path]]) -> list[Usage]:
    """For commands that are compared with each other. A shared machine changes pace, and this hits them alike."""
    rounds = [[run_once(command) for command in commands] for _ in range(ROUNDS_IN_TURN)]
    return [summary(runs) for runs in zip(*rounds)]


@cache
def capture() -> Path:
    unpacked = WORK / "servers.scap"
    if not PACKED.exists():
        raise Invalid(f"{PACKED} is missing")
    with gzip.open(PACKED) as source, open(unpacked, "wb") as target:
        shutil.copyfileobj(source, target)
    return unpacked


def against_sysdig(name: str, with_peer: bool) -> Iterator[Figure]:
    arguments, wanted = AGAINST_SYSDIG[name]
    path = PACKED if name == "replay/gzip" else capture()
    ours = usage_of(SYSDRILL, "-r", path, *arguments)
    peer = usage_of("sysdig", "-r", path, *arguments) if with_peer else None
    if peer:
        speed = peer.seconds / ours.seconds
        yield Figure(name, "time", ours.seconds, "s", peer.seconds, f"{speed:.1f}x as fast, at least {wanted}x",
                     speed >= wanted)
    else:
        yield Figure(name, "time", ours.seconds, "s")
    yield Figure(name, "memory", ours.peak_mb, "MB", peer.peak_mb if peer else None, f"below {SYSDIG_PEAK_MB} MB",
                 ours.peak_mb < SYSDIG_PEAK_MB)


def against_scan(name: str) -> Figure:
    rules = SHARED / "rules/falco_rules.yaml"
    if name == "replay/1000-rules":
        import many_rules

        rules = WORK / "many_rules.yaml"
        rules.write_text(many_rules.rules(1000))
    question: list[Union[str, Path]] = ["-q", "--rules", rules]
    if name in CHISELS_AGAINST_SCAN:
        question = ["-c", name.removeprefix("replay/")]
    scan, seconds = (usage.seconds for usage in usages_in_turn([SYSDRILL, "-r", capture(), *NOTHING],
                                                               [SYSDRILL, "-r", capture(), *question]))
    return Figure(name, "time", seconds, "s", None,
                  f"{seconds / scan:.2f}x a scan that matches nothing, at most {AGAINST_SCAN[name]}x",
                  seconds <= scan * AGAINST_SCAN[name])


def against_json() -> Figure:
    with tempfile.TemporaryDirectory(dir=WORK) as folder:
        printing, seconds = (usage.seconds for usage in usages_in_turn([SYSDRILL, "-r", capture(), "-j"],
                                                                       [SYSDRILL, "-r", capture(), "--export", folder]))
    return Figure(EXPORT, "time", seconds, "s", None, f"{seconds / printing:.2f}x the time of -j, at most 2x",
                  seconds <= 2 * printing)


def seconds_until_drawn(program: Union[str, Path], sign: bytes) -> float:
    ours, theirs = pty.openpty()
    started = time.perf_counter()
    with subprocess.Popen([program, "-r", capture()], stdin=theirs, stdout=theirs, stderr=theirs, cwd=WORK,
                          env={**os.environ, "TERM": "xterm", "COLUMNS": "160", "LINES": "40"}) as screen:
        os.close(theirs)
        try:
            drawn = b""
            while sign not in drawn:
                drawn += os.read(ours, 1 << 16)
            return time.perf_counter() - started
        except OSError as error:
            raise Invalid(f"{program} ended before it drew its table") from error
        finally:
            screen.kill()
            os.close(ours)


def first_table(with_peer: bool) -> Figure:
    """Ours draws rows while it reads, so the sign of its whole table is the capture's length in the title."""
    capture()
    ours = median(seconds_until_drawn(BUILD / "csysdrill", b".46s") for _ in range(5))
    if not with_peer:
        return Figure(SCREEN, "time", ours, "s")
    peer = median(seconds_until_drawn("csysdig", b"mariadbd") for _ in range(3))
    return Figure(SCREEN, "time", ours, "s", peer, f"{peer / ours:.1f}x as fast, at least {SCREEN_SPEED}x",
                  peer / ours >= SCREEN_SPEED)


def measure(wanted: Wanted, with_peer: bool) -> Iterator[Figure]:
    for name in filter(wanted, AGAINST_SYSDIG):
        yield from against_sysdig(name, with_peer)
    yield from map(against_scan, filter(wanted, AGAINST_SCAN))
    if wanted(EXPORT):
        yield against_json()
    if wanted(SCREEN):
        yield first_table(with_peer)
