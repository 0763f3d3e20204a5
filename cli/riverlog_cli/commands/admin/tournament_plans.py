"""A tournament's plan as an operator writes it, in options or a TOML file.

Only its form is checked here: known keys, types and units. The server judges its sense.
"""

import io
import re
import time
import tomllib
from collections.abc import Mapping, Sequence
from datetime import date
from decimal import Decimal
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, field_validator

from riverlog.encoding import encoding_of
from riverlog.v1.tournament_pb2 import TournamentPlan
from riverlog_cli.errors import CannotRun
from riverlog_cli.terminal.options import duration_s, time_ms

MAX_FILE_BYTES = 256 * 1024

_MAX_UINT32 = 2**32 - 1
_PERCENTAGE = re.compile(r"([0-9]{1,3}(?:\.[0-9]{1,2})?)0* ?%?")
_WHOLE_BP = 10_000
_ITEMS = {"levels": "level", "prizes": "prize"}


def _length_ms(value: object) -> int:
    text = str(value).strip().lower()
    if found := re.fullmatch(r"([0-9]{1,9}) ?ms", text):
        return int(found[1])
    try:
        return duration_s(text) * 1000
    except typer.BadParameter:
        raise ValueError('give a length of time such as "500ms", "90s", "5m" or "7d"') from None


def _short_length_ms(value: object) -> int:
    if (length_ms := _length_ms(value)) > _MAX_UINT32:
        raise ValueError("this is far too long")
    return length_ms


def _start_ms(value: object) -> int:
    text = value.isoformat() if isinstance(value, date) else str(value)
    try:
        if text.strip().lower().endswith(("s", "m", "h", "d")):
            return round(time.time() * 1000) + _length_ms(text)
        return time_ms(text)
    except (typer.BadParameter, ValueError):
        raise ValueError("give a time such as 2027-03-01T20:30:00+07:00, or a wait: 10m") from None


def _share_bp(value: object) -> int:
    if not (found := _PERCENTAGE.fullmatch(str(value).strip())):
        raise ValueError("give a percentage with at most two decimals, such as 50 or 12.5")
    return int(Decimal(found[1]) * 100)


