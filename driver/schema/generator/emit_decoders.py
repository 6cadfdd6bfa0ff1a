"""Writes, for each machine, the copy plans and the functions that turn a call's records into events."""

from dataclasses import dataclass
from typing import Iterator

from abi import ARM, ARM64, I386, X86_64, Abi, arguments
from model import NUMBER_LIMIT, SOCKETCALL_LIMIT, Call, Event, Param, Schema, SchemaError
from sources import Sources, indented

COMMAND_LIMIT = 3  # the commands that a copy plan can compare an argument with


@dataclass(frozen=True)
class Table:
    """The calls of one enum sd_abi."""

    constant: str
    abi: Abi
    keys: tuple[str, ...]  # the schema's numbers that belong to it

    @property
    def event_flags(self) -> str:
        return "0" if self.constant == "SD_ABI_NATIVE" else "SCAP_EVENT_COMPAT"


MACHINES = {
    "__x86_64__": [
        Table("SD_ABI_NATIVE", X86_64, ("x86_64",)),
        Table("SD_ABI_COMPAT", I386, ("i386", "socketcall")),
        Table("SD_ABI_X32", X86_64, ("x86_64", "x32")),
    ],
    "__aarch64__": [
        Table("SD_ABI_NATIVE", ARM64, ("arm64",)),
        Table("SD_ABI_COMPAT", ARM, ("arm",)),
        Table("SD_ABI_X32", ARM64, ()),
    ],
}


def is_often_empty(param: Param) -> bool:
    return "optional" in param.marks or not param.type.size or "None" in (param.source or "")


def layout(sources: Sources) -> Iterator[str]:
    params = sources.side.params
    own = [param for param in params if param.own]
    may_drop = bool(own) and all(map(is_often_empty, own))
    yield f"struct params params = start_params(room, {len(params)});"
    for param in params:
        if may_drop and param is own[0]:
            yield "const struct params format = params;"
        yield from sources.statements[param.name]
    if may_drop:
        yield "drop_empty_params(&params, &format);"
    yield "finish_params(&params, event);"


def decoder_body(sources: Sources) -> list[str]:
    used = [(name, argument) for name, argument in sources.arguments.items() if name in sources.used]
    lines = ["const __u64 *values = record->values;"] if sources.used else []
    lines += [f"const uint64_t {name} = {argument.value};" for name, argument in used]
    if "result" in sources.used:
        lines.append("const int64_t result = (int64_t)values[SD_RESULT];")
    if sources.copies():
        lines.append("struct items items = items_of(record);")
        lines += [copy.declaration(name) for copy, name in sources.copies()]
    if not lines:
        lines.append("(void)record;")
    return lines + list(layout(sources))


def descriptors(event: Event, call: Call, abi: Abi) -> list[str]:
    """The values whose class the call belongs to."""
    known = arguments(abi, call)
    takes_two = event.effect in ("transfer", "dup")
    names = [
        param.source or param.name
        for param in event.enter + event.exit
        if "subject" in param.marks or (takes_two and param.type.name == "fd")
    ]
    found = [str(known[name].register) for name in dict.fromkeys(names) if name in known]
    returns_one = "creates_fd" in event.traits and event.effect not in ("pipe", "socketpair", "bpf")
    if returns_one and not found:
        found.append("SD_RESULT")
    return (found + ["SD_NO_VALUE"] * 2)[:2]


def register_of(name: str, call: Call, abi: Abi) -> int:
    known = arguments(abi, call)
    if name not in known or known[name].register == 0:
        raise SchemaError(f"{call.place}: '{name}' must be one of the call's arguments, and not its first")
    return known[name].register


def change_test(event: Event, call: Call, abi: Abi) -> str:
    name, *commands = event.changes_if
    if len(commands) > COMMAND_LIMIT:
        raise SchemaError(f"{event.place}: changes_if= takes at most {COMMAND_LIMIT} values")
    test = f".commands = {{{', '.join((commands * COMMAND_LIMIT)[:COMMAND_LIMIT])}}}" if commands else ".is_address = 1"
    return f"{{.argument = {register_of(name, call, abi)}, {test}}}"


