"""Runs sysdrill and sysdig 0.29.3 on the same capture, and pairs up what they print."""

import gzip
import os
import shutil
import subprocess
import tempfile
import unittest
from contextlib import closing
from functools import cache
from itertools import islice
from pathlib import Path

from harness import SYSDRILL, HostTest, reads_shared

PEER_VERSION = b"0.29.3"
ENVIRONMENT = {"TZ": "UTC"}

# sysdig refuses a section header with options. The same events are in libs-curl_google.scap.
REFUSED_BY_PEER = {"libs-curl_google_comments.scap"}

# No traced text holds these.
FIELD_END = "\x1f|\x1f"
RECORD_END = "\x1e|\x1e\n"

scratch = tempfile.TemporaryDirectory(prefix="sysdrill-differential-")


@cache
def peer_program():
    path = shutil.which("sysdig")
    if not path or PEER_VERSION not in subprocess.run([path, "--version"], capture_output=True).stdout:
        raise unittest.SkipTest("sysdig 0.29.3 is not installed")
    return path


def chunks(program, capture, *words, env=None):
    """The program's output as it comes. It must succeed."""
    with tempfile.TemporaryFile() as errors, subprocess.Popen(
            [program, "-r", capture, *words], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=errors,
            env={**os.environ, **ENVIRONMENT, **(env or {})}) as process:
        try:
            yield from iter(lambda: process.stdout.read(1 << 20), b"")
        except GeneratorExit:
            process.kill()
            raise
        if process.wait() != 0:
            errors.seek(0)
            raise AssertionError(f"{program} -r {capture} {' '.join(words)[:200]}: status {process.returncode}, "
                                 f"{errors.read().decode(errors='replace')}")


def records(program, capture, *words, end="\n", env=None):
    """The same a record at a time, with each byte as one character."""
    unfinished = ""
    with closing(chunks(program, capture, *words, env=env)) as output:
        for chunk in output:
            *whole, unfinished = (unfinished + chunk.decode("latin-1")).split(end)
            yield from whole
    assert not unfinished, f"{program} -r {capture} ends in the middle of {unfinished[:200]!r}"


def table(program, capture, fields, *words, limit=None):
    """For each event that the program shows, the list of the fields' texts. An absent one is <NA>."""
    layout = "*" + FIELD_END.join("%" + field for field in fields) + RECORD_END[:-1]
    with closing(records(program, capture, "-p", layout, *words, end=RECORD_END)) as lines:
        for line in islice(lines, limit):
            yield line.split(FIELD_END)


@reads_shared
class DifferentialTest(HostTest):
    @classmethod
    def captures(cls):
        """The shared captures that both can read."""
        peer_program()
        return [path for path in sorted(cls.shared("captures").rglob("*.scap")) if path.name not in REFUSED_BY_PEER]

    @classmethod
    def bench_capture(cls):
        """Unpacked once, since sysdig is slow to read gzip."""
        peer_program()
        unpacked = Path(scratch.name) / "servers.scap"
        if not unpacked.exists():
            with gzip.open(cls.shared("bench/servers.scap.gz")) as packed, unpacked.open("wb") as plain:
                shutil.copyfileobj(packed, plain)
        return unpacked

    @classmethod
    def peer(cls, capture, *words):
        """It only ever reads files, and runs elsewhere because it would load the checkout's ./chisels."""
        return cls.command(peer_program(), "-r", capture, *words, env=ENVIRONMENT, cwd=Path(scratch.name))

    @classmethod
    def ours(cls, capture, *words):
        return cls.command(SYSDRILL, "-r", capture, *words, env=ENVIRONMENT)
