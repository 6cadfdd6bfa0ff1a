"""The host's end of the conversation with agent.c, over a pair of named pipes that QEMU holds open."""

import os
import select
import struct
import time
from enum import IntEnum
from pathlib import Path
from typing import Callable, NamedTuple


class Operation(IntEnum):
    PING = 0
    RUN = 1
    GET = 2
    KERNEL_LOG = 3
    START_SYSTEMD = 4


class Reply(NamedTuple):
    status: int
    first: bytes
    second: bytes


class Silence(Exception):
    """The guest did not answer in time, or QEMU is gone."""


class Channel:
    def __init__(self, path: Path, alive: Callable[[], bool]) -> None:
        self.to_guest = os.open(f"{path}.in", os.O_RDWR | os.O_NONBLOCK)
        self.from_guest = os.open(f"{path}.out", os.O_RDWR | os.O_NONBLOCK)
        self.alive = alive
        self.received = bytearray()

    def close(self) -> None:
        os.close(self.to_guest)
        os.close(self.from_guest)

    def send(self, operation: Operation, text: str, data: bytes, timeout: float) -> bytes:
        """Returns the request's id, for `reply_to`."""
        deadline = time.monotonic() + timeout
        request_id = os.urandom(8)
        encoded = text.encode(errors="surrogateescape")
        left = memoryview(request_id + struct.pack("<QQQ", operation, len(encoded), len(data)) + encoded + data)
        while left:
            if self.wait(deadline, writing=True):
                left = left[os.write(self.to_guest, left[:1 << 16]):]
        return request_id

    def reply_to(self, request_id: bytes, timeout: float) -> Reply:
        """Passes over the replies to any earlier requests that nobody waited for."""
        deadline = time.monotonic() + timeout
        while request_id not in self.received:
            self.wait(deadline)
        header = self.received.index(request_id) + len(request_id)
        start = header + struct.calcsize("<QQQ")
        while len(self.received) < start:
            self.wait(deadline)
        status, first_size, second_size = struct.unpack_from("<QQQ", self.received, header)
        middle = start + first_size
        while len(self.received) < middle + second_size:
            self.wait(deadline)
        reply = Reply(status, bytes(self.received[start:middle]), bytes(self.received[middle:middle + second_size]))
        del self.received[:middle + second_size]
        return reply

    def ask(self, operation: Operation, text: str = "", data: bytes = b"", timeout: float = 120) -> Reply:
        return self.reply_to(self.send(operation, text, data, timeout), timeout)

    def wait(self, deadline: float, writing: bool = False) -> bool:
        """Takes in what has come, and says whether there is room to write."""
        readable, writable, _ = select.select([self.from_guest], [self.to_guest] if writing else [], [], 0.25)
        if readable:
            self.received += os.read(self.from_guest, 1 << 20)
        elif not writable and (time.monotonic() > deadline or not self.alive()):
            raise Silence()
        return bool(writable)
