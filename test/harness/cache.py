"""The folder, outside the checkout, where kernels and images are made once and shared by every clone."""

import fcntl
import hashlib
import os
import subprocess
import sys
from pathlib import Path
from typing import Callable, Sequence, Union

Word = Union[str, Path]


class SetupError(Exception):
    """A kernel, an image or a build that a guest needs could not be made."""


def folder() -> Path:
    default = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "sysdrill"
    path = Path(os.environ.get("SYSDRILL_CACHE") or default)
    path.mkdir(parents=True, exist_ok=True)
    return path


def as_root(command: Sequence[Word]) -> list[Word]:
    return list(command) if os.geteuid() == 0 else ["sudo", *command]


def run(command: Sequence[Word], cwd: Union[Path, None] = None) -> str:
    """Returns what the command prints; its complaints are shown only if it fails."""
    words = [str(word) for word in command]
    environment = dict(os.environ, PATH=os.environ["PATH"] + ":/usr/sbin:/sbin")
    for name in ("MAKEFLAGS", "MFLAGS", "MAKELEVEL"):
        environment.pop(name, None)
    try:
        done = subprocess.run(words, cwd=cwd, env=environment, stdin=subprocess.DEVNULL, capture_output=True,
                              text=True, errors="replace")
    except FileNotFoundError:
        raise SetupError(f"{words[0]} is not installed; `make setup` installs it") from None
    if done.returncode != 0:
        raise SetupError(f"`{' '.join(words)}` failed:\n{done.stdout[-4000:]}{done.stderr[-8000:]}")
    return done.stdout


def remove(path: Path) -> None:
    """As root only if need be, and never into something that an interrupted build left mounted."""
    command: list[Word] = ["rm", "-rf", "--one-file-system", path]
    try:
        run(command)
    except SetupError:
        run(as_root(command))


def entry(name: str, recipe: object, make: Callable[[Path], None]) -> Path:
    """Returns the folder that `make` fills. It is made again only when the recipe changes."""
    path = folder() / f"{name}-{hashlib.sha256(repr(recipe).encode()).hexdigest()[:10]}"
    finished = path / ".finished"
    if finished.exists():
        return path
    with open(f"{path}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not finished.exists():
            print(f"  preparing {name} in {folder()} (once)", file=sys.stderr, flush=True)
            remove(path)
            path.mkdir()
            make(path)
            finished.touch()
    return path
