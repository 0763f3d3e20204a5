"""Takes a seat for a player, once: assign the request to a table, then send it a `TakeSeat`.

A request is checked before anything is written. But a retry must get the first answer although the
checks would now fail (the WIN has left the wallet), so their refusal stands only if the command
turns out to have no assignment.
"""

import asyncio
from collections.abc import Collection
from functools import partial

from riverlog.clock import Entropy
from riverlog.errors import Refusal, invalid
from riverlog.ids import invitation_hash
from riverlog.v1 import errors_pb2 as reasons
from riverlog.v1.events_pb2 import TableOpened
from riverlog.v1.game_pb2 import TableOptions, TableSettings
from riverlog.v1.lobby_pb2 import CreateTableRequest
from riverlog.v1.table_pb2 import Command, TakeSeat
from riverlog.v1.view_pb2 import Update
from riverlog_lobby.seating.assignments import Assignments, Choose
from riverlog_lobby.seating.requests import SeatRequest
from riverlog_lobby.seating.store import Assignment, SeatingTransaction
from riverlog_lobby.seating.table_choice import find_spare_seat, named_table, plan_table
from riverlog_lobby.tables.projection import Projection
from riverlog_lobby.tables.rooms import Rooms
from riverlog_lobby.wallet_client import WalletClient
from riverlog_runtime.tables.client import TableClient

MAX_TABLES_TRIED = 8
"""After so many refusals a quick seat opens a table."""

_MAX_SENDS = MAX_TABLES_TRIED + 4
_COPY_WAIT_S = 0.1
_ANOTHER_TABLE_MAY_DO = {
    reasons.REASON_TABLE_NOT_FOUND,
    reasons.REASON_TABLE_CLOSED,
    reasons.REASON_TABLE_FULL,
    reasons.REASON_ALREADY_SEATED,
    reasons.REASON_BUY_IN_PENDING,
    reasons.REASON_RETURNING_WITH_LESS,
    reasons.REASON_SHARED_ADDRESS,
}


