"""Writes scap/names.h: a constant for everything that the schema names."""

from typing import Iterator

from constants import CATEGORIES, EFFECTS, PARAM_NAMES, constants, named_sides
from model import Schema


def enum(comment: str, name: str, members: list[str]) -> Iterator[str]:
    yield f"/* {comment} */"
    yield f"enum {name} {{" if name else "enum {"
    yield from (f"    {member}" for member in members)
    yield "};"
    yield ""


def counted(prefix: str, values: dict[str, int], count: str, meanings: dict[str, str]) -> list[str]:
    notes = {name.upper(): f" /* {meaning} */" for name, meaning in meanings.items()}
    members = [f"{prefix}{name} = {value},{notes.get(name, '')}" for name, value in values.items()]
    return [*members, f"{count} = {max(values.values()) + 1}, /* it grows between releases */"]


def emit(schema: Schema) -> Iterator[str]:
    sides, groups = named_sides(schema), constants(schema)
    yield from ("#ifndef SCAP_NAMES_H", "#define SCAP_NAMES_H", "")
    yield from enum(
        "A type that a newer one has superseded carries its enter's number in its name.",
        "scap_type",
        [f"{side.constant} = {side.number}," for side in sides],
    )
    yield from enum(
        "Where each parameter is in its type.",
        "",
        [f"{side.constant}_{param.name} = {at}," for side in sides for at, param in enumerate(side.params)],
    )
    yield from enum(
        "The same name in any type.",
        "scap_param_name",
        counted(PARAM_NAMES, groups[PARAM_NAMES], "SCAP_PARAM_NAME_COUNT", {}),
    )
    yield from enum(
        "The kind of operation.",
        "scap_category",
        counted(CATEGORIES, groups[CATEGORIES], "SCAP_CATEGORY_COUNT", {}),
    )
    yield from enum(
        "What an event does to state.",
        "scap_effect",
        counted(EFFECTS, groups[EFFECTS], "SCAP_EFFECT_COUNT", schema.effects),
    )
    for flag_set in schema.flag_sets.values():
        for flag in flag_set.flags:
            yield f"#define SCAP_{flag_set.name.upper()}_{flag.name} {flag.value}U"
        yield ""
    yield "#endif"


def emit_param_lists(schema: Schema) -> Iterator[str]:
    yield "/* Each type's parameters as enum scap_param_name, for loops that the compiler unrolls. */"
    for side in named_sides(schema):
        if side.params:
            yield f"#define {side.constant}_NAMES {{{', '.join(PARAM_NAMES + param.name for param in side.params)}}}"
