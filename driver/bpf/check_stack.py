#!/usr/bin/env python3
"""Fails if a chain of calls in an eBPF object needs more frames or stack than the verifier allows."""

import argparse
import struct
import sys
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple

FRAME_LIMIT = 8
STACK_LIMIT = 512
FRAME_ALIGNMENT = 32  # the verifier rounds each frame up to this; since Linux 6.9 only to 16

SYMBOL_TABLE, RELOCATIONS, FUNCTION = 2, 9, 2
INSTRUCTION_SIZE = 8
MOVE, ADD_CONSTANT, CALL, CALL_OF_OURS = 0xbf, 0x07, 0x85, 1
LOAD, STORES, FRAME_POINTER = 1, (2, 3), 10


class Section(NamedTuple):
    kind: int
    content: bytes
    link: int
    info: int


class Place(NamedTuple):
    section: int
    offset: int


@dataclass
class Function:
    name: str
    stack: int = 1
    callees: set[Place] = field(default_factory=set)

    @property
    def frame(self) -> int:
        return -(-self.stack // FRAME_ALIGNMENT) * FRAME_ALIGNMENT


def read_sections(image: bytes) -> list[Section]:
    start, size, count = struct.unpack_from("<Q10xHH", image, 40)
    headers = (struct.unpack_from("<4xI16xQQII", image, start + index * size) for index in range(count))
    return [Section(kind, image[offset:offset + length], link, info) for kind, offset, length, link, info in headers]


def scan(name: str, start: Place, code: bytes, relocations: dict[Place, Place]) -> Function:
    """The stack is reached through r10, or through a copy of it to which a constant is added."""
    function, copies = Function(name), set()
    for index, (operation, registers, offset, constant) in enumerate(struct.iter_unpack("<BBhi", code)):
        here = Place(start.section, start.offset + index * INSTRUCTION_SIZE)
        target, source, kind = registers & 15, registers >> 4, operation & 7
        if (kind == LOAD and source == FRAME_POINTER) or (kind in STORES and target == FRAME_POINTER):
            function.stack = max(function.stack, -offset)
        elif operation == MOVE and source == FRAME_POINTER:
            copies.add(target)
        elif operation == ADD_CONSTANT and target in copies:
            copies.remove(target)
            function.stack = max(function.stack, -constant)
        elif operation == CALL and source == CALL_OF_OURS:
            base = relocations.get(here, here)
            if base.section:  # otherwise it is the kernel's, and uses the kernel's stack
                function.callees.add(Place(base.section, base.offset + (constant + 1) * INSTRUCTION_SIZE))
    return function


def read_functions(image: bytes) -> dict[Place, Function]:
    sections = read_sections(image)
    table = next(section for section in sections if section.kind == SYMBOL_TABLE)
    names = sections[table.link].content
    symbols = [(name, info & 15, Place(section, offset), size)
               for name, info, section, offset, size in struct.iter_unpack("<IBxHQQ", table.content)]
    relocations = {Place(section.info, offset): symbols[symbol][2]
                   for section in sections if section.kind == RELOCATIONS
                   for offset, symbol in struct.iter_unpack("<Q4xI", section.content)}
    return {place: scan(names[name:names.index(0, name)].decode(), place,
                        sections[place.section].content[place.offset:place.offset + size], relocations)
            for name, kind, place, size in symbols if kind == FUNCTION and place.section}


def stack_of(chain: list[Function]) -> int:
    return sum(function.frame for function in chain)


def describe(chain: list[Function]) -> str:
    steps = " > ".join(f"{function.name} ({function.stack})" for function in chain)
    return f"{len(chain)} of {FRAME_LIMIT} frames, {stack_of(chain)} of {STACK_LIMIT} bytes: {steps}"


def every_chain(functions: dict[Place, Function]) -> list[list[Function]]:
    """From each program to each function that calls no other. eBPF has no recursion."""
    @cache
    def chains_from(place: Place) -> list[list[Function]]:
        function = functions[place]
        tails = [tail for callee in sorted(function.callees) for tail in chains_from(callee)]
        return [[function, *tail] for tail in tails or [[]]]

    called = {callee for function in functions.values() for callee in function.callees}
    return [chain for place in functions if place not in called for chain in chains_from(place)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("object", type=Path)
    parser.add_argument("--show", type=int, default=0, metavar="N", help="print the N longest and N largest chains")
    arguments = parser.parse_args()
    chains = every_chain(read_functions(arguments.object.read_bytes()))
    longest, largest = sorted(chains, key=len, reverse=True), sorted(chains, key=stack_of, reverse=True)
    for chain in longest[:arguments.show] + largest[:arguments.show]:
        print(describe(chain))
    for chain in longest[0], largest[0]:
        if len(chain) > FRAME_LIMIT or stack_of(chain) > STACK_LIMIT:
            sys.exit(f"{arguments.object}: the verifier would refuse this chain of calls. {describe(chain)}\n"
                     "Flatten it as driver/README.md says, or build without eBPF: make BPF=0")


if __name__ == "__main__":
    main()
