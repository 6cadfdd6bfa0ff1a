"""Writes, for each flag set whose values are not Linux's, the translation and what it leaves over."""

from functools import reduce
from operator import or_
from typing import Iterator

from model import FlagSet, Schema, SchemaError


def translated(flag_set: FlagSet) -> list[tuple[int, int, int]]:
    """Each flag that the kernel has: our value, the kernel's value, and the bits that must equal it."""
    return [
        (flag.value, flag.kernel, flag.mask or flag.kernel)
        for flag in flag_set.flags
        if flag.kernel is not None
    ]


def one_value(flag_set: FlagSet) -> Iterator[str]:
    yield from (f"static inline uint32_t {flag_set.name}(uint32_t native)", "{", "    switch (native) {")
    for flag in flag_set.flags:
        if flag.kernel is not None:
            yield f"    case {flag.kernel}:"
            yield f"        return SCAP_{flag_set.name.upper()}_{flag.name};"
    yield from ("    default:", "        return 0;", "    }", "}", "")
    yield from (f"static inline uint32_t other_{flag_set.name}(uint32_t native)", "{")
    yield from (f"    return {flag_set.name}(native) ? 0 : native;", "}", "")


def byte_table(flag_set: FlagSet, shift: int) -> list[int]:
    """Our flags for each value of one byte of the kernel's."""
    flags = [(value, kernel, mask) for value, kernel, mask in translated(flag_set) if mask >> shift & 0xFF]
    if any(mask & ~(0xFF << shift) for _, _, mask in flags):
        raise SchemaError(f"the flag set {flag_set.name}: the kernel's bits for a flag must lie in one byte")
    natives = (byte << shift for byte in range(256))
    return [sum(value for value, kernel, mask in flags if native & mask == kernel) for native in natives]


def bits(flag_set: FlagSet) -> Iterator[str]:
    """A look-up for each byte is far cheaper than a test for each flag."""
    tables = {shift: table for shift in (0, 8, 16, 24) if any(table := byte_table(flag_set, shift))}
    yield from (f"static inline uint32_t {flag_set.name}(uint32_t native)", "{")
    for shift, table in tables.items():
        yield f"    static const uint32_t from_bit_{shift}[256] = {{"
        for at in range(0, 256, 8):
            yield "        " + " ".join(f"{value:#x}," for value in table[at : at + 8])
        yield "    };"
    yield f"    return {' | '.join(f'from_bit_{shift}[native >> {shift} & 0xff]' for shift in tables)};"
    yield from ("}", "")
    known = reduce(or_, (mask for _, _, mask in translated(flag_set)))
    yield from (f"static inline uint32_t other_{flag_set.name}(uint32_t native)", "{")
    yield from (f"    return native & ~{known:#x}U;", "}", "")


def emit(schema: Schema) -> Iterator[str]:
    yield from ("#ifndef SCAP_FLAG_TRANSLATIONS_H", "#define SCAP_FLAG_TRANSLATIONS_H", "")
    yield from ("#include <scap/schema.h>", "")
    for flag_set in schema.flag_sets.values():
        if not flag_set.native and translated(flag_set):
            yield from one_value(flag_set) if flag_set.is_enum or flag_set.exclusive else bits(flag_set)
    yield "#endif"
