#!/usr/bin/env python3
"""floors.py USERSPACE: fails if a file includes a header that it should not know.

The compiler's include paths keep the libraries and the command apart. This checks the order inside each.
"""

import re
import sys
from pathlib import Path
from typing import Iterator

# libsinsp's floors from the bottom up, each with its public headers. Any other is the top floor's.
FLOORS: dict[str, set[str]] = {
    "ground": {"text.h"},
    "model": {"shedding.h", "sinsp.h", "tables.h"},
    "questions": {"field.h", "filter.h", "format.h", "plan.h", "stacks.h"},
    "pipeline": {"pipeline.h"},
    "consumers": set(),
}
# All that the Lua host and the screen may use of the command around them: neither the options nor the session.
OPEN_TO_CHISELS = {"display.h", "output.h", "platform.h", "words.h"}
INCLUDE = re.compile(r'^\s*#\s*include\s*(?:"([^"]+)"|<(sinsp/[^>]+)>)', re.MULTILINE)


def includes_below(folder: Path) -> Iterator[tuple[Path, str]]:
    """Leaves out the headers that are in the including file's own folder."""
    for path in sorted(folder.rglob("*.[ch]")):
        for private, public in INCLUDE.findall(path.read_text()):
            if public or "/" in private or not (path.parent / private).exists():
                yield path, private or public


def level_of(name: str) -> int:
    """-1 for a file that is on no floor."""
    first, *rest = name.removeprefix("include/").split("/")
    for level, (floor, public_headers) in enumerate(FLOORS.items()):
        if ".." not in rest and (first == floor or (first == "sinsp" and rest[0] in public_headers)):
            return level
    return len(FLOORS) - 1 if first == "sinsp" and ".." not in rest else -1


def faults(userspace: Path) -> Iterator[str]:
    library = userspace / "libsinsp"
    for path, header in includes_below(library):
        own, used = level_of(path.relative_to(library).as_posix()), level_of(header)
        if own < 0 or used < 0:
            yield f"{path}: {header if used < 0 else 'this file'} is on none of the floors {', '.join(FLOORS)}"
        elif used > own:
            yield f"{path}: {header} is on a higher floor"
    for path, header in includes_below(userspace / "cli/chisel"):
        if not header.startswith(("chisel/", "sinsp/")) and header not in OPEN_TO_CHISELS:
            yield f"{path}: the Lua host may not include {header}"
    for path, header in includes_below(userspace / "cli/top"):
        if not header.startswith(("top/", "chisel/", "sinsp/")) and header not in OPEN_TO_CHISELS:
            yield f"{path}: the screen may not include {header}"


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1]))) or 0)
