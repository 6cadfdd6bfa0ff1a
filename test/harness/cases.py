"""What tests derive from."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Callable, Mapping, Optional, Sequence, TypeVar, Union

from . import checkout
from .guest import ENGINES, Guest, Result
from .kernels import MAIN_KERNELS, SOURCES
from .machine import Setup
from .shared import shared_path

Marked = TypeVar("Marked")


def slow(test: Marked) -> Marked:
    """Marks a test or a class that only `make test-all` runs."""
    setattr(test, "is_slow", True)
    return test


def lengthy(test: Marked) -> Marked:
    """Marks a test or a class that `make test` leaves to `make test-wide`."""
    setattr(test, "is_lengthy", True)
    return test


class HostTest(unittest.TestCase):
    """Runs on the host, where sysdrill only reads files."""

    maxDiff = 4000
    _scratch: Optional[Path] = None

    @property
    def scratch(self) -> Path:
        """An empty folder that lasts for one test."""
        if not self._scratch:
            folder = tempfile.TemporaryDirectory(prefix="sysdrill-test-")
            self.addCleanup(folder.cleanup)
            self.addCleanup(setattr, self, "_scratch", None)  # the same test runs again in the next guest
            self._scratch = Path(folder.name)
        return self._scratch

    def fixture(self, scene: str) -> Path:
        """A scene of test/fixtures/record.py as the first release recorded it, unpacked in the scratch folder."""
        path = self.scratch / f"{scene}.scap"
        subprocess.run(["zstd", "-dqf", checkout.FIXTURES / f"{scene}-0.1.scap.zst", "-o", path], check=True)
        return path

    shared = staticmethod(shared_path)

    @staticmethod
    def command(*words: Union[str, Path], stdin: bytes = b"", env: Optional[Mapping[str, str]] = None,
                cwd: Optional[Path] = None, timeout: float = 300) -> Result:
        done = subprocess.run(words, input=stdin, capture_output=True, cwd=cwd, timeout=timeout,
                              env={**os.environ, **(env or {}), "SYSDRILL_SCOPED_ONLY": "1"})
        return Result(done.returncode, done.stdout, done.stderr)

    @classmethod
    def sysdrill(cls, *words: Union[str, Path], stdin: bytes = b"", env: Optional[Mapping[str, str]] = None,
                 cwd: Optional[Path] = None, timeout: float = 300) -> Result:
        return cls.command(checkout.SYSDRILL, *words, stdin=stdin, env=env, cwd=cwd, timeout=timeout)


class CurrentGuest:
    """Gives the runner's guest to classes and instances alike."""

    provide: Callable[[], Guest]

    def __get__(self, instance: object, owner: type) -> Guest:
        return CurrentGuest.provide()


class GuestTest(HostTest):
    """Runs once for each kernel and engine. Classes that ask for the same kind of guest share one."""

    guest = CurrentGuest()

    cpus = Setup.cpus
    memory_mib = Setup.memory_mib
    kernel_arguments = Setup.kernel_arguments
    image = Setup.image
    icount = Setup.icount
    spoils_guest = False  # the next class gets a new one
    costly = False  # a run on several kernels gives it only the usual engine of each
    dearest = False  # as costly, and but for `make test-all` only the first kernel
    mostly_idle = False  # has a guest of its own, beside those that --jobs counts

    # Where the class has a meaning. It is not counted anywhere else.
    engines: Sequence[str] = ENGINES
    kernels: Optional[Sequence[str]] = None
    architectures: Sequence[str] = ("amd64", "arm64")

    @classmethod
    def suits(cls, kernel: str) -> bool:
        return (cls.kernels is None or kernel in cls.kernels) and SOURCES[kernel].architecture in cls.architectures

    def rounds(self, most: int) -> int:
        """For a test that repeats with other seeds. Emulation is cheapest with the module on the first main kernel."""
        is_cheapest = (self.guest.kernel, self.guest.engine) == (MAIN_KERNELS[0], "kmod")
        return most if is_cheapest else max(most // 5, 2)

    @classmethod
    def guest_setup(cls, kernel: str) -> Setup:
        return Setup(kernel, cls.cpus, cls.memory_mib, cls.kernel_arguments, cls.image, cls.icount, 4 * 3600)
