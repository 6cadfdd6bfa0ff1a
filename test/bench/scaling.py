"""Whether the cost of an event stays put as captures, tables and machines grow."""

import os
import subprocess
from statistics import median
from typing import Iterator, NamedTuple

from harness import BUILD, SYSDRILL

from figures import Figure, Wanted, number
from replay import WORK, Usage, usages_in_turn

TITLE = "Scaling, on synthetic input"
PROGRAMS = BUILD / "test/bench/programs"
EVENTS = 2_000_000
# It needs the thread and the descriptor of every event.
FILTER = "proc.name=nothing or fd.name=nothing"


class Shape(NamedTuple):
    threads: int = 100
    descriptors: int = 1000
    events: int = EVENTS


def replay(*shapes: Shape) -> list[Usage]:
    paths = [WORK / f"synthetic{index}.scap" for index in range(len(shapes))]
    try:
        for path, shape in zip(paths, shapes):
            subprocess.run([PROGRAMS / "synthetic_capture", path, *map(str, shape)], check=True)
        os.sync()  # or writing them back competes with the replay
        return usages_in_turn(*([str(SYSDRILL), "-r", str(path), FILTER] for path in paths))
    finally:
        for path in paths:
            path.unlink(missing_ok=True)


def nanoseconds_per_event(small: Shape, large: Shape) -> tuple[float, float]:
    """Less the time that loading the tables takes."""
    usages = replay(small, small._replace(events=0), large, large._replace(events=0))
    first, second = ((whole.seconds - empty.seconds) * 1e9 / EVENTS for whole, empty in (usages[:2], usages[2:]))
    return first, second


def merge(rings: int) -> float:
    command = [str(PROGRAMS / "merge_rings"), str(rings), str(EVENTS)]
    return median(float(subprocess.check_output(command)) for _ in range(5))


def growth(name: str, subject: str, unit: str, small: float, large: float, start: str, allowed: float) -> Figure:
    return Figure(name, subject, large, unit, None,
                  f"{large / small:.2f}x the {number(small)} of {start}, at most {allowed:g}x", large <= small * allowed)


def length(name: str) -> Iterator[Figure]:
    """A tenth is allowed for noise."""
    short, long = replay(Shape(), Shape(events=10 * EVENTS))
    yield growth(name, "time", "s", short.seconds, long.seconds, "a tenth as many events", 11)
    yield growth(name, "memory", "MB", short.peak_mb, long.peak_mb, "a tenth as many events", 1.1)


def threads(name: str) -> Iterator[Figure]:
    yield growth(name, "50,000", "ns/event", *nanoseconds_per_event(Shape(), Shape(threads=50_000)),
                 "100 threads", 2)


def descriptors(name: str) -> Iterator[Figure]:
    yield growth(name, "100,000", "ns/event", *nanoseconds_per_event(Shape(), Shape(descriptors=100_000)),
                 "1,000 descriptors", 2)


def rings(name: str) -> Iterator[Figure]:
    yield growth(name, "256", "ns/event", merge(2), merge(256), "2 rings", 3)


ROWS = {f"scaling/{row.__name__}": row for row in (length, threads, descriptors, rings)}
NAMES = list(ROWS)


def measure(wanted: Wanted) -> Iterator[Figure]:
    for name in filter(wanted, ROWS):
        yield from ROWS[name](name)
