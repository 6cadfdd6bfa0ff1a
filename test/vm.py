#!/usr/bin/env python3
"""Runs bash text, from the argument or standard input, in a throwaway guest that has this checkout's build.

With --keep the guest stays, and the next call with --keep finds it there and refreshes the build in it.
"""

import argparse
import sys
from contextlib import suppress
from pathlib import Path
from typing import Optional

from harness import cache, checkout, images, kernels, payload
from harness.guest import ENGINES, Guest
from harness.machine import GuestError, Machine, Setup

KEPT = checkout.BUILD / "kept-guest"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("script", nargs="?")
    add("--kernel", default=Setup.kernel, choices=kernels.SOURCES)
    add("--engine", default="kmod", choices=ENGINES)
    add("--cpus", type=int, default=Setup.cpus)
    add("--append", default="", metavar="ARGUMENTS", help="for the kernel's command line")
    add("--image", default=Setup.image, choices=images.PACKAGES)
    add("--icount", action="store_true", help="one CPU, whose clock advances a nanosecond per instruction")
    add("--timeout", type=int, default=300, metavar="SECONDS")
    add("--put", action="append", default=[], type=Path, metavar="FILE", help="copy a file into /tmp first")
    add("--fetch", action="append", default=[], metavar="PATH[:LOCAL]", help="bring a file out afterwards")
    add("--keep", action="store_true", help="use the kept guest, or start one and keep it for an hour")
    add("--stop", action="store_true", help="end the kept guest")
    add("--no-build", action="store_true", help="use what is built, and leave a kept guest's copy alone")
    return parser.parse_args()


def kept_machine() -> Optional[Machine]:
    return Machine(KEPT) if (KEPT / "pid").exists() else None


def build_what_builds(kernel: str) -> None:
    """A guest is of use for work on the module even while the program does not build, and the other way round."""
    with suppress(cache.SetupError):
        payload.build_programs(kernel, "-k", "all", "guest-programs")
    try:
        payload.build_module(kernel)
    except cache.SetupError as error:
        print(f"vm.py: {error}", file=sys.stderr)


def kept_guest(setup: Setup, engine: str, refresh: bool) -> Guest:
    machine = kept_machine()
    if machine and (KEPT / "setup").exists() and (KEPT / "setup").read_text() == repr(setup):
        if machine.answers_within(30):
            guest = Guest(machine, setup, engine)
            if refresh:
                guest.end_processes()
                guest.install_build()
            return guest
    if machine:
        machine.stop()
    guest = Guest.boot(setup, engine, KEPT)
    (KEPT / "setup").write_text(repr(setup))
    return guest


def work(guest: Guest, script: str, arguments: argparse.Namespace) -> int:
    for path in arguments.put:
        guest.put(path, path.name)
    result = guest.run(script, arguments.timeout)
    sys.stdout.buffer.write(result.stdout_bytes)
    sys.stdout.flush()
    sys.stderr.buffer.write(result.stderr_bytes)
    if warnings := guest.kernel_warnings():
        raise GuestError(f"the kernel warned:\n{warnings}")
    for path, _, local in (text.partition(":") for text in arguments.fetch):
        guest.fetch(path, local or Path(path).name)
    return result.status


def main() -> int:
    arguments = parse_arguments()
    if arguments.stop:
        if machine := kept_machine():
            machine.stop()
        return 0
    script = sys.stdin.read() if arguments.script is None else arguments.script
    setup = Setup(arguments.kernel, arguments.cpus, kernel_arguments=arguments.append, image=arguments.image,
                  icount=arguments.icount)
    if not arguments.no_build:
        build_what_builds(setup.kernel)
    if arguments.keep:
        return work(kept_guest(setup, arguments.engine, not arguments.no_build), script, arguments)
    with Guest.boot(setup, arguments.engine) as guest:
        return work(guest, script, arguments)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (cache.SetupError, GuestError, OSError) as error:
        sys.exit(f"vm.py: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
