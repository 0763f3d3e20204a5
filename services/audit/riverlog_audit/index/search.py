"""Finds finished hands in the index."""

import re
from collections.abc import AsyncIterator
from typing import Any, LiteralString, NamedTuple

from google.protobuf.message import DecodeError

from riverlog.errors import Refusal, invalid
from riverlog.ids import is_id
from riverlog.v1 import errors_pb2
from riverlog.v1.history_pb2 import HandFilter, HandSummary
from riverlog_audit.player_names import PlayerNames
from riverlog_runtime.postgres.database import Database
from riverlog_runtime.rpc.callers import Caller

HAND_ID = r"[a-z2-7]{16}-\d{1,18}"
KEY_PATTERN = rf"(\d{{1,18}})/(\d{{1,18}})/({HAND_ID})"

_HANDS_PER_READ = 100
_CONDITIONS: dict[str, LiteralString] = {
    "table_id": "h.table_id = %(table_id)s",
    "hand_id": "h.hand_id = %(hand_id)s",
    "from_ms": "{k}.ended_ms >= %(from_ms)s",
    "to_ms": "{k}.ended_ms < %(to_ms)s",
    "min_pot": "h.pot >= %(min_pot)s",
    "max_pot": "h.pot <= %(max_pot)s",
}


class Key(NamedTuple):
    """The order of hands. Several of one table can end in the same millisecond."""

    ended_ms: int
    first_seq: int
    hand_id: str


class IndexedHand(NamedTuple):
    key: Key
    last_seq: int
    summary: HandSummary


class Selection(NamedTuple):
    """A filter whose players have been looked up."""

    filter: HandFilter
    player_ids: list[str] | None
    """Only hands that one of these was dealt into. None lets all through."""


def hand_not_found() -> Refusal:
    message = "There is no such finished hand among those that you may see."
    return Refusal(errors_pb2.REASON_HAND_NOT_FOUND, message, field="hand_id")


def check_filter(wanted: HandFilter) -> None:
    for field in ("player_id", "table_id"):
        if getattr(wanted, field) and not is_id(getattr(wanted, field)):
            raise invalid(field, "An id is 16 of the letters a to z and the digits 2 to 7.")
    if wanted.hand_id and not re.fullmatch(HAND_ID, wanted.hand_id, re.ASCII):
        raise invalid("hand_id", "A hand's id is its table's id, a dash and its number.")
    for field in ("from_ms", "to_ms", "min_pot", "max_pot"):
        if getattr(wanted, field) < 0:
            raise invalid(field, "A time or an amount cannot be negative.", 0)


async def select(wanted: HandFilter, names: PlayerNames, caller: Caller) -> Selection:
    if not wanted.player_name:
        return Selection(wanted, [wanted.player_id] if wanted.player_id else None)
    holders = await names.holders(wanted.player_name, caller)
    return Selection(wanted, [each for each in holders if wanted.player_id in ("", each)])


def matching(
    wanted: Selection, player: LiteralString = "ANY(%(player_ids)s)"
) -> tuple[LiteralString, LiteralString, dict[str, Any]]:
    """A FROM and WHERE clause over `hands h`, the alias to order by, and the values.

    A hand comes once for each of the wanted players in it. `player` is what their id must equal.
    """
    values = {field: value for field in _CONDITIONS if (value := getattr(wanted.filter, field))}
    by_player = wanted.player_ids is not None
    alias: LiteralString = "k" if by_player else "h"
    join: LiteralString = (
        f" JOIN hand_players k ON k.hand_id = h.hand_id AND k.player_id = {player}"
        if by_player
        else ""
    )
    conditions = [_CONDITIONS[field].format(k=alias) for field in values]
    clauses: LiteralString = f"FROM hands h{join} WHERE {' AND '.join(['true', *conditions])}"
    return clauses, alias, {**values, "player_ids": wanted.player_ids}


def _summary(hand_id: str, stored: bytes) -> HandSummary:
    try:
        return HandSummary.FromString(stored)
    except DecodeError:
        message = f"Hand {hand_id} cannot be read: its row in the audit's index is damaged."
        raise Refusal(errors_pb2.REASON_RECORD_UNREADABLE, message) from None


class Search:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def page(
        self, wanted: Selection, most: int, after: Key | None = None, *, newest_first: bool = True
    ) -> list[IndexedHand]:
        clauses, alias, values = matching(wanted, "wanted.player_id")
        columns = [f"{alias}.ended_ms", f"{alias}.first_seq", f"{alias}.hand_id"]
        beyond, direction = ("<", "DESC") if newest_first else (">", "ASC")
        if after is not None:
            clauses += f" AND ({', '.join(columns)}) {beyond} (%(ms)s, %(seq)s, %(id)s)"
            values |= {"ms": after.ended_ms, "seq": after.first_seq, "id": after.hand_id}
        query: LiteralString = (
            f"SELECT h.ended_ms, h.first_seq, h.hand_id, h.last_seq, h.summary {clauses}"
            f" ORDER BY {', '.join(f'{column} {direction}' for column in columns)} LIMIT %(most)s"
        )
        if wanted.player_ids is not None:
            # A page for each player, merged: the index is in order only within one player's hands.
            query = f"""
                SELECT DISTINCT ON (1, 2, 3) found.*
                FROM unnest(%(player_ids)s::text[]) AS wanted (player_id), LATERAL ({query}) found
                ORDER BY 1 {direction}, 2 {direction}, 3 {direction} LIMIT %(most)s
            """
        found = await self._database.fetch(query, {**values, "most": most})
        return [IndexedHand(Key(*row[:3]), row[3], _summary(row[2], row[4])) for row in found]

    async def start_of_hand_before(self, table_id: str, number: int) -> int:
        """The first event of the table's last finished hand before that one, or 0."""
        found = await self._database.fetch(
            "SELECT first_seq FROM hands WHERE hand_id = %s", (f"{table_id}-{number - 1}",)
        )
        return found[0][0] if found else 0

    async def pages(
        self, wanted: Selection, *, newest_first: bool
    ) -> AsyncIterator[list[IndexedHand]]:
        after = None
        while page := await self.page(wanted, _HANDS_PER_READ, after, newest_first=newest_first):
            yield page
            after = page[-1].key
