"""Turns the schema files into C. Usage: generate.py OUTPUT_FOLDER SCHEMA_FILE..."""

import sys
from pathlib import Path
from typing import Callable, Iterator

import constants
import emit_decoders
import emit_names
import emit_other_decoders
import emit_signatures
import emit_tables
import emit_translations
from model import Schema, SchemaError
from parse import parse

BANNER = "Generated from driver/schema. Do not edit."

OUTPUTS: dict[str, Callable[[Schema], Iterator[str]]] = {
    "include/scap/names.h": emit_names.emit,
    "internal/param_lists.h": emit_names.emit_param_lists,
    "published.schema": constants.emit,
    "schema_tables.c": emit_tables.emit,
    "flag_translations.h": emit_translations.emit,
    "call_decoders.c": emit_decoders.emit,
    "other_decoders.c": emit_other_decoders.emit,
    "internal/signature_tables.h": emit_signatures.emit,
}


def banner(name: str) -> str:
    return f"# {BANNER}" if name.endswith(".schema") else f"/* {BANNER} */"


def write_if_changed(path: Path, text: str) -> None:
    """An untouched file keeps its time, so that what includes it is not compiled again."""
    if not path.exists() or path.read_text() != text:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


def main(arguments: list[str]) -> int:
    if len(arguments) < 2:
        print(__doc__, file=sys.stderr)
        return 2
    try:
        schema = parse([Path(name) for name in arguments[1:]])
        constants.check_published(schema)
        texts = {name: "\n".join([banner(name), *emit(schema), ""]) for name, emit in OUTPUTS.items()}
    except SchemaError as error:
        print(error, file=sys.stderr)
        return 1
    for name, text in texts.items():
        write_if_changed(Path(arguments[0]) / name, text)
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
