"""Builds the model from the schema files, and refuses what is inconsistent."""

import re
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

from model import (
    BASES,
    GENERIC_BASE,
    ID_LIMIT,
    NUMBER_LIMIT,
    PARAM_TYPES,
    PRIVATE_BASE,
    PRIVATE_LIMIT,
    SOCKETCALL_LIMIT,
    TRAITS,
    Call,
    Event,
    Flag,
    FlagSet,
    Name,
    NameSet,
    Param,
    Schema,
    SchemaError,
)
from syntax import Line, read_blocks

EVENT_MARKS = ("superseded", "single", "unpaired", "live", "was_raw")
CALL_MARKS = ("ids16", "narrow", "wide")
CALL_OPTIONS = ("generic_name", "generic_category", "role")
PARAM_MARKS = ("unlisted", "optional", "unwritten", "result", "subject")
NUMBER_KEYS = ("x86_64", "x32", "i386", "socketcall", "arm64", "arm")


def parse_flag_set(line: Line) -> FlagSet:
    marks = line.take(["enum", "native", "exclusive"])
    flag_set = FlagSet(line.word("the name"), "enum" in marks, "native" in marks, "exclusive" in marks)
    for child in line.children:
        name, value = child.word("the name"), child.integer(child.word("the value"))
        kernel = value if flag_set.native else child.number_option("kernel")
        newer = bool(child.take(["newer"]))
        flag_set.flags.append(Flag(name, value, newer, kernel, child.number_option("mask")))
        child.finish()
    return flag_set


def parse_name_set(line: Line) -> NameSet:
    is_enum = bool(line.take(["enum"]))
    name_set = NameSet(line.word("the name"), is_enum)
    for child in line.children:
        mask = child.number_option("mask")
        for name in list(child.options):
            name_set.names.append(Name(name, child.integer(child.options.pop(name)), mask))
        child.finish()
    return name_set


def parse_definition(schema: Schema, keyword: str, line: Line) -> None:
    if keyword == "flags":
        flag_set = parse_flag_set(line)
        schema.flag_sets[flag_set.name] = flag_set
    elif keyword == "names":
        name_set = parse_name_set(line)
        schema.name_sets[name_set.name] = name_set
    elif keyword == "variants":
        schema.variants[line.word("the name")] = [PARAM_TYPES[name] for name in line.arguments]
    elif keyword == "categories":
        schema.categories += [word for child in line.children for word in child.words]
    elif keyword == "effects":
        for child in line.children:
            name = child.word("the name")
            schema.effects[name] = child.comment
            if child.take(["frequent"]):
                schema.frequent_effects.add(name)
            child.finish()
    elif keyword == "published":
        for child in line.children:
            members = schema.published.setdefault(child.word("the prefix"), {})
            members |= {name: child.integer(value) for name, value in child.options.items()}
    else:
        line.fail(f"'{keyword}' starts no known kind of entry")
    line.finish()


def parse_number(line: Line, key: str) -> int:
    number = line.integer(line.options.pop(key))
    limit = {"id": ID_LIMIT, "socketcall": SOCKETCALL_LIMIT, "private": PRIVATE_LIMIT}.get(key, NUMBER_LIMIT)
    if not 0 <= number < limit:
        line.fail(f"{key}={number} is past the end of the tables, which hold {limit}")
    return number


def parse_call(line: Line) -> Call:
    arguments = line.arguments
    if len(arguments) == 1 and arguments[0].isdigit():
        arguments = [f"arg{index}" for index in range(int(arguments[0]))]
    return Call(
        name=line.word("the call's name"),
        arguments=arguments,
        place=line.place,
        id=parse_number(line, "id") if "id" in line.options else None,
        numbers={key: parse_number(line, key) for key in NUMBER_KEYS if key in line.options},
        options={key: line.options.pop(key) for key in CALL_OPTIONS if key in line.options},
        marks=line.take(CALL_MARKS),
    )


