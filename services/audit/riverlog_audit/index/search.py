"""Finds finished hands in the index."""

import re
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import NamedTuple

from riverlog.errors import Refusal, invalid
from riverlog.ids import hand_id_of, is_id
from riverlog.v1 import errors_pb2
from riverlog.v1.history_pb2 import HandFilter, HandSummary
from riverlog_audit.index.entries import Entry
from riverlog_audit.index.packing import pack_id, unpack_id
from riverlog_audit.index.queries import PAGE_SETTINGS, Key, Selection, page_of_hands
from riverlog_audit.player_names import PlayerNames
from riverlog_runtime.postgres.database import Database
from riverlog_runtime.rpc.access_rules import STAFF
from riverlog_runtime.rpc.callers import Caller

HAND_ID = r"[a-z2-7]{16}-\d{1,18}"
KEY_PATTERN = rf"(\d{{1,18}})/(\d{{1,18}})/({HAND_ID})"

_HANDS_PER_READ = 100


class IndexedHand(NamedTuple):
    key: Key
    last_seq: int
    summary: HandSummary


def hand_not_found() -> Refusal:
    message = "There is no such finished hand among those that you may see."
    return Refusal(errors_pb2.REASON_HAND_NOT_FOUND, message, field="hand_id")


def check_filter(wanted: HandFilter) -> None:
    for field in ("player_id", "table_id", "tournament_id"):
        if getattr(wanted, field) and not is_id(getattr(wanted, field)):
            raise invalid(field, "An id is 16 of the letters a to z and the digits 2 to 7.")
    if wanted.hand_id and not re.fullmatch(HAND_ID, wanted.hand_id, re.ASCII):
        raise invalid("hand_id", "A hand's id is its table's id, a dash and its number.")
    for field in ("from_ms", "to_ms", "min_pot", "max_pot"):
        if getattr(wanted, field) < 0:
            raise invalid(field, "A time or an amount cannot be negative.", 0)


async def select(wanted: HandFilter, names: PlayerNames, caller: Caller) -> Selection:
    """The hands that fit, of those that the caller may know of."""
    check_filter(wanted)
    if caller.role not in STAFF:
        if not caller.player_id or wanted.player_id not in ("", caller.player_id):
            message = "Only staff can see another player's hands."
            raise Refusal(errors_pb2.REASON_FORBIDDEN, message, field="player_id")
        wanted.player_id = caller.player_id
    if not wanted.player_name:
        return Selection(wanted, [wanted.player_id] if wanted.player_id else None)
    holders = await names.holders(wanted.player_name, caller)
    return Selection(wanted, [each for each in holders if wanted.player_id in ("", each)])


def _indexed(entry: Entry) -> IndexedHand:
    try:
        summary = entry.summary()
    except ValueError:
        what = "A hand"
        with suppress(ValueError):
            what = f"Hand {hand_id_of(unpack_id(entry.table_id), entry.number)}"
        message = f"{what} cannot be read: its row in the audit's index is damaged."
        raise Refusal(errors_pb2.REASON_RECORD_UNREADABLE, message) from None
    key = Key(entry.ended_ms, entry.first_seq, summary.hand_id)
    return IndexedHand(key, entry.first_seq + entry.span, summary)


class Search:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def page(
        self, wanted: Selection, most: int, after: Key | None = None, *, newest_first: bool = True
    ) -> list[IndexedHand]:
        return list(
            map(_indexed, await self.entries(wanted, most, after, newest_first=newest_first))
        )

    async def entries(
        self, wanted: Selection, most: int, after: Key | None, *, newest_first: bool
    ) -> list[Entry]:
        query, values = page_of_hands(wanted, most, after, newest_first)
        async with self._database.transaction() as connection:
            await connection.execute(PAGE_SETTINGS, prepare=False)
            # Not prepared, as the best index depends on the filter's values.
            cursor = await connection.execute(query, values, prepare=False, binary=True)
            found = await cursor.fetchall()
        return [Entry(*row) for row in found]

    async def start_of_hand_before(self, table_id: str, number: int) -> int:
        """The first event of the table's last finished hand before that one, or 0."""
        found = await self._database.fetch(
            """
            SELECT first_seq FROM hands WHERE table_id = %s AND number < %s
            ORDER BY number DESC LIMIT 1
            """,
            (pack_id(table_id), number),
        )
        return found[0][0] if found else 0

    async def pages(
        self, wanted: Selection, *, newest_first: bool
    ) -> AsyncIterator[list[IndexedHand]]:
        after = None
        while page := await self.page(wanted, _HANDS_PER_READ, after, newest_first=newest_first):
            yield page
            after = page[-1].key