class Seating:
    def __init__(
        self,
        rooms: Rooms,
        assignments: Assignments,
        tables: TableClient,
        wallets: WalletClient,
        projection: Projection,
        entropy: Entropy,
    ) -> None:
        self._rooms = rooms
        self._assignments = assignments
        self._tables = tables
        self._wallets = wallets
        self._projection = projection
        self._entropy = entropy

    async def at_new_table(self, request: SeatRequest, asked: CreateTableRequest) -> Assignment:
        async def choose(transaction: SeatingTransaction) -> str:
            return await plan_table(
                transaction, self._rooms, self._entropy, request.player_id, settings, quick=False
            )

        try:
            settings = self._rooms.table(asked)
            await self._wallets.check_covers(request.player_id, asked.buy_in)
        except Refusal as refusal:
            return await self._sit(request, asked.buy_in, partial(_refuse, refusal))
        return await self._sit(request, asked.buy_in, choose)

    async def at_table(
        self, request: SeatRequest, table_id: str, buy_in: int, code: str
    ) -> Assignment:
        return await self._sit(request, buy_in, partial(named_table, table_id), code)

    async def anywhere(
        self,
        request: SeatRequest,
        room_id: str,
        stake: int,
        buy_in: int,
        options: TableOptions,
        but: Collection[str] = (),
    ) -> Assignment:
        tried: set[str] = set()

        async def choose(transaction: SeatingTransaction) -> str:
            player_id, avoid = request.player_id, {*but, *tried}
            if len(tried) < MAX_TABLES_TRIED and (
                found := await find_spare_seat(transaction, player_id, usual, stake, buy_in, avoid)
            ):
                return found
            return await plan_table(
                transaction, self._rooms, self._entropy, player_id, usual, quick=True
            )

        try:
            usual = self._rooms.usual_table(room_id, stake, buy_in, options)
            await self._wallets.check_covers(request.player_id, buy_in)
        except Refusal as refusal:
            return await self._sit(request, buy_in, partial(_refuse, refusal), tried=tried)
        return await self._sit(request, buy_in, choose, tried=tried)

    async def _sit(
        self,
        request: SeatRequest,
        buy_in: int,
        choose: Choose,
        code: str | None = None,
        tried: set[str] | None = None,
    ) -> Assignment:
        """With `tried`, a table that has no seat for the player goes into it, and we look on.

        `code` is the player's own, or None at a table that the request opens or the lobby picks.
        """
        sends = 0
        while not (assignment := await self._assignments.claim(request, choose)).seated:
            sends += 1
            try:
                seq = await self._take_seat(request, assignment, buy_in, code)
            except Refusal as refusal:
                if refusal.error.retryable or refusal.reason == reasons.REASON_INTERNAL:
                    raise
                released = await self._assignments.note_refused(request, assignment)
                elsewhere = refusal.reason in _ANOTHER_TABLE_MAY_DO and sends < _MAX_SENDS
                if tried is None or not elsewhere:
                    raise
                tried.add(assignment.table_id)
                if not released:  # Another replica has sent a copy too; let its answer come.
                    await asyncio.sleep(_COPY_WAIT_S * self._entropy(1)[0] / 255)
            else:
                await self._projection.catch_up(assignment.table_id, seq)
                await self._assignments.note_seated(request, assignment)
                break
        return assignment

    async def _take_seat(
        self, request: SeatRequest, assignment: Assignment, buy_in: int, code: str | None
    ) -> int:
        """Returns the sequence number in the table's answer, or 0 if it was not asked again."""
        player_id = request.player_id
        if assignment.unrefused > 1 and await self._has_bought_in(player_id, assignment):
            return 0
        code = assignment.invitation_code if code is None else code
        command = Command(
            id=assignment.take_seat_id,
            table_id=assignment.table_id,
            take_seat=TakeSeat(buy_in=buy_in, invitation_code=code),
        )
        opening = _opening(player_id, assignment)
        return await self._tables.send(
            player_id, command, opening, request.command_id, assignment.instance
        )

    async def _has_bought_in(self, player_id: str, assignment: Assignment) -> bool:
        """Whether an unanswered copy has taken effect.

        The table knows a retry only for so many minutes and commands, but its log does not forget.
        """
        try:
            now, after_seq = (
                (await self._tables.read(assignment.table_id)).update,
                assignment.after_seq,
            )
            if now.table.recovery.time_ms != assignment.after_recovery_ms:
                # The command may have been assigned in a stretch of the log that is lost.
                after_seq = min(after_seq, now.table.recovery.seq)
            if after_seq >= now.last_seq:
                return False
            batch = await self._tables.read(assignment.table_id, after_seq)
        except Refusal as refusal:
            if refusal.reason == reasons.REASON_TABLE_NOT_FOUND:
                return False
            if refusal.reason != reasons.REASON_CANNOT_RESUME:
                raise
            message = "This request is too old to retry; look at your places, and use a new id."
            raise invalid("command_id", message) from None
        return _shows_buy_in(player_id, batch.update)


def _shows_buy_in(player_id: str, update: Update) -> bool:
    seat = None
    for happening in update.happenings:
        if happening.sat.player_id == player_id:
            seat = happening.sat.seat
        elif happening.left.player_id == player_id:
            seat = None
        elif happening.bought.seat == seat:
            return True
    return False


def _opening(player_id: str, assignment: Assignment) -> TableOpened | None:
    if assignment.unopened_settings is None:
        return None
    return TableOpened(
        settings=TableSettings.FromString(assignment.unopened_settings),
        creator_id=player_id,
        invitation_hash=invitation_hash(code) if (code := assignment.invitation_code) else b"",
    )


async def _refuse(refusal: Refusal, _: SeatingTransaction) -> str:
    raise refusal