def parse_param_type(schema: Schema, line: Line, name: str) -> Param:
    kind = PARAM_TYPES.get(line.word("the type")) or line.fail("unknown parameter type")
    param = Param(name, kind, min(line.take(BASES), default=kind.base), line.place)
    if kind.name == "dyn":
        param.variants = schema.variants.get(line.word("the variants")) or line.fail("unknown variants")
    for set_name in line.take(schema.flag_sets):
        param.flag_set = schema.flag_sets[set_name]
    return param


def parse_param(schema: Schema, event: Event, direction: str, line: Line) -> Param:
    name = line.word("the parameter's name")
    repeats = line.options.pop("repeats", None)
    if line.take(["repeats"]):
        repeats = name
    marks = line.take(PARAM_MARKS)
    original = next((param for param in event.enter if param.name == (repeats or name)), None)
    if repeats and not original:
        line.fail(f"the enter has no parameter '{repeats}' to repeat")
    if line.take(["address"]):
        param = Param(name, PARAM_TYPES["uint64"], "hex", line.place)
        marks |= {"address", "unlisted"}
    elif original and not line.words:
        param = replace(original, name=name, place=line.place)
        marks |= original.marks & {"optional", "subject", "unlisted"}
    else:
        param = parse_param_type(schema, line, name)
    param.own, param.marks, param.repeats = direction.endswith("+"), marks, repeats
    if "relative_to" in line.options:
        param.relative_to = line.options.pop("relative_to")
    param.newer_name = line.options.pop("newer_name", None)
    if "of" in line.options:
        param.shows = line.options.pop("of").split(",")
    if "as" in line.options:
        param.forms = line.options.pop("as").split(",")
    param.source = line.source or param.source
    if repeats and original and not param.source:
        param.source = original.source or original.name
    return param


def generic_params(place: str) -> list[Param]:
    """The two that the format gives a call with no type of its own."""
    return [
        Param("ID", PARAM_TYPES["syscallid"], "dec", place, marks={"unlisted"}, source="id"),
        Param("nativeID", PARAM_TYPES["uint16"], "dec", place, marks={"unlisted"}, source="number"),
    ]


def generic_number(call: Call) -> int:
    if call.id is None:
        raise SchemaError(f"{call.place}: the first call of an event with no type= needs an id=")
    return GENERIC_BASE + 2 * call.id


def raw_params(event: Event, marks: set[str]) -> list[Param]:
    return [
        Param(f"arg{at}", PARAM_TYPES["uint64"], "hex", event.place, marks=marks, source=name)
        for at, name in enumerate(event.calls[0].arguments)
    ]


def complete_generic(event: Event) -> None:
    """With no parameters given, or with was_raw, the line has the raw arguments. It always has the result."""
    call = event.calls[0]
    if not event.enter and not event.exit:
        event.enter = raw_params(event, {"raw"})
    elif "was_raw" in event.marks:
        for param in (*event.enter, *event.exit):
            if not param.marks & {"result", "unlisted"}:
                param.marks |= {"unlisted", "decoded"}
        event.enter[:0] = raw_params(event, {"raw"})
    if not any("result" in param.marks for param in event.exit):
        event.exit.insert(0, Param("res", PARAM_TYPES["errno"], "dec", event.place, marks={"result"}))
    for params in (event.enter, event.exit):
        params[:] = generic_params(event.place) + [replace(param, own=True) for param in params]
    event.number = generic_number(call)


def parse_type_number(line: Line) -> int | None:
    if "private" in line.options:
        return PRIVATE_BASE + 2 * parse_number(line, "private")
    number = line.number_option("type")
    if number is not None and number >= GENERIC_BASE:
        line.fail(f"the format's types end at {GENERIC_BASE}; an event of our own takes private=")
    return number


def parse_origin(line: Line, marks: list[str]) -> Call:
    """A `record` or a `make` line. Sources treat either as a call that has no numbers."""
    return Call(line.word("the name"), line.arguments, line.place, None, {}, {}, line.take(marks))