class Machine:
    """Calls with the same code or copy plan share one definition."""

    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        self.definitions: list[str] = []
        self.names: dict[tuple[str, ...], str] = {}

    def is_new(self, key: tuple[str, ...], name: str, abi: Abi) -> bool:
        if key in self.names:
            return False
        while name in self.names.values():
            name += "_" + abi.name
        self.names[key] = name
        return True

    def decoder(self, sources: Sources, abi: Abi) -> str:
        body = tuple(decoder_body(sources))
        name = f"decode_{sources.call.name}_{'exit' if sources.side.is_exit else 'enter'}"
        if self.is_new(body, name, abi):
            self.definitions.append(f"static CALL_DECODER({self.names[body]})")
            self.definitions += ["{", *indented(list(body)), "}", ""]
        return self.names[body]

    def call(self, event: Event, call: Call, abi: Abi) -> str:
        """Defines NAME_PLAN and NAME_DECODERS, and returns the name."""
        sides = [Sources(side, call, abi) for side in event.sides()]
        decoders = ", ".join(f"{{{self.decoder(one, abi)}, {one.side.constant}, flags}}" for one in sides)
        plan = [
            f".type = {event.sides()[0].constant}",
            f".role = SD_ROLE_{call.options.get('role', 'plain').upper()}",
            f".arg_count = {max((one.end for one in arguments(abi, call).values()), default=0)}",
            f".changes_state = {int(event.effect not in self.schema.frequent_effects)}",
            f".descriptors = {{{', '.join(descriptors(event, call, abi))}}}",
        ]
        if event.changes_if:
            plan.append(f".change_test = {change_test(event, call, abi)}")
        if event.send_flags:
            plan.append(f".send_flags = {register_of(event.send_flags, call, abi)}")
        if any(param.name == "peeked" for param in event.exit):
            plan.append(f".peek_flags = {register_of('flags', call, abi)}")
        if any(param.name == "messages" for param in event.exit):
            plan.append(f".messages = {register_of('headers', call, abi)}")
        for is_exit, sources in enumerate(sides):
            for at, (copy, _) in enumerate(sources.copies()):
                plan.append(f".copies[{is_exit}][{at}] = {copy.initializer()}")
        key = (decoders, *plan)
        if self.is_new(key, f"CALL_{call.name}", abi):
            members = ", \\\n      ".join(plan)
            self.definitions += [f"#define {self.names[key]}_PLAN \\\n    {{ {members} }}"]
            self.definitions += [f"#define {self.names[key]}_DECODERS(flags) {{{decoders}}}", ""]
        return self.names[key]


def slots(schema: Schema, machine: Machine, table: Table) -> Iterator[tuple[str, str]]:
    """Every slot of a table, with the name of its call."""
    by_slot = {}
    for event in schema.events:
        for call in event.calls:
            for key, number in call.numbers.items():
                if key in table.keys:
                    slot = f"SD_SOCKETCALL_SLOT({number})" if key == "socketcall" else str(number)
                    by_slot[slot] = machine.call(event, call, table.abi)
    unknown = next(event for event in schema.events if event.identifier == "unknown")
    fallback = machine.call(unknown, unknown.calls[0], table.abi)
    numbers = [str(number) for number in range(NUMBER_LIMIT)]
    behind_socketcall = [f"SD_SOCKETCALL_SLOT({number})" for number in range(SOCKETCALL_LIMIT)]
    for slot in [*numbers, *behind_socketcall, "SD_UNKNOWN_SLOT"]:
        yield f"[SD_SLOT({table.constant}, {slot})]", by_slot.get(slot, fallback)


def emit(schema: Schema) -> Iterator[str]:
    yield from ('#include "linux/decode/calls.h"', "")
    yield f"_Static_assert(SD_NUMBER_LIMIT == {NUMBER_LIMIT} && SD_SOCKETCALL_LIMIT == {SOCKETCALL_LIMIT},"
    yield from ('               "the generator must fill every slot");', "")
    for at, (macro, tables) in enumerate(MACHINES.items()):
        machine = Machine(schema)
        rows = [(table, *row) for table in tables for row in slots(schema, machine, table)]
        yield from (f"#{'elif' if at else 'if'} defined({macro})", "", *machine.definitions)
        yield "const struct sd_plan scap_plans[SD_SLOT_COUNT] = {"
        yield from (f"    {slot} = {name}_PLAN," for _, slot, name in rows)
        yield from ("};", "", "const struct call_decoding scap_call_decodings[SD_SLOT_COUNT][2] = {")
        yield from (f"    {slot} = {name}_DECODERS({table.event_flags})," for table, slot, name in rows)
        yield from ("};", "")
    yield "#else"
    yield '#error "Live capture needs x86-64 or arm64. Build the reader alone with make LIVE=0."'
    yield "#endif"
