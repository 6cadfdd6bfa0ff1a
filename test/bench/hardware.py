"""What --run costs on this machine's own kernel. Only the benchmark's own loops are traced, and only with eBPF."""

import subprocess
import tempfile
import time
from dataclasses import replace
from statistics import mean, median
from typing import Iterator

from harness import BUILD, SYSDRILL

from figures import Figure, Invalid, Wanted, driver_count, number

TITLE = "This machine's kernel, with --run: real time"
NAMES = ["hardware/calls", "hardware/execve", "hardware/start", "hardware/rate", "hardware/gzip"]
MEASURE = BUILD / "test/programs/measure"
LOOPS = ("getppid", "read-write", "open-close")
CALLS = 200_000
# Room for a whole loop, which makes calls faster than any real program. The rate is found with the usual rings.
ROOMY_RINGS = ("--buffer-size", "64M")
STRACE_CALLS = 20_000
RATE_SECONDS = 1
SHARE_OF_PERF = 5
EXECVE_PERCENT = 10
START_SECONDS = 1.3 / 4
TRACER = [str(SYSDRILL), "--engine", "bpf", "-v"]


def run_loop(tracer: list[str], loop: str, calls: int, pace: int = 0) -> tuple[float, str]:
    """Nanoseconds per call, and what the tracer had to say."""
    done = subprocess.run([*tracer, str(MEASURE), "wall", loop, str(calls), str(pace)], capture_output=True, text=True)
    if done.returncode != 0:
        raise Invalid(done.stderr.strip())
    return int(done.stdout) / calls, done.stderr


def recording(folder: str, *options: str) -> list[str]:
    return [*TRACER, *options, "-w", f"{folder}/bench.scap", "--run"]


def per_call(row: str, subject: str, tracer: list[str], calls: int) -> Figure:
    """A dropped event costs less than a recorded one, so runs that drop are left out."""
    times = []
    for loop in LOOPS:
        runs = [run_loop(tracer, loop, calls) for _ in range(7)]
        whole = [each for each, report in runs if subject != "sysdrill" or driver_count("Drops", report) == 0]
        if not whole:
            return Figure(row, subject, float("nan"), "ns/call", None, f"every run of {loop} dropped", False)
        times.append(median(whole))
    return Figure(row, subject, mean(times), "ns/call", None, "loops " + " ".join(map(number, times)))


def highest_rate(tracer: list[str]) -> Figure:
    """Slows the loop by a tenth at a time, until three runs in a row, each far longer than a ring, drop nothing."""
    pace, _ = run_loop(tracer, "getppid", CALLS)
    pace *= 0.8
    while pace < 100_000:
        rates: list[float] = []
        while len(rates) < 3:
            each, report = run_loop(tracer, "getppid", int(RATE_SECONDS * 1e9 / pace), int(pace))
            if driver_count("Drops", report):
                break
            rates.append(2e9 / each)
        else:
            return Figure("hardware/rate", "sysdrill", median(rates), "events/s", None, "one thread, -w, no drops")
        pace *= 1.1
    raise Invalid("events were dropped at every rate")


def against(figure: Figure, untraced: Figure, limit: float, words: str) -> Figure:
    added = figure.value - untraced.value
    return replace(figure, verdict=f"{figure.verdict}; adds {number(added)}, at most {number(limit)} ({words})",
                   met=added <= limit)


def recording_per_call(folder: str, untraced: Figure, with_peers: bool) -> Iterator[Figure]:
    ours = per_call("hardware/calls", "sysdrill", recording(folder, *ROOMY_RINGS), CALLS)
    if not with_peers:
        yield ours
        return
    perf = per_call(ours.row, "perf record", ["perf", "record", "-q", "-m", "64M", "-e", "raw_syscalls:*", "-o",
                                              f"{folder}/perf.data", "--"], CALLS)
    yield against(ours, untraced, (perf.value - untraced.value) / SHARE_OF_PERF, f"1/{SHARE_OF_PERF} of perf's")
    yield perf
    yield per_call(ours.row, "strace -f", ["strace", "-f", "-o", f"{folder}/strace"], STRACE_CALLS)


def start_to_end() -> Figure:
    times = []
    for _ in range(7):
        started = time.perf_counter()
        done = subprocess.run([*TRACER, "--run", "/bin/true"], capture_output=True, text=True)
        times.append(time.perf_counter() - started)
        if done.returncode != 0:
            raise Invalid(done.stderr.strip())
    return Figure("hardware/start", "sysdrill", median(times), "s", None, f"--run /bin/true, at most {START_SECONDS} s",
                  median(times) <= START_SECONDS)


def compressed_drops(folder: str) -> Figure:
    """The loop that moves data, unslowed, for far longer than a ring holds."""
    drops = median(driver_count("Drops", run_loop(recording(folder, "-z"), "read-write", 10 * CALLS)[1]) for _ in range(3))
    return Figure("hardware/gzip", "sysdrill", drops, "drops", None, "one busy thread, -z, the usual rings: none", drops == 0)


def measure(wanted: Wanted, with_peers: bool) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        if wanted("hardware/calls") or wanted("hardware/execve"):
            yield (untraced := per_call("hardware/calls", "untraced", [], CALLS))
        if wanted("hardware/calls"):
            yield from recording_per_call(folder, untraced, with_peers)
        if wanted("hardware/execve"):
            ours = per_call("hardware/execve", "sysdrill", [*TRACER, "-q", "evt.type=execve", "--run"], CALLS)
            yield against(ours, untraced, untraced.value * EXECVE_PERCENT / 100, f"{EXECVE_PERCENT}% of the untraced")
        if wanted("hardware/start"):
            yield start_to_end()
        if wanted("hardware/rate"):
            yield highest_rate(recording(folder))
        if wanted("hardware/gzip"):
            yield compressed_drops(folder)
