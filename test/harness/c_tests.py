"""Runs the tests that are written in C: cmocka programs and libFuzzer targets."""

import os
import re
import subprocess
from pathlib import Path
from typing import Sequence, Union

from . import checkout, shared
from .outcomes import Tally

SANITIZED = checkout.BUILD / "sanitized"
SEED_BYTES = 1 << 16


def run_program(command: Sequence[Union[str, Path]], timeout: float, with_shared: bool = False) -> tuple[int, str]:
    environment = {"UBSAN_OPTIONS": "print_stacktrace=1", **os.environ}
    try:
        with shared.view_of_checkout(with_shared) as view:
            done = subprocess.run(command, cwd=view, env=environment, stdin=subprocess.DEVNULL,
                                  stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=timeout)
    except (subprocess.TimeoutExpired, FileNotFoundError) as error:
        return 1, str(error)
    return done.returncode, done.stdout.decode(errors="replace")


def reads_shared(source: Path) -> bool:
    return f'"{shared.RELATIVE_NAME}/' in source.read_text()


def verdicts_in(output: str) -> list[tuple[str, str, str]]:
    """Each case's name, details and verdict."""
    return re.findall(r"^\[ RUN +\] ([^\n]*)\n(.*?)\[ +(OK|FAILED|SKIPPED) +\] \1$", output, re.M | re.S)


def run_unit(source: Path, sanitized: bool, files: Sequence[str], tally: Tally) -> None:
    """In a source that names ../shared, the cases that skip without that folder are the ones that read it."""
    label = source.stem + (" [sanitized]" if sanitized else "")
    command = [(SANITIZED if sanitized else checkout.BUILD) / "test/unit" / source.stem]
    status, output = run_program(command, 900)
    shared_cases = {name for name, _, verdict in verdicts_in(output) if verdict == "SKIPPED" and reads_shared(source)}
    if shared_cases and "shared" in files and status == 0:
        status, output = run_program(command, 900, with_shared=True)
    failures_before = len(tally.failed)
    verdicts = verdicts_in(output)
    for name, details, verdict in verdicts:
        if ("shared" if name in shared_cases else "own") not in files:
            continue
        if verdict == "OK":
            tally.add_pass(f"{label} {name}")
        elif verdict == "SKIPPED":
            tally.add_skip(f"{label} {name}", details.strip() or "no reason given")
        else:
            tally.add_failure(f"{label} {name}", details)
    if not verdicts or (status != 0 and len(tally.failed) == failures_before):
        tally.add_failure(label, f"{output[-12000:]}\nexit status {status}")


def run_fuzzer(source: Path, seconds: int, tally: Tally) -> None:
    """Starts from NAME.seeds/ and NAME.dict beside the source, where they exist, and keeps what it learns."""
    program = SANITIZED / "test/fuzz" / source.stem
    corpus = program.with_suffix(".corpus")
    corpus.mkdir(parents=True, exist_ok=True)
    command: list[Union[str, Path]] = [program, f"-max_total_time={seconds}", "-timeout=60", f"-max_len={SEED_BYTES}",
                                       f"-artifact_prefix={program}-", corpus]
    if source.with_suffix(".dict").exists():
        command.append(f"-dict={source.with_suffix('.dict')}")
    if source.with_suffix(".seeds").exists():
        command.append(source.with_suffix(".seeds"))
    status, output = run_program(command, seconds + 900)
    if status == 0:
        tally.add_pass(f"{source.stem}: {output.splitlines()[-1]}")
    else:
        tally.add_failure(source.stem, output[-12000:])
