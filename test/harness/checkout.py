"""Where things are in this checkout, and how to build them."""

import fcntl
import os
import subprocess
from pathlib import Path

from .cache import SetupError

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("SYSDRILL_BUILD", "build")
SYSDRILL = BUILD / "sysdrill"
SHARED = Path(os.environ.get("SYSDRILL_SHARED") or ROOT.parent / "shared")
FIXTURES = ROOT / "test/fixtures"


def make_arguments(build: Path) -> list[str]:
    return ["make", "-s", "-C", str(ROOT), f"BUILD={os.path.relpath(build, ROOT)}"]


def make(*words: str, build: Path = BUILD) -> None:
    """Make's own output goes to stderr, so that a tool's result can be piped. Tests with one goal take turns."""
    build.mkdir(parents=True, exist_ok=True)
    with open(build / f".{Path(words[0]).name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if subprocess.run([*make_arguments(build), *words], stdout=2, close_fds=False).returncode != 0:
            raise SetupError(f"`make {' '.join(words)}` failed")
