"""Writes, for each flag set whose values are not Linux's, the translation and what it leaves over."""

from functools import reduce
from operator import or_
from typing import Iterator

from model import FlagSet, Schema


def translated(flag_set: FlagSet) -> list[tuple[str, int, int]]:
    """Each flag that the kernel has: our constant, the kernel's value, and the bits that must equal it."""
    return [
        (f"SCAP_{flag_set.name.upper()}_{flag.name}", flag.kernel, flag.mask or flag.kernel)
        for flag in flag_set.flags
        if flag.kernel is not None
    ]


def one_value(flag_set: FlagSet) -> Iterator[str]:
    yield from (f"static inline uint32_t {flag_set.name}(uint32_t native)", "{", "    switch (native) {")
    for constant, kernel, _ in translated(flag_set):
        yield from (f"    case {kernel}:", f"        return {constant};")
    yield from ("    default:", "        return 0;", "    }", "}", "")
    yield from (f"static inline uint32_t other_{flag_set.name}(uint32_t native)", "{")
    yield from (f"    return {flag_set.name}(native) ? 0 : native;", "}", "")


def bits(flag_set: FlagSet) -> Iterator[str]:
    yield from (f"static inline uint32_t {flag_set.name}(uint32_t native)", "{", "    uint32_t flags = 0;")
    for constant, kernel, mask in translated(flag_set):
        yield f"    flags |= (native & {mask:#x}) == {kernel:#x} ? {constant} : 0;"
    yield from ("    return flags;", "}", "")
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
