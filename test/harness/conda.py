"""Programs that Debian lacks, from conda-forge, for slow tests."""

import shutil
import unittest
from pathlib import Path

from . import cache


def programs(*packages: str) -> Path:
    """The folder of their commands. Without micromamba the test is skipped."""
    def install(folder: Path) -> None:
        if not shutil.which("micromamba"):
            raise unittest.SkipTest(f"micromamba is needed to install {', '.join(packages)}")
        cache.run(["micromamba", "create", "-q", "-y", "-p", folder / "tree", "--override-channels", "-c", "conda-forge",
                   *packages])

    return cache.entry(f"conda-{packages[0]}", packages, install) / "tree/bin"
