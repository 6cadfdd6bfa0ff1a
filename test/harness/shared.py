"""Other people's files, in a folder beside the checkout. Only tests that are marked for it can reach them."""

import os
import tempfile
import unittest
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Iterator, TypeVar

from .checkout import ROOT, SHARED

Marked = TypeVar("Marked")

RELATIVE_NAME = "../shared"
FOLDERS = {f"{form}/" for folder in (SHARED, ROOT.parent / "shared") for form in (folder, folder.resolve())
           if not ROOT.is_relative_to(form)}
REFUSAL = f"only a test that is marked @reads_shared may use {RELATIVE_NAME}; `make test` must pass without it"

is_allowed = False


def reads_shared(test: Marked) -> Marked:
    """Marks a test or a class that `make test-shared` runs, and `make test` does not."""
    setattr(test, "reads_shared", True)
    return test


@contextmanager
def allowed(allow: bool) -> Iterator[None]:
    global is_allowed
    is_allowed = allow
    try:
        yield
    finally:
        is_allowed = False


def shared_path(name: str) -> Path:
    """Without the file or folder, the test is skipped."""
    if not is_allowed:
        raise AssertionError(REFUSAL)
    if not (SHARED / name).exists():
        raise unittest.SkipTest(f"{SHARED / name} is missing")
    return SHARED / name


def refuse_unmarked_use(event: str, arguments: tuple[Any, ...]) -> None:
    """An audit hook, for the test that spells the path itself: to read it, or in a command."""
    if is_allowed:
        return
    if event in ("open", "os.listdir", "os.scandir") and isinstance(arguments[0], (str, bytes, Path)):
        words = [os.path.abspath(os.fsdecode(arguments[0]))]
    elif event == "subprocess.Popen":
        words = [*arguments[1], arguments[2] or ""]
    else:
        return
    if any(name in f"{word}/" for word in words for name in (*FOLDERS, f"{RELATIVE_NAME}/")):
        raise AssertionError(REFUSAL)


@contextmanager
def view_of_checkout(with_shared: bool) -> Iterator[Path]:
    """A working directory for a C test: links to all that the checkout has, with or without ../shared beside them."""
    with tempfile.TemporaryDirectory(prefix="sysdrill-test-") as parent:
        view = Path(parent, "checkout")
        view.mkdir()
        for entry in ROOT.iterdir():
            (view / entry.name).symlink_to(entry)
        if with_shared:
            (view / RELATIVE_NAME).symlink_to(SHARED.resolve())
        yield view
