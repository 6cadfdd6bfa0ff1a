"""Writes the tables behind scap/schema.h."""

from typing import Iterator

from abi import X86_64
from model import GENERIC_BASE, PRIVATE_BASE, FlagSet, Param, Schema, Side
from sources import Sources


def initializer(fields: dict[str, object]) -> str:
    """Members that are zero are left out."""
    given = {key: "true" if value is True else value for key, value in fields.items() if value}
    return "{" + ", ".join(f".{key} = {value}" for key, value in given.items()) + "}"


def quoted(text: str | None) -> str | None:
    return f'"{text}"' if text else None


def index_of(params: list[Param], name: str | None) -> int | str:
    return next((at for at, param in enumerate(params) if param.name == name), "SCAP_NO_PARAM")


def index_marked(params: list[Param], mark: str) -> int | str:
    return next((at for at, param in enumerate(params) if mark in param.marks), "SCAP_NO_PARAM")


def flag_set_table(flag_set: FlagSet) -> Iterator[str]:
    yield f"static const struct scap_flag {flag_set.name}_members[] = {{"
    for flag in flag_set.flags:
        row = initializer({"name": quoted(flag.name), "value": f"{flag.value}U", "newer": flag.newer})
        yield f"    {row},"
    yield "};"
    fields: dict[str, object] = {
        "name": quoted(flag_set.name),
        "flags": f"{flag_set.name}_members",
        "count": len(flag_set.flags),
        "is_enum": flag_set.is_enum,
    }
    yield f"static const struct scap_flag_set {flag_set.name}_set = {initializer(fields)};"
    yield ""


def params_needing_payload(side: Side) -> set[str]:
    """The ABI changes where a copy's operands are, but not its kind."""
    calls = [call for call in side.event.calls if call.numbers]
    return {name for call in calls for name in Sources(side, call, X86_64).needing_payload}


def param_row(side: Side, param: Param, needs_payload: bool) -> str:
    variants = ", ".join(kind.constant for kind in param.variants)
    return initializer(
        {
            "name": quoted(param.name),
            "newer_name": quoted(param.newer_name),
            "name_id": f"SCAP_P_{param.name}",
            "type": param.type.constant,
            "base": f"SCAP_BASE_{param.base.upper()}",
            "size": param.type.size,
            "is_signed": param.type.signed,
            "enter_param": index_of(side.event.enter, param.repeats),
            "dirfd_param": index_of(side.params, param.relative_to),
            "unlisted": "unlisted" in param.marks,
            "optional": "optional" in param.marks,
            "needs_payload": needs_payload,
            "variant_count": len(param.variants),
            "variants": variants and f"(const uint8_t[]){{{variants}}}",
            "flag_set": param.flag_set and f"&{param.flag_set.name}_set",
        }
    )


def file_type(side: Side) -> int | str:
    event = side.event
    if event.is_private:
        return "FILE_TYPE_BLANK"
    return (0 if event.is_generic else event.written_as or event.number) + side.is_exit


def type_row(side: Side, params: str | None) -> str:
    event = side.event
    traits = sorted(event.traits) + ["syscall"] * event.is_syscall + ["live"] * event.is_live
    traits += ["private"] * event.is_private
    formats = [param for param in side.params if not param.own]
    return initializer(
        {
            "name": quoted(event.name),
            "older_name": quoted(event.older_name),
            "params": params,
            "flags": " | ".join(f"SCAP_TYPE_{trait.upper()}" for trait in traits),
            "file_type": file_type(side),
            "category": f"SCAP_CATEGORY_{event.category.upper()}",
            "effect": f"SCAP_EFFECT_{event.effect.upper()}",
            "param_count": len(side.params),
            "format_param_count": len(formats),
            "file_param_count": sum("unwritten" not in param.marks for param in formats),
            "result_param": index_marked(side.params, "result"),
            "fd_param": index_marked(side.params, "subject"),
            "name_size": len(event.name),
        }
    )


def emit(schema: Schema) -> Iterator[str]:
    yield from ('#include "file/layout.h"', '#include "schema/tables.h"', "")
    yield f"_Static_assert(SCAP_GENERIC_BASE == {GENERIC_BASE} && SCAP_PRIVATE_BASE == {PRIVATE_BASE},"
    yield from ('               "the generator must number the types as scap/event.h does");', "")
    for flag_set in schema.flag_sets.values():
        yield from flag_set_table(flag_set)
    yield "const struct scap_flag_set *const scap_flag_sets[] = {"
    yield from (f"    &{name}_set," for name in schema.flag_sets)
    yield from ("    NULL,", "};", "")

    lists: dict[tuple[str, ...], str] = {}  # types with the same parameters share one list
    rows = []
    for side in schema.sides():
        needing_payload = params_needing_payload(side)
        params = tuple(param_row(side, param, param.name in needing_payload) for param in side.params)
        if params and params not in lists:
            lists[params] = f"{side.identifier}_params"
            yield f"static const struct scap_param_info {lists[params]}[] = {{"
            yield from (f"    {row}," for row in params)
            yield from ("};", "")
        rows.append(f"    [{side.number}] = {type_row(side, lists.get(params))},")
    yield from ("const struct scap_type_info scap_types[SCAP_TYPE_LIMIT] = {", *rows, "};", "")

    yield "const char *const scap_category_names[SCAP_CATEGORY_COUNT] = {"
    yield from (f'    [SCAP_CATEGORY_{name.upper()}] = "{name}",' for name in schema.categories)
    yield "};"
