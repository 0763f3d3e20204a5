"""The options that commands share."""

import re
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer

from riverlog_cli.errors import CannotRun


def plain_id(text: str) -> str:
    """Ids are typed and pasted, so stray spaces and capitals are forgiven."""
    if not text.isascii():
        raise CannotRun(f"{text!r} is not an id: ids have only letters, digits and dashes.")
    return text.strip().lower()


def time_ms(text: str | int) -> int:
    if isinstance(text, int):
        return text
    try:
        moment = datetime.fromisoformat(text.strip())
    except ValueError:
        raise typer.BadParameter(
            "give a time such as 2026-03-01 or 2026-03-01T20:30+07:00"
        ) from None
    return max(1, round(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() * 1000))


def duration_s(text: str | int) -> int:
    if isinstance(text, int):
        return text
    if not (found := re.fullmatch(r"([0-9]{1,5}) ?([smhd])", text.strip().lower())):
        raise typer.BadParameter("give a length of time such as 90s, 30m, 12h or 7d")
    return int(found[1]) * {"s": 1, "m": 60, "h": 3_600, "d": 86_400}[found[2]]


def _some_player(text: str) -> str:
    if not text.strip():
        raise typer.BadParameter("give an id or a name")
    return text


def _page_token(text: str) -> str:
    return text.strip().encode("ascii", "replace").decode()


DataDir = Annotated[
    Path | None,
    typer.Option(
        "--data-dir",
        envvar="RIVERLOG_DATA_DIR",
        metavar="DIR",
        help="The local stack's folder.",
        show_default="./.riverlog",
        readable=False,
    ),
]
UnusedDataDir = Annotated[
    Path | None,
    typer.Option("--data-dir", metavar="DIR", help="Not needed by this command.", readable=False),
]
Address = Annotated[
    str | None,
    typer.Option(
        "--address", metavar="HOST:PORT", help="A gateway's gRPC port, instead of the local stack."
    ),
]
Token = Annotated[
    str | None,
    typer.Option(
        "--token",
        envvar="RIVERLOG_TOKEN",
        help="An access token or an API key; not needed for a local stack.",
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print only JSON on standard output.")]
Limit = Annotated[int, typer.Option(min=1, max=200, help="How many rows.")]
Page = Annotated[
    str,
    typer.Option(
        metavar="TOKEN", callback=_page_token, help="The next page's token, from the page before."
    ),
]
Why = Annotated[str, typer.Option(help="The reason, for the record.")]
PlayerId = Annotated[
    str,
    typer.Argument(
        metavar="PLAYER",
        callback=_some_player,
        help="An id or a registered name. Put name: before a name that looks like an id.",
    ),
]
OnlyPlayer = Annotated[str, typer.Option("--player", metavar="ID|NAME", help="Only this player's.")]
From = Annotated[
    int,
    typer.Option(
        "--from",
        metavar="TIME",
        parser=time_ms,
        show_default=False,
        help="Only from this time (ISO 8601; UTC unless it says otherwise).",
    ),
]
To = Annotated[
    int,
    typer.Option(
        "--to", metavar="TIME", parser=time_ms, show_default=False, help="Only before this time."
    ),
]
