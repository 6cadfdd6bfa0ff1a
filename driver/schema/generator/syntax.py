"""Splits schema files into blocks of lines, and a line into its words. README.md describes the syntax."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Iterable, Iterator, NoReturn

from model import SchemaError

LINE = re.compile(r"(?P<head>[^(]*?)(?:\((?P<arguments>[^)]*)\)(?P<tail>[^(]*))?")


@dataclass
class Line:
    """`word word(argument, argument) word key=value = source  # comment`"""

    place: str
    words: list[str]
    arguments: list[str]
    options: dict[str, str]
    source: str | None
    comment: str
    children: list["Line"] = field(default_factory=list)

    def fail(self, message: str) -> NoReturn:
        raise SchemaError(f"{self.place}: {message}")

    def word(self, what: str) -> str:
        if not self.words:
            self.fail(f"{what} is missing")
        return self.words.pop(0)

    def take(self, choices: Iterable[str]) -> set[str]:
        """Removes and returns those of the words that are among the choices."""
        found = set(self.words) & set(choices)
        self.words = [word for word in self.words if word not in found]
        return found

    def integer(self, text: str) -> int:
        try:
            return int(text, 0)
        except ValueError:
            self.fail(f"'{text}' is not a number")

    def number_option(self, key: str) -> int | None:
        return self.integer(self.options.pop(key)) if key in self.options else None

    def finish(self) -> None:
        for word in [*self.words, *self.options]:
            self.fail(f"'{word}' means nothing here; see driver/schema/README.md")


def split_line(place: str, text: str, comment: str) -> Line:
    text, _, source = text.partition(" = ")
    match = LINE.fullmatch(text)
    if not match:
        raise SchemaError(f"{place}: unbalanced parentheses")
    words = f"{match['head']} {match['tail'] or ''}".split()
    return Line(
        place=place,
        words=[word for word in words if "=" not in word],
        arguments=(match["arguments"] or "").replace(",", " ").split(),
        options=dict(word.split("=", 1) for word in words if "=" in word),
        source=source.strip() or None,
        comment=comment.strip(),
    )


def joined_lines(path: Path) -> Iterator[tuple[int, str]]:
    """A line that ends in a backslash goes on in the next."""
    start = ""
    for number, text in enumerate(path.read_text(encoding="utf-8-sig").splitlines(), 1):
        if text.endswith("\\"):
            start += text[:-1]
        else:
            yield number, start + text
            start = ""


def read_blocks(path: Path) -> list[Line]:
    """The unindented lines of a file, each with the indented ones below it as its children."""
    blocks: list[Line] = []
    for number, whole in joined_lines(path):
        text, _, comment = whole.partition("#")
        if not text.strip():
            continue
        line = split_line(f"{path}:{number}", text.strip(), comment)
        if not text[0].isspace():
            blocks.append(line)
        elif blocks:
            blocks[-1].children.append(line)
        else:
            line.fail("an indented line needs an entry above it")
    return blocks
