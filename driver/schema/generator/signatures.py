"""Works out which parameters show each argument of a call, for lines like `name(arguments) = result`."""

import ast
from dataclasses import dataclass
from typing import Iterator

from copies import KINDS
from model import Event, Param, Schema, SchemaError

RESULT = "result"  # `of=result` is shown after the return value
MEMORY_COPIES = ("string", "strings", "struct", "array", "sized", "payload", "iovec", "message", "messages")


@dataclass
class Part:
    """A parameter of the enter, of the exit or of both, and what it shows."""

    argument: str
    form: str | None
    enter: Param | None = None
    exit: Param | None = None
    role: str = "value"  # or "address" or "raw", which are shown if no value is
    stand_in: int | None = None  # what it holds if the argument was NULL
    joins: bool = False  # it completes the part before it

    @property
    def params(self) -> list[Param]:
        return [param for param in (self.enter, self.exit) if param]

    @property
    def name(self) -> str:
        return self.params[0].name


@dataclass
class Signature:
    name: str
    arguments: list[str]
    parts: list[Part]


class Origins:
    """Finds the argument that a source takes its value from."""

    def __init__(self, event: Event) -> None:
        self.event = event
        self.arguments = [written.partition(":")[0] for written in event.calls[0].arguments]

    def parsed(self, source: str) -> ast.expr:
        return ast.parse(" ".join(source.split()), mode="eval").body

    def search(self, node: ast.AST, in_memory: bool = False) -> Iterator[tuple[str, bool]]:
        """Each argument, and whether it is a pointer to the value. Tests and the kernel's facts do not count."""
        match node:
            case ast.Name(id=name) if name in self.event.bindings:
                yield from self.search(self.parsed(self.event.bindings[name]), in_memory)
            case ast.Name(id=name) if name in self.arguments:
                yield name, in_memory
            case ast.IfExp(body=then, orelse=otherwise):
                yield from (*self.search(then, in_memory), *self.search(otherwise, in_memory))
            case ast.Call(func=ast.Name(id=name), args=operands) if name in KINDS:
                if name in MEMORY_COPIES:
                    yield from self.search(operands[0], True)
            case _:
                for child in ast.iter_child_nodes(node):
                    yield from self.search(child, in_memory)

    def of(self, param: Param) -> list[tuple[str, bool]]:
        return list(self.search(self.parsed(param.source or param.name)))

    def arguments_shown_by(self, param: Param) -> list[str]:
        if param.shows:
            if not set(param.shows) <= {*self.arguments, RESULT, "none"}:
                raise SchemaError(f"{param.place}: of= takes arguments of the first call, result or none")
            return [name for name in param.shows if name != "none"]
        if param.name in self.arguments and "raw" not in param.marks:
            return [param.name]
        is_shown = "unlisted" not in param.marks or param.forms or param.marks & {"address", "decoded"}
        return [name for name, _ in self.of(param)[:1] if is_shown]

    def stand_in(self, param: Param, argument: str) -> int | None:
        """The constant in `VALUE if ARGUMENT else CONSTANT`."""
        match self.parsed(param.source or param.name):
            case ast.IfExp(test=test, orelse=otherwise) if (argument, True) in self.of(param):
                text = ast.unparse(otherwise)
                if text.lstrip("-").isdigit() and (argument, False) in self.search(test):
                    return int(text)
        return None


def parts_of(origins: Origins, param: Param, side: str) -> Iterator[Part]:
    arguments = origins.arguments_shown_by(param)
    if len(param.forms) > 1 and len(param.forms) != len(arguments):
        raise SchemaError(f"{param.place}: as= takes one form, or one for each argument in of=")
    for at, argument in enumerate(arguments):
        part = Part(argument, param.forms[at % len(param.forms)] if param.forms else None)
        setattr(part, side, param)
        part.role = min(param.marks & {"address", "raw"}, default="value")
        part.stand_in = origins.stand_in(param, argument)
        yield part


def in_order(parts: list[Part], origins: Origins, argument: str) -> list[Part]:
    """An argument's parts. What the format had no room for, such as other_flags, follows what it completes."""
    values: list[Part] = []
    for part in (part for part in parts if part.role == "value"):
        prefix, _, rest = part.name.partition("_")
        part.joins = bool(values) and (prefix in ("other", "native") or part.name == f"{argument}_int")
        completed = next((at for at, other in enumerate(values) if other.name == rest), 0)
        values.insert(completed + 1 if part.joins else len(values), part)
    is_pointer = argument.endswith("_at") or any((argument, True) in origins.of(part.params[0]) for part in values)
    fallbacks = [part for part in parts if part.role != "value"]
    for part in fallbacks:
        part.role = "address" if is_pointer else part.role
    return fallbacks + values


def signature_of(event: Event) -> Signature:
    origins = Origins(event)
    parts = [part for param in event.enter for part in parts_of(origins, param, "enter")]
    entered = {param.name: param for param in event.enter}
    for param in event.exit:
        original = entered.get(param.repeats or param.name)
        if "result" in param.marks:
            continue
        if original and param.shows in ([], original.shows):
            for part in (part for part in parts if part.enter is original):
                part.exit = param
        else:
            parts += parts_of(origins, param, "exit")
    ordered = [
        part
        for argument in (*origins.arguments, RESULT)
        for part in in_order([part for part in parts if part.argument == argument], origins, argument)
    ]
    return Signature(event.calls[0].name, origins.arguments, ordered)


def adapted(signature: Signature, event: Event) -> Signature:
    """For a superseded type, which has some of the same parameters, on either side."""
    parts = []
    for part in signature.parts:
        enter, exit = (
            next((param for param in params if param.name == part.name and "result" not in param.marks), None)
            for params in (event.enter, event.exit)
        )
        if enter or exit:
            parts.append(Part(part.argument, part.form, enter, exit, part.role, part.stand_in, part.joins))
    return Signature(signature.name, signature.arguments, parts)


def signatures(schema: Schema) -> Iterator[tuple[Event, Signature]]:
    current = {event.name: signature_of(event) for event in schema.events if event.calls}
    for event in sorted(schema.events, key=lambda event: event.number):
        if event.calls:
            yield event, current[event.name]
        elif event.is_syscall and event.name in current:
            yield event, adapted(current[event.name], event)
