"""Takes capture files apart and builds them, from the format's description and with none of our code."""

import struct
from typing import Container, Iterator, Optional, Sequence

SECTION, MACHINE, INTERFACES, USERS, THREADS, FDS = 0x0A0D0D0A, 0x201, 0x219, 0x220, 0x215, 0x218
PRIVATE = 0x80534452
CARRIER = 0x7FFE
BLANK = 0x7FFC  # the plain event of a private type
EVENT, HIDDEN_EVENT, LARGE_EVENT, HIDDEN_LARGE_EVENT = 0x216, 0x217, 0x221, 0x222


def block(kind: int, body: bytes) -> bytes:
    body += bytes(-len(body) % 4)
    return struct.pack("<II", kind, len(body) + 12) + body + struct.pack("<I", len(body) + 12)


HEADER = block(SECTION, struct.pack("<IHHq", 0x1A2B3C4D, 1, 2, -1))


def event(time: int, tid: int, number: int, values: Sequence[bytes]) -> bytes:
    params = b"".join(struct.pack("<H", len(value)) for value in values) + b"".join(values)
    return block(EVENT, struct.pack("<HQqIHI", 0, time, tid, 26 + len(params), number, len(values)) + params)


def blocks(data: bytes) -> Iterator[tuple[int, int, bytes]]:
    """Each block's offset, type and body."""
    offset = 0
    while offset < len(data):
        kind, total = struct.unpack_from("<II", data, offset)
        yield offset, kind, data[offset + 8:offset + total - 4]
        offset += total


def event_head(kind: int, body: bytes) -> Optional[tuple[int, int, int]]:
    """The tid, type and parameter count of an event's block; None for any other."""
    if kind not in (EVENT, HIDDEN_EVENT, LARGE_EVENT, HIDDEN_LARGE_EVENT):
        return None
    _, tid, _, number, count = struct.unpack_from("<QqIHI", body, 2 if kind in (EVENT, LARGE_EVENT) else 6)
    return tid, number, count


def events(data: bytes) -> Iterator[tuple[int, int, int]]:
    return filter(None, (event_head(kind, body) for _, kind, body in blocks(data)))


def without_types(data: bytes, numbers: Container[int]) -> bytes:
    return b"".join(block(kind, body) for _, kind, body in blocks(data)
                    if (event_head(kind, body) or (0, None))[1] not in numbers)
