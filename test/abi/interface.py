"""The public C interface of a release or of this checkout: its headers, and abidw's description of each library."""

import re
import subprocess
import tarfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Sequence, Union
from xml.etree import ElementTree

LIBRARIES = ("scap", "sinsp")
RELEASES = Path(__file__).parent / "releases"

STRUCT = re.compile(r"\bstruct ((?:scap|sinsp)_\w+) \{((?:[^{}]|\{[^{}]*\})*)\}")
ENUM = re.compile(r"\benum(?: \w+)? \{([^}]*)\}")
MACRO = re.compile(r"^#define ((?:SCAP|SINSP)_\w+)(\([\w,]*\))? (\S.*)", re.M)


def output_of(*words: Union[str, Path], stdin: str = "") -> str:
    done = subprocess.run(words, input=stdin, capture_output=True, text=True)
    if done.returncode != 0:
        raise RuntimeError(f"{words[0]} gave status {done.returncode}:\n{done.stderr[:4000]}{done.stdout[:4000]}")
    return done.stdout


def member_names(body: str) -> list[str]:
    """Those of a nameless union count as the struct's own."""
    body = re.sub(r"\(\*(\w+)\)\([^()]*\)", r"\1", body)
    return re.findall(r"(\w+)\s*[,;]", re.sub(r"\[[^\]]*\]", "", body))


@dataclass
class Headers:
    folders: Sequence[Path]

    @property
    def flags(self) -> list[str]:
        return ["-std=c11", *(f"-I{folder}" for folder in self.folders)]

    @property
    def includes(self) -> str:
        return "".join(f"#include <{path.relative_to(folder)}>\n"
                       for folder in self.folders for path in sorted(folder.rglob("*.h")))

    @cached_property
    def text(self) -> str:
        """Preprocessed, with the macros' definitions left in."""
        return output_of("cc", *self.flags, "-E", "-P", "-dD", "-xc", "-", stdin=self.includes)

    def structs(self) -> dict[str, list[str]]:
        return {name: member_names(body) for name, body in STRUCT.findall(self.text)}

    def enumerators(self) -> list[str]:
        return [name for body in ENUM.findall(self.text) for name in re.findall(r"(?:^|,)\s*((?:SCAP|SINSP)_\w+)", body)]

    def macros(self) -> list[str]:
        """The numeric ones. One that takes arguments is given as a call with 1 for each."""
        return [name + re.sub(r"\w+", "1", parameters) for name, parameters, body in MACRO.findall(self.text)
                if "__attribute__" not in body and '"' not in body]

    def evaluate(self, expressions: Sequence[str], scratch: Path) -> dict[str, int]:
        """A name that the headers lack is an error, in the compiler's words."""
        output_of("cc", *self.flags, "-xc", "-", "-o", scratch / "evaluate", stdin=f"""{self.includes}
            #include <stdio.h>
            static const long long values[] = {{{f",{chr(10)}".join(expressions)}}};
            int main(void) {{ for (size_t i = 0; i < {len(expressions)}; i++) printf("%lld ", values[i]); }}""")
        return dict(zip(expressions, map(int, output_of(scratch / "evaluate").split())))


def describe(library: Path, headers: Headers) -> str:
    """abidw's XML, with no path in it and with every struct that the headers do not define made opaque."""
    corpus = ElementTree.fromstring(output_of(
        "abidw", *(word for folder in headers.folders for word in ("--headers-dir", str(folder))),
        "--drop-private-types", "--exported-interfaces-only", "--drop-undefined-syms", "--no-show-locs",
        "--no-comp-dir-path", "--no-corpus-path", "--no-elf-needed", library))
    # abidw goes by a header's base name, and so takes a private filter.h for the public one.
    public = headers.structs()
    for struct in list(corpus.iter("class-decl")):
        if struct.get("name") not in public and struct.get("is-anonymous") != "yes":
            struct[:] = []
            struct.attrib.pop("size-in-bits", None)
            struct.set("is-declaration-only", "yes")
    for unit in corpus.iter("abi-instr"):
        unit.set("path", Path(unit.get("path", "")).name)
    described = {function.get("name") for function in corpus.iter("function-decl") if function.get("elf-symbol-id")}
    if missing := {symbol.get("name") for symbol in corpus.iter("elf-symbol")} - described:
        raise RuntimeError(f"{library} has no debug information for {sorted(map(str, missing))}; build it with -g")
    return ElementTree.tostring(corpus, encoding="unicode")


@dataclass
class Release:
    """An archive of releases/, unpacked."""

    version: str
    folder: Path

    @classmethod
    def unpack_all(cls, scratch: Path) -> list["Release"]:
        releases = []
        for path in sorted(RELEASES.glob("*.tar.xz")):
            releases.append(cls(path.name.removesuffix(".tar.xz"), scratch / path.name))
            with tarfile.open(path) as archive:
                archive.extractall(releases[-1].folder)
        return releases

    @cached_property
    def headers(self) -> Headers:
        return Headers([self.folder / "include"])

    def description(self, library: str) -> Path:
        return self.folder / f"lib{library}.abi"
