"""The copies that a source can ask the kernel for. driver/abi/plan.h says what each one does."""

from dataclasses import dataclass

TEXT_LIMIT = 4096
COPY_LIMIT = 6
FLAGS = ("if_succeeded", "if_failed", "receives", "indirect", "with_path", "with_environment", "no_data")


@dataclass(frozen=True)
class CopyKind:
    constant: str
    operands: tuple[str, ...] = ()  # the members of struct sd_copy that a source gives, in order
    items: str | None = None  # its struct in linux/decode/items.h, unless it leaves a single item
    has_facts: bool = False  # `copy.member` is a member of a struct that the kernel filled
    limit: int = 0
    comes_last: bool = False
    needs_payload: bool = False  # the kernel makes it only when the payload is wanted
    path_needs_payload: bool = False  # the same, but for its path alone


KINDS = {
    "string": CopyKind("SD_COPY_STRING", ("value",), limit=TEXT_LIMIT),
    "strings": CopyKind("SD_COPY_STRING_LIST", ("value",), limit=TEXT_LIMIT),
    "struct": CopyKind("SD_COPY_STRUCT", ("value", "limit")),
    "array": CopyKind("SD_COPY_ARRAY", ("value", "count", "unit"), limit=TEXT_LIMIT),
    "sized": CopyKind("SD_COPY_SIZED", ("value", "count"), limit=TEXT_LIMIT),
    "payload": CopyKind("SD_COPY_PAYLOAD", ("value", "count")),
    "iovec": CopyKind("SD_COPY_IOVEC", ("value", "count")),
    "message": CopyKind("SD_COPY_MESSAGE", ("value",), "message", comes_last=True),
    "messages": CopyKind("SD_COPY_MESSAGES", ("value",), "messages", comes_last=True),
    "socket": CopyKind("SD_COPY_SOCKET", ("value",), "socket", has_facts=True),
    "shown_socket": CopyKind("SD_COPY_SHOWN_SOCKET", ("value",), "socket", has_facts=True, needs_payload=True),
    "file": CopyKind("SD_COPY_FILE", ("value",), "file", has_facts=True),
    "named_file": CopyKind("SD_COPY_NAMED_FILE", ("value",), "file", has_facts=True, path_needs_payload=True),
    "base": CopyKind("SD_COPY_BASE", ("value",)),
    "base_at": CopyKind("SD_COPY_BASE_AT", ("count", "value")),
    "cwd": CopyKind("SD_COPY_CWD"),
    "memory": CopyKind("SD_COPY_MEMORY", (), "memory", has_facts=True),
    "credentials": CopyKind("SD_COPY_CREDENTIALS", (), "credentials", has_facts=True),
    "process": CopyKind("SD_COPY_PROCESS", (), "process", has_facts=True, comes_last=True),
}


@dataclass(frozen=True)
class Copy:
    kind: CopyKind
    flags: tuple[str, ...]
    members: tuple[tuple[str, int | str], ...]

    def initializer(self) -> str:
        members: dict[str, int | str] = {"kind": self.kind.constant}
        if self.flags:
            members["flags"] = " | ".join(f"SD_{flag.upper()}" for flag in self.flags)
        members |= self.members
        return "{" + ", ".join(f".{key} = {value}" for key, value in members.items()) + "}"

    def declaration(self, name: str) -> str:
        """The statement that takes its items from the record."""
        if not self.kind.items:
            return f"const struct sd_item *{name} = take_item(&items);"
        taker = self.kind.items + ("_and_path" if "with_path" in self.flags else "")
        return f"const struct {self.kind.items}_items {name} = take_{taker}(&items);"
