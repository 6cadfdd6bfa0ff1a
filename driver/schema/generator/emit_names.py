"""Writes scap/names.h: a constant for everything that the schema names."""

from typing import Iterator

from model import Schema, Side


def enum(comment: str, name: str, members: list[str]) -> Iterator[str]:
    yield f"/* {comment} */"
    yield f"enum {name} {{" if name else "enum {"
    yield from (f"    {member}" for member in members)
    yield "};"
    yield ""


def param_names(schema: Schema) -> list[str]:
    return sorted({param.name for side in schema.sides() for param in side.params})


def is_named(side: Side) -> bool:
    return not (side.event.is_generic and "superseded" in side.event.marks)


def emit(schema: Schema) -> Iterator[str]:
    sides = [side for side in schema.sides() if is_named(side)]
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
        "The same name in any type. These values change between releases: do not store them.",
        "scap_param_name",
        [f"SCAP_P_{name}," for name in param_names(schema)] + ["SCAP_PARAM_NAME_COUNT,"],
    )
    yield from enum(
        "The kind of operation.",
        "scap_category",
        [f"SCAP_CATEGORY_{name.upper()}," for name in schema.categories] + ["SCAP_CATEGORY_COUNT,"],
    )
    yield from enum(
        "What an event does to state.",
        "scap_effect",
        [f"SCAP_EFFECT_{name.upper()}, /* {meaning} */" for name, meaning in schema.effects.items()]
        + ["SCAP_EFFECT_COUNT,"],
    )
    for flag_set in schema.flag_sets.values():
        for flag in flag_set.flags:
            yield f"#define SCAP_{flag_set.name.upper()}_{flag.name} {flag.value}U"
        yield ""
    yield "#endif"
