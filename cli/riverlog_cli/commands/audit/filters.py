"""The options by which audit commands choose hands: player, table and tournament."""

from typing import Annotated

import typer

from riverlog.ids import is_id
from riverlog.v1.history_pb2 import HandFilter
from riverlog_cli.terminal.options import plain_id

MAX_INT64 = 2**63 - 1

_NAME = "name:"


def _player(text: str) -> str:
    try:
        text.encode()
    except UnicodeEncodeError:
        raise typer.BadParameter("a name must be UTF-8 text") from None
    if text and not text.removeprefix(_NAME).strip():
        raise typer.BadParameter("give an id or a name")
    return text


Player = Annotated[
    str,
    typer.Option(
        "--player",
        metavar="ID|NAME",
        callback=_player,
        help="Only this player's hands. Put name: before a name that looks like an id.",
    ),
]
TableId = Annotated[
    str, typer.Option("--table", metavar="ID", callback=plain_id, help="Only this table.")
]
TournamentId = Annotated[
    str, typer.Option("--tournament", metavar="ID", callback=plain_id, help="Only this tournament.")
]


def hand_filter(player: str, table: str, from_ms: int, to_ms: int) -> HandFilter:
    wanted = HandFilter(table_id=table, from_ms=from_ms, to_ms=to_ms)
    if is_id(player_id := player.strip().lower()):
        wanted.player_id = player_id
    else:
        wanted.player_name = player.removeprefix(_NAME)
    return wanted
