"""What --run costs on this machine's own kernel. Only the benchmark's own loops are traced, and only with eBPF."""

import subprocess
import tempfile
from statistics import mean, median
from typing import Iterator

from harness import BUILD, SYSDRILL

from figures import Figure, Invalid, Wanted, driver_count, number

TITLE = "This machine's kernel, with --run: real time"
NAMES = ["hardware/calls", "hardware/rate"]
MEASURE = BUILD / "test/programs/measure"
LOOPS = ("getppid", "read-write", "open-close")
CALLS = 200_000
# Room for a whole loop, which makes calls faster than any real program. The rate is found with the usual rings.
ROOMY_RINGS = ("--buffer-size", "64M")
STRACE_CALLS = 20_000
RATE_SECONDS = 1


def run_loop(tracer: list[str], loop: str, calls: int, pace: int = 0) -> tuple[float, str]:
    """Nanoseconds per call, and what the tracer had to say."""
    done = subprocess.run([*tracer, str(MEASURE), "wall", loop, str(calls), str(pace)], capture_output=True, text=True)
    if done.returncode != 0:
        raise Invalid(done.stderr.strip())
    return int(done.stdout) / calls, done.stderr


def recording(folder: str, *options: str) -> list[str]:
    return [str(SYSDRILL), "--engine", "bpf", "-v", *options, "-w", f"{folder}/bench.scap", "--run"]


def per_call(subject: str, tracer: list[str], calls: int) -> Figure:
    """A dropped event costs less than a recorded one, so runs that drop are left out."""
    times = []
    for loop in LOOPS:
        runs = [run_loop(tracer, loop, calls) for _ in range(7)]
        whole = [time for time, report in runs if subject != "sysdrill" or driver_count("Drops", report) == 0]
        if not whole:
            return Figure(NAMES[0], subject, float("nan"), "ns/call", None, f"every run of {loop} dropped", False)
        times.append(median(whole))
    return Figure(NAMES[0], subject, mean(times), "ns/call", None, "loops " + " ".join(map(number, times)))


def highest_rate(tracer: list[str]) -> Figure:
    """Slows the loop by a tenth at a time, until three runs in a row, each far longer than a ring, drop nothing."""
    pace, _ = run_loop(tracer, "getppid", CALLS)
    pace *= 0.8
    while pace < 100_000:
        rates: list[float] = []
        while len(rates) < 3:
            time, report = run_loop(tracer, "getppid", int(RATE_SECONDS * 1e9 / pace), int(pace))
            if driver_count("Drops", report):
                break
            rates.append(2e9 / time)
        else:
            return Figure(NAMES[1], "sysdrill", median(rates), "events/s", None, "one thread, -w, no drops")
        pace *= 1.1
    raise Invalid("events were dropped at every rate")


def measure(wanted: Wanted) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        if wanted(NAMES[0]):
            yield per_call("untraced", [], CALLS)
            yield per_call("sysdrill", recording(folder, *ROOMY_RINGS), CALLS)
            yield per_call("strace -f", ["strace", "-f", "-o", f"{folder}/strace"], STRACE_CALLS)
        if wanted(NAMES[1]):
            yield highest_rate(recording(folder))
