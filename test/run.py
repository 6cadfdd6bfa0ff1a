#!/usr/bin/env python3
"""Builds and runs tests: all of them, or the files and folders given."""

import argparse
import multiprocessing
import os
import sys
import time
import traceback
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Callable, Sequence

from harness import c_tests, cache, checkout, kernels, payload, python_tests, shared
from harness.cases import GuestTest
from harness.guest import ENGINES, PATIENCE
from harness.machine import Setup
from harness.outcomes import Tally, conclude, say

TESTS = checkout.ROOT / "test"


@dataclass
class Job:
    """What one worker does in one go."""

    name: str
    run: Callable[[Tally], None]
    kernel: str = ""
    mostly_idle: bool = False


# Workers are forked, and find their jobs here.
jobs: list[Job] = []


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("paths", nargs="*", type=Path, default=[TESTS], help="test files or folders")
    add("-k", dest="patterns", action="append", default=[], metavar="TEXT", help="Python tests whose name has this")
    add("--kernel", default="6.1", help=f"comma-separated, of {', '.join(kernels.SOURCES)}; or all (default 6.1)")
    add("--engine", default="kmod", help="kmod, bpf or all (default kmod)")
    add("--slow", action="store_true", help="also the tests marked slow")
    add("--brief", action="store_true", help="not the fuzzers, nor the tests marked lengthy")
    add("--files", default="all", help="tests on our own files, on those in ../shared, or all (default all)")
    add("--unit", default="plain", help="plain, sanitized or all (default plain)")
    add("--fuzz-seconds", type=int, default=5, help="for each fuzzer (default 5)")
    add("--no-build", action="store_true", help="use what is built")
    add("-j", "--jobs", type=int, default=1, help="how many guests or programs run at once")
    add("-v", "--verbose", action="store_true", help="name the tests that pass, too")
    arguments = parser.parse_args()
    for name, known in (("kernel", kernels.SOURCES), ("engine", ENGINES), ("unit", ("plain", "sanitized")),
                        ("files", ("own", "shared"))):
        text = getattr(arguments, name)
        setattr(arguments, name, list(known) if text == "all" else text.split(","))
        if not set(getattr(arguments, name)) <= set(known):
            parser.error(f"--{name} takes {', '.join(known)} or all, not {text}")
    for path in arguments.paths:
        if not path.exists():
            parser.error(f"{path} does not exist")
    return arguments


def files_named(pattern: str, paths: Sequence[Path]) -> list[Path]:
    found = (file for path in paths for file in (path.rglob(pattern) if path.is_dir() else [path]))
    return sorted({file.resolve() for file in found if file.match(pattern)})


def places(case: GuestTest, arguments: argparse.Namespace) -> list[tuple[str, str]]:
    """The pairs of a kernel and an engine on which to run a class."""
    engines = [engine for engine in arguments.engine if engine in case.engines]
    is_sparing = (case.costly or case.dearest) and len(engines) > 1 and (arguments.brief or len(arguments.kernel) > 1)
    pairs = [(kernel, engine) for kernel in arguments.kernel if case.suits(kernel)
             for engine in ([kernels.SOURCES[kernel].usual_engine] if is_sparing else engines)
             if engine != kernels.SOURCES[kernel].lacks_engine]
    return pairs[:1] if case.dearest and not arguments.slow else pairs


