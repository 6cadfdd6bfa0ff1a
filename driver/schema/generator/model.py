"""What the schema files say, once parsed."""

from dataclasses import dataclass, field

GENERIC_BASE = 512
ID_LIMIT = 480
PRIVATE_BASE = GENERIC_BASE + 2 * ID_LIMIT
PRIVATE_LIMIT = 32
NUMBER_LIMIT = 576
SOCKETCALL_LIMIT = 32


class SchemaError(Exception):
    """A mistake in a schema file. The message starts with the file and line."""


@dataclass(frozen=True)
class ParamType:
    name: str
    size: int = 0  # 0 if it varies
    signed: bool = False
    base: str = "none"

    @property
    def constant(self) -> str:
        return "SCAP_" + self.name.upper()


PARAM_TYPES = {
    kind.name: kind
    for kind in [
        *(ParamType(f"int{8 * size}", size, True, "dec") for size in (1, 2, 4, 8)),
        *(ParamType(f"uint{8 * size}", size, False, "dec") for size in (1, 2, 4, 8)),
        *(ParamType(f"flags{8 * size}", size, False, "hex") for size in (1, 2, 4)),
        *(ParamType(f"enumflags{8 * size}", size, False, "dec") for size in (1, 2, 4)),
        *(ParamType(name, 8, True, "dec") for name in ("errno", "fd", "pid")),
        *(ParamType(name, 4, False, "dec") for name in ("uid", "gid", "sigset")),
        *(ParamType(name, 8, False, "dec") for name in ("reltime", "abstime")),
        ParamType("mode", 4, False, "oct"),
        ParamType("syscallid", 2, False, "dec"),
        ParamType("sigtype", 1, False, "dec"),
        *(ParamType(name) for name in ("charbuf", "fspath", "fsrelpath", "bytebuf", "sockaddr", "socktuple")),
        *(ParamType(name, base="dec") for name in ("fdlist", "dyn")),
    ]
}

BASES = ("none", "dec", "hex", "oct")
TRAITS = (
    *("internal", "creates_fd", "destroys_fd", "uses_fd", "reads_fd", "writes_fd"),
    *("waits", "large", "never_returns"),
)


@dataclass
class Flag:
    name: str
    value: int
    newer: bool
    kernel: int | None  # the kernel's value; None if it has no such flag
    mask: int | None  # the kernel's bits that must equal `kernel`, if they are not just those


@dataclass
class FlagSet:
    name: str
    is_enum: bool
    native: bool  # its values are the kernel's own
    exclusive: bool  # the kernel takes one value, though the format has a bit for each
    flags: list[Flag] = field(default_factory=list)


@dataclass
class Name:
    name: str
    value: int
    mask: int | None  # the bits that must equal `value`, if they are not just those


@dataclass
class NameSet:
    """Names that only `as=` uses. They are no part of the file format or of the public headers."""

    name: str
    is_enum: bool
    names: list[Name] = field(default_factory=list)


@dataclass
class Param:
    name: str
    type: ParamType
    base: str
    place: str
    flag_set: FlagSet | None = None
    variants: list[ParamType] = field(default_factory=list)
    own: bool = False
    marks: set[str] = field(default_factory=set)
    repeats: str | None = None
    relative_to: str | None = None
    newer_name: str | None = None
    source: str | None = None
    shows: list[str] = field(default_factory=list)  # of=
    forms: list[str] = field(default_factory=list)  # as=


@dataclass
class Call:
    """One way into the kernel. Several can make the same event, each with its own layout of arguments."""

    name: str
    arguments: list[str]
    place: str
    id: int | None
    numbers: dict[str, int]
    options: dict[str, str]
    marks: set[str]


@dataclass
class Event:
    name: str
    place: str
    number: int  # of the enter type
    category: str
    effect: str = "none"
    traits: set[str] = field(default_factory=set)
    marks: set[str] = field(default_factory=set)
    older_name: str | None = None
    written_as: int | None = None
    changes_if: list[str] = field(default_factory=list)  # an argument, then the values that count, if not all do
    send_flags: str | None = None
    calls: list[Call] = field(default_factory=list)
    record: Call | None = None  # the kind of record that it is decoded from, if that is not a call's
    maker: Call | None = None  # the function that builds it, if the engine makes it with no record
    enter: list[Param] = field(default_factory=list)
    exit: list[Param] = field(default_factory=list)
    bindings: dict[str, str] = field(default_factory=dict)  # names for sources that are used more than once

    @property
    def is_generic(self) -> bool:
        return GENERIC_BASE <= self.number < PRIVATE_BASE

    @property
    def is_private(self) -> bool:
        return self.number >= PRIVATE_BASE

    @property
    def is_syscall(self) -> bool:
        return "single" not in self.marks and "unpaired" not in self.marks

    @property
    def is_live(self) -> bool:
        return bool("live" in self.marks or self.record or self.maker or any(call.numbers for call in self.calls))

    @property
    def identifier(self) -> str:
        """Its name in C. Superseded types share their names, so theirs include the number."""
        name = self.name.strip("<>")
        return f"{name}_{self.number}" if "superseded" in self.marks else name

    def sides(self) -> list["Side"]:
        enter = Side(self, False, self.enter)
        return [enter] if "single" in self.marks else [enter, Side(self, True, self.exit)]


@dataclass
class Side:
    """An event type: the enter or the exit of an event."""

    event: Event
    is_exit: bool
    params: list[Param]

    @property
    def number(self) -> int:
        return self.event.number + self.is_exit

    @property
    def identifier(self) -> str:
        return f"{self.event.identifier}_{'exit' if self.is_exit else 'enter'}"

    @property
    def constant(self) -> str:
        return "SCAP_" + self.identifier.upper()


@dataclass
class Schema:
    categories: list[str] = field(default_factory=list)
    effects: dict[str, str] = field(default_factory=dict)  # with what each means
    frequent_effects: set[str] = field(default_factory=set)
    published: dict[str, dict[str, int]] = field(default_factory=dict)  # the constants of releases, by prefix
    variants: dict[str, list[ParamType]] = field(default_factory=dict)
    flag_sets: dict[str, FlagSet] = field(default_factory=dict)
    name_sets: dict[str, NameSet] = field(default_factory=dict)
    events: list[Event] = field(default_factory=list)

    def sides(self) -> list[Side]:
        events = sorted(self.events, key=lambda event: event.number)
        return [side for event in events for side in event.sides()]
