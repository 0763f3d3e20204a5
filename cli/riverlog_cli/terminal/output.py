"""How audit and admin print. Whatever came from a server or a file is shown as plain text."""

import json
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message
from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from riverlog.v1.account_pb2 import Profile

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_UNWRAPPED = 400


def print_json(value: Message | dict[str, Any]) -> None:
    """Fields keep their proto names, and numbers stay numbers. Bytes are in hexadecimal."""
    print(json.dumps(value, default=_plain))


def _plain(value: Any) -> Any:
    if isinstance(value, bytes):
        return value.hex()
    if not isinstance(value, Message):
        return list(value)
    fields: Iterable[Any] = value.DESCRIPTOR.fields
    return {
        field.name: _field(field, getattr(value, field.name))
        for field in fields
        if not field.has_presence or value.HasField(field.name)
    }


def _field(field: FieldDescriptor, value: Any) -> Any:
    if field.enum_type is not None and value in field.enum_type.values_by_number:
        return field.enum_type.values_by_number[value].name
    return value


def say(text: str, style: str = "") -> None:
    Console(soft_wrap=True).print(_text(text, style))


def print_rows(
    headings: Sequence[str], rows: Iterable[Sequence[object]], next_page: str = ""
) -> None:
    """Numbers are set to the right. No cell is cut short, as ids are there to be copied."""
    listed = list(rows)
    if not listed:
        say("None.")
        return
    columns = [
        Column(heading, overflow="fold", justify="right" if _numeric(listed, place) else "left")
        for place, heading in enumerate(headings)
    ]
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in listed:
        table.add_row(*(_text(f"{c:,}" if isinstance(c, int) else str(c)) for c in row))
    Console(width=None if Console().is_terminal else _UNWRAPPED).print(table)
    if next_page:
        say(f"There are more: add --page {next_page}")


def _numeric(rows: Sequence[Sequence[object]], place: int) -> bool:
    return any(isinstance(row[place], int) for row in rows)


def _text(text: str, style: str = "") -> Text:
    return Text("".join(c if c.isprintable() else ascii(c)[1:-1] for c in text), style)


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"


def when(time_ms: int) -> str:
    try:
        return f"{_EPOCH + timedelta(milliseconds=time_ms):%Y-%m-%d %H:%M:%S}"
    except OverflowError:
        return str(time_ms)


def who(profile: Profile) -> str:
    return f"{profile.name or '(no name)'} ({profile.player_id})"


def done(sentence: str, as_json: bool, **facts: object) -> None:
    if as_json:
        print_json({"ok": True, **facts})
    else:
        say(sentence)


def word_for(enum: Any, value: int) -> str:
    """Such as "soft play" for `SIGNAL_SOFT_PLAY`."""
    prefix = enum.Name(0).removesuffix("UNSPECIFIED")
    return str(enum.Name(value).removeprefix(prefix).lower().replace("_", " "))