def _word(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


_Amount = Annotated[int, Field(ge=0, le=2**63 - 1)]
_Count = Annotated[int, Field(ge=0, le=_MAX_UINT32)]
_Length = Annotated[int, BeforeValidator(_short_length_ms)]


class _Section(BaseModel):
    """Fields have their names in the API. Where an operator writes another, that is the alias."""

    model_config = ConfigDict(extra="forbid", strict=True)


class _Level(_Section):
    small_blind: _Amount
    big_blind: _Amount
    ante: _Amount = 0
    length_ms: _Length = Field(alias="length")
    break_ms: _Length = Field(0, alias="break")


class _Pace(_Section):
    turn_ms: _Length | None = Field(None, alias="turn")
    time_bank_ms: _Length | None = Field(None, alias="time_bank")
    hand_pause_ms: _Length | None = Field(None, alias="hand_pause")
    street_pause_ms: _Length | None = Field(None, alias="street_pause")
    call_ms: _Length | None = Field(None, alias="call")


class _Plan(_Section):
    name: str
    buy_in: _Amount
    fee: _Amount = 0
    guarantee: _Amount = 0
    starts_ms: Annotated[int, BeforeValidator(_start_ms)] = Field(0, alias="starts")
    repeat_ms: Annotated[int, BeforeValidator(_length_ms)] = Field(0, alias="repeat")
    once: bool = False
    min_entries: _Count = 0
    max_entries: _Count = Field(0, alias="entries")
    seats: _Count = 0
    game: Annotated[Literal["holdem", "omaha"], BeforeValidator(_word)] = "holdem"
    min_raise: Annotated[Literal["double", "standard"], BeforeValidator(_word)] = "double"
    structure: Annotated[str, BeforeValidator(_word)] = ""
    starting_stack: _Amount = 0
    levels: list[_Level] = []
    late_entry_levels: _Count = 0
    re_entries: _Count = 0
    prizes_bp: list[Annotated[int, BeforeValidator(_share_bp)]] = Field([], alias="prizes")
    pace: _Pace | None = None

    @field_validator("name")
    @classmethod
    def _check_name(cls, name: str) -> str:
        if re.search("[\ufffd\ud800-\udfff]", name):
            raise ValueError("it has letters that cannot be read: save or type it as UTF-8")
        return name

    @field_validator("prizes_bp")
    @classmethod
    def _check_sum(cls, shares_bp: list[int]) -> list[int]:
        if shares_bp and sum(shares_bp) != _WHOLE_BP:
            raise ValueError(f"they add up to {sum(shares_bp) / 100:g}%, not 100%")
        return shares_bp


_KEYS = {
    name: field.alias or name
    for section in (_Plan, _Level, _Pace)
    for name, field in section.model_fields.items()
}


def plan_of(file: Path | None, options: Mapping[str, object]) -> TournamentPlan:
    """`options` has the file's keys. Each that is not None takes the place of the file's."""
    given = {key: value for key, value in options.items() if value is not None}
    try:
        plan = _Plan.model_validate((_read(file) if file else {}) | given)
    except ValidationError as error:
        raise CannotRun("\n".join(map(_sentence, error.errors()))) from None
    fields = plan.model_dump(exclude_none=True)
    for enum in ("game", "min_raise"):
        fields[enum] = f"{enum}_{fields[enum]}".upper()
    return TournamentPlan(**fields)


def key_for(field: str) -> str:
    """What an operator calls the field of a request that the server has refused."""
    parts = re.findall(r"\w+", field.removeprefix("plan."))
    return _place([int(part) if part.isdigit() else _KEYS.get(part, part) for part in parts])


def _read(file: Path) -> dict[str, Any]:
    with file.open("rb") as stream:
        raw = stream.read(MAX_FILE_BYTES + 1)
    if len(raw) > MAX_FILE_BYTES:
        raise CannotRun(f"{file} is over {MAX_FILE_BYTES:,} bytes, which no plan needs.")
    try:
        text = io.TextIOWrapper(io.BytesIO(raw), encoding_of(raw), errors="replace").read()
    except UnicodeError as error:
        raise CannotRun(f"{file} cannot be read, as {error}.") from None
    try:
        # Text that is pasted from a web page has no-break spaces, which no editor shows.
        return tomllib.loads(text.removeprefix("\ufeff").replace("\xa0", " "))
    except (ValueError, RecursionError) as error:
        raise CannotRun(f"{file} is not valid TOML: {error}.") from None


def _sentence(fault: Mapping[str, Any]) -> str:
    location, cause = fault["loc"], fault["msg"].removeprefix("Value error, ")
    if fault["type"] == "missing":
        cause = "it is missing"
    elif fault["type"] == "model_type":
        cause = "give a table of keys and values"
    elif fault["type"] == "extra_forbidden":
        return f"{_place(location)!a} is not a key of a plan.{_hint(location)}"
    return f"{_place(location)}: {cause[0].lower()}{cause[1:]}."


def _hint(location: Sequence[str | int]) -> str:
    key = str(location[-1])
    if len(location) > 1 and key in {_KEYS[name] for name in _Plan.model_fields}:
        return f" Put {key} above the first heading in square brackets."
    nearest = get_close_matches(key.lower(), set(_KEYS.values()) - {key}, 1)
    return "".join(f" Is {each} meant?" for each in nearest)


def _place(location: Sequence[str | int]) -> str:
    """Such as "ante of level 3" or "pace.turn". People count from 1."""
    match location:
        case [str(listed), int(index), *keys] if listed in _ITEMS:
            return " of ".join([*map(str, keys), f"{_ITEMS[listed]} {index + 1}"])
    return ".".join(map(str, location))
