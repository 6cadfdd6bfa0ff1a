"""Writes the functions that make the live events that are not calls, from a record or from plain arguments."""

from typing import Iterator

from abi import X86_64
from emit_decoders import layout
from model import Call, Event, Schema
from sources import Sources, indented


def function(head: str, preamble: list[str], event: Event, origin: Call) -> Iterator[str]:
    side = event.sides()[0]
    flags = "SCAP_EVENT_STATE_ONLY" if "state_only" in origin.marks else "0"
    body = [*preamble, f"event->type = {side.constant};", f"event->flags = {flags};"]
    body += layout(Sources(side, origin, X86_64))  # these events have no registers, so any ABI serves
    yield from (f"{head}uint8_t *room, struct scap_event *event)", "{", *indented(body), "}", "")


def emit(schema: Schema) -> Iterator[str]:
    yield from ('#include "linux/decode/calls.h"', "")
    rows = []
    for event in schema.events:
        if record := event.record:
            struct = f"struct sd_{record.name}_record"
            head = f"static void decode_{record.name}(const void *bytes, "
            yield from function(head, [f"const {struct} *record = bytes;"], event, record)
            rows.append(f"    [SD_RECORD_{record.name.upper()}] = {{decode_{record.name}, sizeof({struct})}},")
        if maker := event.maker:
            head = f"void scap_make_{maker.name}(" + "".join(f"uint64_t {name}, " for name in maker.arguments)
            yield from function(head, [], event, maker)
    yield from ("const struct record_decoding scap_record_decodings[SD_RECORD_KIND_COUNT] = {", *rows, "};")
