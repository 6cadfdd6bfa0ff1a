#!/usr/bin/env python3
"""Measures the chosen rows and prints each figure beside its target. The status is 1 if a target is missed."""

import argparse
import os
import sys
from fnmatch import fnmatch
from pathlib import Path
from typing import Callable, Iterator, Sequence

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from harness import cache, checkout
from harness.guest import ENGINES
from harness.outcomes import say

import chart
import hardware
import live
import replay
import scaling
from figures import Figure, Invalid, print_figure, print_heading

NAMES = [*live.NAMES, *replay.NAMES, *scaling.NAMES, *hardware.NAMES]


def matches(name: str, pattern: str) -> bool:
    return fnmatch(name, pattern) or fnmatch(name, f"{pattern}/*")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, epilog="rows: " + " ".join(NAMES))
    parser.add_argument("rows", nargs="+", metavar="ROW", help="a row, a group such as live/calls, or a glob")
    parser.add_argument("--engine", choices=ENGINES, help="only this one")
    parser.add_argument("--no-peer", action="store_true", help="leave the other tracers out, and the targets that depend on them")
    parser.add_argument("--rounds", type=int, default=1, help="for the live rows, whose figures are their median")
    parser.add_argument("--kernel", choices=[live.PEER_KERNEL, "6.12"], default=live.PEER_KERNEL,
                        help="for the live rows; with another than the default they have no sysdig figures")
    arguments = parser.parse_args()
    for pattern in arguments.rows:
        if not any(matches(name, pattern) for name in NAMES):
            parser.error(f"no row matches {pattern}; --help lists them")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    os.environ["SYSDRILL_SCOPED_ONLY"] = "1"
    engines = [arguments.engine] if arguments.engine else ENGINES
    with_peer = not arguments.no_peer

    def wanted(name: str) -> bool:
        return any(matches(name, pattern) for pattern in arguments.rows)

    groups: list[tuple[str, Sequence[str], str, Callable[[], Iterator[Figure]]]] = [
        (live.TITLE.format(arguments.kernel), live.NAMES, "all",
         lambda: live.measure(wanted, live.Run(engines, with_peer and arguments.kernel == live.PEER_KERNEL,
                                               arguments.kernel, arguments.rounds))),
        (replay.TITLE, replay.NAMES, "all", lambda: replay.measure(wanted, with_peer)),
        (scaling.TITLE, scaling.NAMES, "bench-programs", lambda: scaling.measure(wanted)),
        (hardware.TITLE, hardware.NAMES, "guest-programs", lambda: hardware.measure(wanted, with_peer)),
    ]
    replay.WORK.mkdir(parents=True, exist_ok=True)
    figures: list[Figure] = []
    complete = True
    for title, names, target, measure in groups:
        if not any(map(wanted, names)):
            continue
        checkout.make("all", target)
        print_heading(title)
        try:
            for figure in measure():
                print_figure(figure)
                figures.append(figure)
        except Invalid as fault:
            say(f"not measured: {fault}")
            complete = False
    (replay.WORK / "chart.svg").write_text(chart.draw(figures))
    verdicts = [figure.met for figure in figures if figure.met is not None]
    say(f"\n{sum(verdicts)} of {len(verdicts)} targets met. The chart is {os.path.relpath(replay.WORK)}/chart.svg.")
    return 0 if complete and all(verdicts) else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except cache.SetupError as error:
        sys.exit(f"bench.py: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
