#!/usr/bin/env python3
"""add_release.py VERSION PUBLISHED keeps a release's C interface as releases/VERSION.tar.xz.

PUBLISHED is the folder build/published, as `make libraries` leaves it in that release's source.
"""

import io
import sys
import tarfile
from pathlib import Path

from interface import LIBRARIES, RELEASES, Headers, describe


def add_release(version: str, published: Path) -> None:
    headers = Headers([published / "include"])
    files = {str(path.relative_to(published)): path.read_bytes() for path in published.glob("include/*/*.h")}
    files |= {f"lib{name}.abi": describe(published / f"lib/lib{name}.so", headers).encode() for name in LIBRARIES}
    with tarfile.open(RELEASES / f"{version}.tar.xz", "x:xz") as archive:
        for name, content in sorted(files.items()):
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    try:
        add_release(sys.argv[1], Path(sys.argv[2]))
    except (OSError, RuntimeError) as error:
        sys.exit(f"add_release.py: {error}")
