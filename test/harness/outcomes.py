"""Counts the outcomes of tests and prints them as they come."""

import os
import sys
from dataclasses import dataclass, field
from typing import Sequence


@dataclass
class Tally:
    verbose: bool = False
    passed: int = 0
    failed: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)

    def add_pass(self, name: str, seconds: float = 0) -> None:
        self.passed += 1
        if self.verbose:
            say(f"ok    {name}" + (f" ({seconds:.1f} s)" if seconds >= 1 else ""))

    def add_failure(self, name: str, details: str) -> None:
        self.failed.append(name)
        say(f"FAIL  {name}\n" + "".join(f"      {line}\n" for line in details.splitlines()))

    def add_skip(self, name: str, reason: str) -> None:
        if os.environ.get("CI"):
            self.add_failure(name, f"skipped, which CI does not allow: {reason}")
        else:
            self.skipped.append(f"{name}: {reason}")

    def summary(self) -> str:
        skips = f", {len(self.skipped)} skipped" if self.skipped else ""
        return f"{self.passed} passed, {len(self.failed)} failed{skips}"


def say(text: str) -> None:
    """One write, so that parallel jobs do not mix their lines."""
    sys.stdout.buffer.write(f"{text}\n".encode(errors="backslashreplace"))
    sys.stdout.buffer.flush()


def conclude(tallies: Sequence[Tally]) -> int:
    """Prints the closing lines and returns the exit status. A run of no tests is a failure."""
    total = Tally(passed=sum(tally.passed for tally in tallies),
                  failed=[name for tally in tallies for name in tally.failed],
                  skipped=[name for tally in tallies for name in tally.skipped])
    for name in total.skipped:
        say(f"skipped: {name}")
    for name in total.failed:
        say(f"failed: {name}")
    say(total.summary())
    return 1 if total.failed or not (total.passed or total.skipped) else 0
