"""Finds and runs the tests that are written in Python, on the host or against a guest."""

import importlib.util
import sys
import time
import traceback
import unittest
from pathlib import Path
from typing import Any, Optional, Sequence

from . import checkout, shared
from .cases import CurrentGuest
from .guest import Guest
from .machine import GuestError, Setup
from .outcomes import Tally

Group = list[unittest.TestCase]  # the chosen tests of one class: those that read ../shared, or the others


def is_marked(test: unittest.TestCase, mark: str) -> bool:
    return hasattr(test, mark) or hasattr(getattr(test, test._testMethodName), mark)


def reads_shared(test: unittest.TestCase) -> bool:
    return is_marked(test, "reads_shared")


def load(path: Path, patterns: Sequence[str], left_out: Sequence[str]) -> list[Group]:
    """`left_out` are marks. A test file can import the helpers that lie beside it."""
    name = f"{path.parent.name}.{path.stem}"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    sys.path.insert(0, str(path.parent))
    spec.loader.exec_module(module)

    def chosen(test: unittest.TestCase) -> bool:
        return (not any(is_marked(test, mark) for mark in left_out) and
                (not patterns or any(pattern in test.id() for pattern in patterns)))

    classes = [value for value in vars(module).values()
               if isinstance(value, type) and issubclass(value, unittest.TestCase) and value.__module__ == name]
    groups = ([test for test in map(each, unittest.defaultTestLoader.getTestCaseNames(each))
               if chosen(test) and reads_shared(test) == with_shared]
              for each in classes for with_shared in (False, True))
    return [group for group in groups if group]


class GuestKeeper:
    """Boots a guest on first use, and another once that one is spoiled."""

    def __init__(self, setup: Setup, engine: str) -> None:
        self.setup = setup
        self.engine = engine
        self.guest: Optional[Guest] = None
        self.failure: Optional[Exception] = None

    def provide(self) -> Guest:
        if self.failure:
            raise GuestError("the guest did not boot; see the first failure")
        if not self.guest:
            try:
                self.guest = Guest.boot(self.setup, self.engine)
            except Exception as error:
                self.failure = error
                raise
        return self.guest

    def trouble(self) -> str:
        try:
            return self.guest.kernel_warnings() if self.guest and self.guest.machine.alive() else ""
        except GuestError as error:
            return str(error)

    def spoiled(self) -> bool:
        return self.guest is not None and (self.guest.spoiled or not self.guest.machine.alive())

    def stop(self) -> None:
        if self.guest:
            self.guest.machine.stop()
        self.guest = None


class Listener(unittest.TestResult):
    """Gives each test one outcome, which a kernel warning during it turns into a failure."""

    def __init__(self, tally: Tally, place: str, keeper: Optional[GuestKeeper]) -> None:
        super().__init__()
        self.tally = tally
        self.place = place
        self.keeper = keeper
        self.started = time.monotonic()

    def stopTest(self, test: unittest.TestCase) -> None:
        super().stopTest(test)
        self.settle(test.id(), ran=True)
        if self.keeper and self.keeper.spoiled():
            self.stop()

    def addUnexpectedSuccess(self, test: unittest.TestCase) -> None:
        self.failures.append((test, "passed, though it is marked as an expected failure"))

    def addExpectedFailure(self, test: unittest.TestCase, error: Any) -> None:
        self.skipped.append((test, "expected failure"))

    def settle(self, name: str, ran: bool) -> None:
        problems = [f"{test}\n{text}" for test, text in self.errors + self.failures]
        if self.keeper and (warnings := self.keeper.trouble()):
            problems.append(f"the kernel warned:\n{warnings}")
        if problems:
            self.tally.add_failure(name + self.place, "\n".join(problems))
        elif self.skipped:
            self.tally.add_skip(name + self.place, self.skipped[0][1])
        elif ran:
            self.tally.add_pass(name + self.place, time.monotonic() - self.started)
        self.errors, self.failures, self.skipped = [], [], []
        self.started = time.monotonic()


def run_group(group: Group, tally: Tally, place: str = "", keeper: Optional[GuestKeeper] = None) -> Group:
    """Returns the tests that a spoiled guest left unrun."""
    listener = Listener(tally, place, keeper)
    with shared.allowed(reads_shared(group[0])):
        unittest.TestSuite(group).run(listener)
    listener.settle(group[0].id().rpartition(".")[0], ran=False)
    return group[listener.testsRun:] if listener.shouldStop else []


def run_on_host(groups: Sequence[Group], tally: Tally) -> None:
    for group in groups:
        run_group(group, tally)


def run_in_guest(groups: Sequence[Group], setup: Setup, engine: str, tally: Tally) -> None:
    keeper = GuestKeeper(setup, engine)
    CurrentGuest.provide = keeper.provide
    try:
        for group in groups:
            spoils_guest = getattr(group[0], "spoils_guest")
            while group:
                group = run_group(group, tally, f" [{setup.kernel} {engine}]", keeper)
                if spoils_guest or keeper.spoiled():
                    keeper.stop()
            if keeper.guest:
                keeper.guest.tidy()
    finally:
        keeper.stop()


def load_or_report(path: Path, patterns: Sequence[str], left_out: Sequence[str], tally: Tally) -> list[Group]:
    name = str(path.relative_to(checkout.ROOT))
    try:
        return load(path, patterns, left_out)
    except unittest.SkipTest as reason:
        tally.add_skip(name, str(reason))
    except Exception:
        tally.add_failure(name, traceback.format_exc())
    return []