def parse_event(schema: Schema, keyword: str, line: Line) -> Event:
    calls = [parse_call(line)] if keyword == "call" else []
    name = calls[0].name if calls else line.word("the event's name")
    number = parse_type_number(line)
    event = Event(name, line.place, number or 0, line.options.pop("category", "other"), calls=calls)
    event.effect = line.options.pop("effect", "none")
    event.older_name = line.options.pop("older_name", None)
    event.written_as = line.number_option("written_as")
    event.send_flags = line.options.pop("send_flags", None)
    event.traits, event.marks = line.take(TRAITS), line.take(EVENT_MARKS)
    if "changes_if" in line.options:
        event.changes_if = re.split("[:,]", line.options.pop("changes_if"))
        event.traits.add("seldom_changes")
    if event.category not in schema.categories or event.effect not in schema.effects:
        line.fail("unknown category or effect; they are listed in vocabulary.schema")
    line.finish()
    for child in line.children:
        start = child.word("the line")
        if start == "call":
            event.calls.append(parse_call(child))
        elif start == "record":
            event.record = parse_origin(child, ["state_only"])
        elif start == "make":
            event.maker = parse_origin(child, [])
        elif start == "with":
            event.bindings[child.word("the name")] = child.source or child.fail("the source is missing")
        elif start in (">", ">+", "<", "<+"):
            params = event.enter if start[0] == ">" else event.exit
            params.append(parse_param(schema, event, start, child))
        else:
            child.fail("a line of an event starts with call, record, make, with, include, >, >+, < or <+")
        child.finish()
    if event.is_private:
        if event.calls:
            line.fail("a system call takes type= or id=, and not private=")
        for param in event.enter + event.exit:
            param.own = True
    if number is None:
        if not event.calls:
            line.fail("an event needs a type=, a private= or a call")
        complete_generic(event)
    return event


def generic_twins(event: Event) -> list[Event]:
    """Older captures hold a call as a generic event if their writer had no type for it."""
    twins = []
    for call in event.calls:
        if call.id is not None and generic_number(call) != event.number:
            name = call.options.get("generic_name", call.name)
            category = call.options.get("generic_category", event.category)
            twin = Event(name, call.place, generic_number(call), category, marks={"superseded"})
            twin.enter, twin.exit = generic_params(call.place), generic_params(call.place)
            twins.append(twin)
    return twins


def check_params(params: list[Param]) -> None:
    names = [param.name for param in params]
    for index, param in enumerate(params):
        if param.name in names[:index]:
            raise SchemaError(f"{param.place}: '{param.name}' is already a parameter")
        if index and params[index - 1].own and not param.own:
            raise SchemaError(f"{param.place}: the format's parameters come before our own")
        if param.relative_to and param.relative_to not in names:
            raise SchemaError(f"{param.place}: there is no parameter '{param.relative_to}'")


def check(schema: Schema) -> None:
    taken: dict[str, str] = {}

    def claim(what: str, place: str) -> None:
        if taken.setdefault(what, place) != place:
            raise SchemaError(f"{place}: {what} is already used at {taken[what]}")

    for event in schema.events:
        claim(f"type {event.number}", event.place)
        claim(f"the name {event.identifier}", event.place)
        if event.record:
            claim(f"the record {event.record.name}", event.record.place)
        check_params(event.enter)
        check_params(event.exit)
        for call in event.calls:
            for key, number in call.numbers.items():
                claim(f"{key}={number}", call.place)


def with_groups_included(lines: list[Line], groups: dict[str, list[Line]]) -> list[Line]:
    expanded = []
    for line in lines:
        if line.words[:1] == ["include"]:
            expanded += deepcopy(groups.get(line.words[-1]) or line.fail("there is no such group"))
        else:
            expanded.append(line)
    return expanded


def parse(paths: list[Path]) -> Schema:
    schema = Schema()
    blocks = [(line.word("the keyword"), line) for path in paths for line in read_blocks(path)]
    groups = {line.word("the name"): line.children for keyword, line in blocks if keyword == "group"}
    for keyword, line in blocks:
        if keyword not in ("event", "call", "group"):
            parse_definition(schema, keyword, line)
    for keyword, line in blocks:
        if keyword in ("event", "call"):
            line.children = with_groups_included(line.children, groups)
            event = parse_event(schema, keyword, line)
            schema.events += [event, *generic_twins(event)]
    check(schema)
    return schema