def python_jobs(arguments: argparse.Namespace, tally: Tally) -> list[Job]:
    """The guests come first, because they take longest, and of those the ones with most to do on the slowest kernels."""
    host_jobs = []
    left_out = [] if arguments.slow else ["is_slow", "is_lengthy"] if arguments.brief else ["is_slow"]
    by_guest: dict[tuple[Setup, str, bool], list[python_tests.Group]] = defaultdict(list)
    for path in files_named("test_*.py", arguments.paths):
        groups = [group for group in python_tests.load_or_report(path, arguments.patterns, left_out, tally)
                  if ("shared" if python_tests.reads_shared(group[0]) else "own") in arguments.files]
        on_host = [group for group in groups if not isinstance(group[0], GuestTest)]
        if on_host:
            host_jobs.append(Job(str(path.relative_to(TESTS)), partial(python_tests.run_on_host, on_host)))
        for group in groups:
            if isinstance(group[0], GuestTest):
                for kernel, engine in places(group[0], arguments):
                    by_guest[group[0].guest_setup(kernel), engine, group[0].mostly_idle].append(group)
    longest_first = sorted(by_guest.items(), key=lambda item: -len(item[1]) * PATIENCE.get(item[0][0].kernel, 1))
    guest_jobs = [Job(f"guest {setup.describe()}, {engine}",
                      partial(python_tests.run_in_guest, groups, setup, engine), setup.kernel, mostly_idle)
                  for (setup, engine, mostly_idle), groups in longest_first]
    return guest_jobs + host_jobs


def subjects(sources: Sequence[Path]) -> str:
    return "T=" + " ".join(source.stem.rpartition("_")[0] for source in sources)


def build(arguments: argparse.Namespace, units: Sequence[Path], fuzzers: Sequence[Path]) -> None:
    if jobs:
        checkout.make("all")
    with ThreadPoolExecutor(arguments.jobs) as builders:
        list(builders.map(payload.build, dict.fromkeys(job.kernel for job in jobs if job.kernel)))
    if units and "plain" in arguments.unit:
        checkout.make("unit-programs", subjects(units))
    if units and "sanitized" in arguments.unit:
        checkout.make("sanitized-programs", subjects(units))
    if fuzzers:
        checkout.make("fuzz-programs", subjects(fuzzers))


def processor_seconds() -> float:
    """Of this process and its finished children."""
    return sum(os.times()[:4])


def run_job(verbose: bool, index: int) -> Tally:
    job, tally, started, used = jobs[index], Tally(verbose), time.monotonic(), processor_seconds()
    try:
        job.run(tally)
    except Exception:
        tally.add_failure(job.name, traceback.format_exc())
    say(f"{job.name}: {tally.passed} ok, {len(tally.failed)} not, in {time.monotonic() - started:.0f} s "
        f"({processor_seconds() - used:.0f} s of CPU)")
    return tally


def main() -> int:
    arguments = parse_arguments()
    os.environ["SYSDRILL_SCOPED_ONLY"] = "1"
    sys.addaudithook(shared.refuse_unmarked_use)
    loading = Tally()
    units, fuzzers = files_named("*_test.c", arguments.paths), [] if arguments.brief else files_named("*_fuzz.c", arguments.paths)
    if "own" not in arguments.files:
        units, fuzzers = list(filter(c_tests.reads_shared, units)), []
    jobs.extend(python_jobs(arguments, loading))
    if not arguments.no_build:
        build(arguments, units, fuzzers)
    jobs.extend(Job(f"fuzz/{source.name}", partial(c_tests.run_fuzzer, source, arguments.fuzz_seconds))
                for source in fuzzers)
    jobs.extend(Job(f"unit/{source.name}, {kind}",
                    partial(c_tests.run_unit, source, kind == "sanitized", arguments.files))
                for kind in arguments.unit for source in units)
    work = partial(run_job, arguments.verbose)
    if arguments.jobs == 1:
        return conclude([loading, *map(work, range(len(jobs)))])
    forking = multiprocessing.get_context("fork")
    with forking.Pool(arguments.jobs) as workers, forking.Pool(1) as waiter:
        results = [(waiter if job.mostly_idle else workers).apply_async(work, [index]) for index, job in enumerate(jobs)]
        return conclude([loading, *(result.get() for result in results)])


if __name__ == "__main__":
    try:
        sys.exit(main())
    except cache.SetupError as error:
        sys.exit(f"run.py: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
