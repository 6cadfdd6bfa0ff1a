"""What would break a program that was built against a release. docs/libraries.md states the rules."""

import re
import subprocess
from pathlib import Path

from interface import Headers

# Counts and limits that size nothing in a public struct. They may grow, and every other constant stays as it is.
MAY_GROW = {"SCAP_PARAM_NAME_COUNT", "SCAP_CATEGORY_COUNT", "SCAP_EFFECT_COUNT", "SCAP_SNAP_LENGTH_LIMIT",
            "SINSP_TOP_ENTRY_LIMIT"}

ABIDIFF_FAILED = 1 | 2  # of its status; the other bits say that it found changes

# The lines of abidiff's report that are no break wherever they stand.
HARMLESS = re.compile(r"\s*$|(Leaf changes|Changed leaf types|Removed/Changed/Added \w+|\w+ symbols changes) summary:"
                      r"|'(struct|enum) \w+' changed:$|\s+type size hasn't changed$"
                      r"|\s+\d+ enumerator (insertion|change)s?:$|\s+'\w+::\w+' value '-?\d+'$"
                      rf"|\s+'\w+::({'|'.join(MAY_GROW)})' from value")
GROWTH = re.compile(r"\s+type size changed from|\s+\d+ data member insertions?:$|\s+'.*', at offset \d+ \(in bits\)$")


def growing_structs(headers: Headers) -> set[str]:
    """Those that start with their own size."""
    return {name for name, members in headers.structs().items() if members[0] == "size"}


def changed_constants(released: Headers, current: Headers, scratch: Path) -> list[str]:
    names = released.enumerators() + released.macros()
    before, now = released.evaluate(names, scratch), current.evaluate(names, scratch)
    return [f"{name} was {before[name]} and is {now[name]}" for name in names
            if now[name] < before[name] or (now[name] > before[name] and name not in MAY_GROW)]


def changed_layouts(released: Headers, current: Headers, scratch: Path) -> list[str]:
    """A struct that may grow does so past its released size: an old program's padding may hold anything."""
    structs, growing = released.structs(), growing_structs(released)
    measures = [f"sizeof(struct {name})" for name in structs]
    for name, members in structs.items():
        measures += [f"offsetof(struct {name}, {member})" for member in members]
        measures += [f"sizeof(((struct {name} *)0)->{member})" for member in members]
    added = {f"offsetof(struct {name}, {member})": name for name, members in current.structs().items()
             if name in structs for member in members if member not in structs[name]}
    before, now = released.evaluate(measures, scratch), current.evaluate([*measures, *added], scratch)
    may_grow = {f"sizeof(struct {name})" for name in growing}
    return ([f"{measure} was {before[measure]} and is {now[measure]}" for measure in measures
             if now[measure] != before[measure] and measure not in may_grow] +
            [f"{offset} is {now[offset]}, within the released struct" for offset, name in added.items()
             if now[offset] < before[f"sizeof(struct {name})"]])


def changed_interfaces(released: Path, current: Path, growing: set[str]) -> list[str]:
    """abidiff's report on two descriptions, less what is allowed. A suppression file would hide too much: all the
    changes to a type of which one change is allowed."""
    done = subprocess.run(["abidiff", "--no-default-suppression", "--leaf-changes-only", "--no-added-syms",
                           "--no-show-locs", released, current], capture_output=True, text=True)
    if done.returncode < 0 or done.returncode & ABIDIFF_FAILED:
        raise RuntimeError(f"abidiff gave status {done.returncode}: {done.stderr}")
    breaks, subject = [], ""
    for line in done.stdout.splitlines():
        if line[:1].strip():
            heading = re.match(r"'(?:struct|enum) (\w+)' changed:", line)
            subject = heading[1] if heading else ""
        if not HARMLESS.match(line) and not (subject in growing and GROWTH.match(line)):
            breaks.append(f"{subject}: {line.strip()}" if subject else line.strip())
    return breaks
