"""Moving to another table: check the new seat, leave, wait for the payout, sit down.

Each step is recorded in the request's row, so a retry goes on where the last attempt stopped.
Several moves may give up the same seat, and only one of them is assigned another.
"""

import asyncio

from riverlog.cardroom.admission import check_invited
from riverlog.cardroom.options import names_of, plain_form
from riverlog.clock import Clock
from riverlog.errors import Refusal, invalid
from riverlog.ids import check_table_id, table_not_found
from riverlog.v1 import errors_pb2 as reasons
from riverlog.v1.game_pb2 import TableOptions, TableSettings
from riverlog.v1.lobby_pb2 import MoveTableRequest
from riverlog.v1.stream_pb2 import TableBatch
from riverlog.v1.table_pb2 import Command, Leave
from riverlog.v1.view_pb2 import SEAT_STATUS_LEAVING, SEAT_STATUS_OFFERED, SeatView, TableView
from riverlog_lobby.seating.assignments import Assignments
from riverlog_lobby.seating.requests import SeatRequest
from riverlog_lobby.seating.store import Assignment, Move
from riverlog_lobby.seating.take_seat import Seating
from riverlog_lobby.tables.projection import Projection
from riverlog_lobby.tables.rooms import Rooms, check_buy_in
from riverlog_lobby.wallet_client import WalletClient
from riverlog_runtime.tables.client import TableClient

PAYOUT_WAIT_S = 8.0

_MAX_CODE = 64
_FIRST_POLL_S = 0.02
_LAST_POLL_S = 0.4


class TableMoves:
    def __init__(
        self,
        rooms: Rooms,
        assignments: Assignments,
        tables: TableClient,
        wallets: WalletClient,
        projection: Projection,
        seating: Seating,
        clock: Clock,
    ) -> None:
        self._rooms = rooms
        self._assignments = assignments
        self._tables = tables
        self._wallets = wallets
        self._projection = projection
        self._seating = seating
        self._clock = clock

    async def move(self, request: SeatRequest, asked: MoveTableRequest) -> Assignment:
        _check_form(asked)
        origin = asked.from_table_id
        move = await self._assignments.find_move(request) or await self._begin(request, asked)
        if not move.has_left:
            await self._leave(request, move, origin)
        if not move.assigned:
            await self._await_payout(request.player_id, origin)
        if target := asked.to_table_id:
            return await self._seating.at_table(
                request, target, asked.buy_in, asked.invitation_code
            )
        old = (await self._read(origin, "from_table_id")).update.table.settings
        terms = old.room_id, old.stake, asked.buy_in, _wanted(asked, old)
        return await self._seating.anywhere(request, *terms, [origin])

    async def _begin(self, request: SeatRequest, asked: MoveTableRequest) -> Move:
        asked_at = await self._assignments.now()
        try:
            await self._check(request.player_id, asked)
        except Refusal:
            # What failed the check may be the work of this same request, at another replica.
            if move := await self._assignments.find_move(request):
                return move
            raise
        return await self._assignments.begin_move(request, asked.from_table_id, asked_at)

    async def _check(self, player_id: str, asked: MoveTableRequest) -> None:
        origin = (await self._read(asked.from_table_id, "from_table_id")).update.table
        _check_cash_table(origin, "from_table_id")
        seat = _own_seat(origin, player_id)
        if seat is None:
            message = "You have no seat at the table to leave."
            raise Refusal(reasons.REASON_NOT_SEATED, message, field="from_table_id")
        old = origin.settings
        wanted = _wanted(asked, old)
        if asked.to_table_id:
            target = await self._read(asked.to_table_id, "to_table_id")
            _check_target(target, player_id, asked)
            _check_options(target.update.table.settings.options, wanted, asked)
            await self._projection.catch_up(asked.to_table_id)
        else:
            self._rooms.usual_table(old.room_id, old.stake, asked.buy_in, wanted)
        # Chips already in the pot may be lost, so they do not count.
        await self._wallets.check_covers(player_id, asked.buy_in, seat.stack + seat.incoming)

    async def _leave(self, request: SeatRequest, move: Move, table_id: str) -> None:
        command = Command(id=move.leave_id, table_id=table_id, leave=Leave())
        try:
            await self._tables.send(
                request.player_id, command, request_id=request.command_id, instance=move.instance
            )
        except Refusal as refusal:
            if refusal.reason not in (reasons.REASON_NOT_SEATED, reasons.REASON_TABLE_CLOSED):
                raise
        await self._assignments.note_left(request, move)

    async def _await_payout(self, player_id: str, table_id: str) -> None:
        deadline, pause_s = self._clock.monotonic_s() + PAYOUT_WAIT_S, _FIRST_POLL_S
        while not await self._paid_out(player_id, table_id):
            if self._clock.monotonic_s() >= deadline:
                message = (
                    "The chips from your last table have not reached your wallet yet; "
                    "send the same request again."
                )
                raise Refusal(reasons.REASON_PAYOUT_PENDING, message)
            await asyncio.sleep(pause_s)
            pause_s = min(2 * pause_s, _LAST_POLL_S)

    async def _paid_out(self, player_id: str, table_id: str) -> bool:
        update = (await self._tables.read(table_id)).update
        if seat := _own_seat(update.table, player_id):
            # A seat that is not being left is a later sitting, which this move has no part in.
            return seat.status != SEAT_STATUS_LEAVING
        if table_id in (await self._wallets.holdings(player_id)).escrow:
            return False
        await self._projection.catch_up(table_id)
        return True

    async def _read(self, table_id: str, field: str) -> TableBatch:
        try:
            return await self._tables.read(table_id)
        except Refusal as refusal:
            if refusal.reason == reasons.REASON_TABLE_NOT_FOUND:
                raise table_not_found(field) from None
            raise


