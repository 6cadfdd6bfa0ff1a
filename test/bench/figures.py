"""A measured figure beside its target, and the table of them."""

from dataclasses import dataclass
from typing import Callable, Optional

from harness.outcomes import say


class Invalid(Exception):
    """A run that must not be counted, such as one that dropped events."""


@dataclass(frozen=True)
class Figure:
    row: str
    subject: str  # what was measured: an engine, or "sysdrill"
    value: float
    unit: str
    peer: Optional[float] = None  # sysdig's figure, in the same unit
    verdict: str = ""  # the comparison and its target, in words
    met: Optional[bool] = None


Wanted = Callable[[str], bool]


def number(value: Optional[float]) -> str:
    if value is None:
        return ""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def print_heading(title: str) -> None:
    say(f"\n{title}\n{'row':<28}{'':<12}{'figure':>10}{'sysdig':>10}  {'unit':<14}against its target")


def print_figure(figure: Figure) -> None:
    mark = {None: "", True: ": met", False: ": MISSED"}[figure.met]
    say(f"{figure.row:<28}{figure.subject:<12}{number(figure.value):>10}{number(figure.peer):>10}  "
        f"{figure.unit:<14}{figure.verdict}{mark}".rstrip())


def driver_count(name: str, report: str) -> int:
    """Both tracers say how many Events and Drops there were when given -v."""
    for line in report.splitlines():
        if line.startswith(f"Driver {name}:"):
            return int(line.partition(":")[2])
    raise Invalid(f"the tracer gave no count of {name.lower()}:\n{report}")
