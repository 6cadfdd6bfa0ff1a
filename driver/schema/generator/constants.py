"""Gives the public constants their values, and keeps those that a release has published."""

import textwrap
from typing import Iterable, Iterator

from model import Schema, SchemaError, Side

PARAM_NAMES, CATEGORIES, EFFECTS = "SCAP_P_", "SCAP_CATEGORY_", "SCAP_EFFECT_"
REMEDY = "Built programs hold that value, so make the change by adding something new"


def numbered(schema: Schema, prefix: str, names: Iterable[str]) -> dict[str, int]:
    """A published name keeps its value, even once it is out of use. New names follow them all."""
    values = dict(schema.published.get(prefix, {}))
    for name in names:
        if name not in values:
            values[name] = max(values.values(), default=-1) + 1
    return values


def named_sides(schema: Schema) -> list[Side]:
    return [side for side in schema.sides() if not (side.event.is_generic and "superseded" in side.event.marks)]


def constants(schema: Schema) -> dict[str, dict[str, int]]:
    """Each constant is a prefix and a suffix. The enums' counts are not among them, because they grow."""
    param_names = sorted({param.name for side in schema.sides() for param in side.params})
    groups = {
        PARAM_NAMES: numbered(schema, PARAM_NAMES, param_names),
        CATEGORIES: numbered(schema, CATEGORIES, map(str.upper, schema.categories)),
        EFFECTS: numbered(schema, EFFECTS, map(str.upper, schema.effects)),
    }
    for side in named_sides(schema):
        members = groups.setdefault(f"SCAP_{side.event.identifier.upper()}_", {})
        direction = "EXIT" if side.is_exit else "ENTER"
        members[direction] = side.number
        members |= {f"{direction}_{param.name}": at for at, param in enumerate(side.params)}
    for flag_set in schema.flag_sets.values():
        members = groups.setdefault(f"SCAP_{flag_set.name.upper()}_", {})
        members |= {flag.name: flag.value for flag in flag_set.flags}
    return groups


def check_published(schema: Schema) -> None:
    """The schema itself gives types, indexes and flags their values, so a change to one has to be refused."""
    groups = constants(schema)
    for prefix, members in schema.published.items():
        for suffix, value in members.items():
            now = groups.get(prefix, {}).get(suffix)
            if now != value:
                change = "be gone" if now is None else f"become {now}"
                raise SchemaError(f"published.schema: {prefix}{suffix} is {value}, and would {change}. {REMEDY}")


def emit(schema: Schema) -> Iterator[str]:
    """What published.schema has to hold once today's schema is released."""
    yield "# The value of every constant in a released scap/names.h. A release copies this file from build/generated/."
    yield "published"
    for prefix, members in constants(schema).items():
        for words in textwrap.wrap(" ".join(f"{suffix}={value}" for suffix, value in members.items()), 200):
            yield f"    {prefix} {words}"