def _check_form(asked: MoveTableRequest) -> None:
    check_table_id(asked.from_table_id, "from_table_id")
    if asked.to_table_id:
        check_table_id(asked.to_table_id, "to_table_id")
    if asked.to_table_id == asked.from_table_id:
        raise invalid("to_table_id", "The table to join is the one to leave.")
    if len(asked.invitation_code) > _MAX_CODE:
        message = f"An invitation code has at most {_MAX_CODE} characters."
        raise invalid("invitation_code", message, _MAX_CODE)


def _check_cash_table(table: TableView, field: str) -> None:
    if table.settings.HasField("tournament"):
        message = "That is a tournament's table, and only the tournament moves its players."
        raise Refusal(reasons.REASON_TOURNAMENT_TABLE, message, field=field)


def _check_target(target: TableBatch, player_id: str, asked: MoveTableRequest) -> None:
    table, field = target.update.table, "to_table_id"
    _check_cash_table(table, field)
    if _own_seat(table, player_id):
        message = "You already have a seat at the table to join."
        raise Refusal(reasons.REASON_ALREADY_SEATED, message, field=field)
    if player_id not in table.waiting_list:
        check_invited(table.hosting, target.invitation_hash, player_id, asked.invitation_code)
    if table.closed or table.closing:
        message = "The table to join has closed, or is closing."
        raise Refusal(reasons.REASON_TABLE_CLOSED, message, field=field)
    seats = table.settings.seats
    if sum(seat.player_id != player_id for seat in table.seats) >= seats:
        message = "Every seat at the table to join is taken."
        raise Refusal(reasons.REASON_TABLE_FULL, message, limit=seats, field=field)
    check_buy_in(table.settings, asked.buy_in)


def _wanted(asked: MoveTableRequest, old: TableSettings) -> TableOptions:
    return plain_form(asked.options) if asked.HasField("options") else old.options


def _check_options(found: TableOptions, wanted: TableOptions, asked: MoveTableRequest) -> None:
    """A client that knows no options may name a table without seeing that it has some."""
    if found != wanted and (found.ByteSize() or asked.HasField("options")):
        has = ", ".join(names_of(found)) or "none"
        message = f"The table to join has other options ({has}) than were asked for."
        raise Refusal(reasons.REASON_OPTION_NOT_ALLOWED, message, field="options")


def _own_seat(table: TableView, player_id: str) -> SeatView | None:
    for seat in table.seats:
        if seat.player_id == player_id and seat.status != SEAT_STATUS_OFFERED:
            return seat
    return None
