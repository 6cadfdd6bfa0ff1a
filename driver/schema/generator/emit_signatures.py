"""Writes the tables behind libsinsp's questions/format/signature.h."""

from functools import reduce
from operator import or_
from typing import Iterator

from emit_tables import index_of, initializer, quoted
from model import Event, FlagSet, Name, NameSet, Param, Schema
from signatures import RESULT, Part, Signature, signatures


def as_name_set(flag_set: FlagSet) -> NameSet:
    """In the order of Linux's values. A flag that Linux lacks has no name, and of two equals the later wins."""
    flags = {flag.value: flag for flag in flag_set.flags}.values()
    names = []
    for flag in sorted(flags, key=lambda flag: (not flag.mask, flag.kernel or 0)):
        mask = reduce(or_, (other.value for other in flags if other.mask == flag.mask)) if flag.mask else None
        names.append(Name("" if flag.kernel is None else flag.name, flag.value, mask))
    return NameSet(flag_set.name, flag_set.is_enum or flag_set.exclusive, names)


def name_set_table(name_set: NameSet) -> Iterator[str]:
    yield f"static const struct constant_name {name_set.name}_members[] = {{"
    for name in name_set.names:
        mask = "UINT32_MAX" if name_set.is_enum or not (name.mask or name.value) else hex(name.mask or name.value)
        yield f'    {{"{name.name}", {name.value & 0xFFFFFFFF:#x}, {mask}}},'
    fields = {"names": f"{name_set.name}_members", "count": len(name_set.names), "is_enum": name_set.is_enum}
    yield from ("};", f"const struct name_set {name_set.name}_names = {initializer(fields)};", "")


class Tables:
    def __init__(self, schema: Schema) -> None:
        self.known = {name: as_name_set(flags) for name, flags in schema.flag_sets.items()} | schema.name_sets

    def style(self, form: str | None, params: list[Param]) -> dict[str, object]:
        """`as=` names a set or a function. Without it, the parameter's own set serves, unless it is a mode."""
        if form and form not in self.known:
            return {"form": f"show_{form}"}
        sets = [param.flag_set.name for param in params if param.flag_set and param.type.name != "mode"]
        name = form or min(sets, default=None)
        return {"names": name and f"&{name}_names"}

    def part_row(self, event: Event, signature: Signature, part: Part) -> str:
        members = [
            other
            for other in signature.parts
            if other.argument == part.argument and other.role == "value" and not other.joins
        ]
        is_member = len(members) > 1 and part.role == "value" and not part.joins
        return initializer(
            {
                "argument": "AFTER_RESULT" if part.argument == RESULT else signature.arguments.index(part.argument),
                "role": f"PART_{part.role.upper()}",
                "enter_param": index_of(event.enter, part.enter.name if part.enter else None),
                "exit_param": index_of(event.exit, part.exit.name if part.exit else None),
                "label": quoted(part.name.removeprefix("old_")) if is_member else None,
                "joins": part.joins,
                "has_stand_in": part.stand_in is not None,
                "stand_in": part.stand_in,
            }
            | self.style(part.form, part.params)
        )

    def signature_row(self, event: Event, signature: Signature, parts: str | None) -> str:
        forms = [form for param in event.exit if "result" in param.marks for form in param.forms]
        return initializer(
            {
                "name": quoted(signature.name),
                "parts": parts,
                "part_count": len(signature.parts),
                "argument_count": len(signature.arguments),
                "result_form": forms and f"show_{forms[0]}",
            }
        )


def emit(schema: Schema) -> Iterator[str]:
    tables = Tables(schema)
    lists: dict[tuple[str, ...], str] = {}  # calls with the same parts share one list
    rows = []
    for event, signature in signatures(schema):
        parts = tuple(tables.part_row(event, signature, part) for part in signature.parts)
        if parts:
            lists.setdefault(parts, f"{event.identifier}_parts")
        rows.append(f"    [{event.number} / 2] = {tables.signature_row(event, signature, lists.get(parts))},")
    for name_set in tables.known.values():
        yield from name_set_table(name_set)
    for parts, name in lists.items():
        yield from (f"static const struct part {name}[] = {{", *(f"    {row}," for row in parts), "};", "")
    yield from ("static const struct signature SIGNATURES[SCAP_TYPE_LIMIT / 2] = {", *rows, "};")
