"""How each ABI passes a call's arguments, and the sizes of what they point to."""

from dataclasses import asdict, dataclass

from model import Call, SchemaError

REGISTER_COUNT = 6


@dataclass(frozen=True)
class StatLayout:
    """Offsets in a struct stat. The group follows the user, and both have `id_size` bytes."""

    mode: int
    uid: int
    rdev: int
    size: int
    id_size: int = 4


NARROW_STAT = StatLayout(8, 12, 16, 20, id_size=2)


@dataclass(frozen=True)
class Abi:
    name: str
    word: int
    epoll_event: int  # x86 packs the struct
    stat: StatLayout  # of stat64, where there is one
    even_pairs: bool = False  # a 64-bit argument starts at an even register


X86_64 = Abi("x86_64", 8, 12, StatLayout(24, 28, 40, 48))
I386 = Abi("i386", 4, 12, StatLayout(16, 24, 32, 44))
ARM64 = Abi("arm64", 8, 16, StatLayout(16, 24, 32, 48))
ARM = Abi("arm", 4, 16, StatLayout(16, 24, 32, 48), even_pairs=True)


@dataclass(frozen=True)
class Argument:
    register: int
    value: str  # in C
    end: int  # the register after its last


def constants(abi: Abi, call: Call) -> dict[str, int]:
    word = 4 if "narrow" in call.marks else abi.word
    long = 8 if "wide" in call.marks else word
    stat = abi.stat if long == 8 else NARROW_STAT
    return {
        **{f"ST_{member.upper()}": offset for member, offset in asdict(stat).items()},
        "WORD": word,
        "LONG": long,
        "ID": 2 if "ids16" in call.marks else 4,
        "EPOLL_EVENT": abi.epoll_event,
    }


def argument_value(abi: Abi, form: str, register: int) -> tuple[str, int] | None:
    """The C for an argument of this form, and how many registers it takes."""
    first, second = f"values[{register}]", f"values[{register + 1}]"
    is_narrow = abi.word == 4
    joined = f"{second} << 32 | {first}" if is_narrow else first
    return {
        "": (first, 1),
        "u16": (f"(uint16_t){first}", 1),
        "u32": (f"(uint32_t){first}", 1),
        "int": (f"(int32_t){first}", 1),
        "long": (f"(int32_t){first}" if is_narrow else first, 1),
        "size": (f"saturated({first})", 1),
        "id16": (f"widened_id({first})", 1),
        "64": (joined, 2 if is_narrow else 1),
        "split": (joined, 2),
        "swapped": (f"{first} << 32 | {second}", 2),
    }.get(form)


def arguments(abi: Abi, call: Call) -> dict[str, Argument]:
    found = {}
    register = 0
    for written in call.arguments:
        name, _, form = written.partition(":")
        if form == "64" and abi.even_pairs:
            register += register % 2
        layout = argument_value(abi, form, register)
        if not layout:
            raise SchemaError(f"{call.place}: '{form}' is not a form of argument")
        found[name] = Argument(register, layout[0], register + layout[1])
        register += layout[1]
    if register > REGISTER_COUNT:
        raise SchemaError(f"{call.place}: the arguments take more than {REGISTER_COUNT} registers")
    return found
