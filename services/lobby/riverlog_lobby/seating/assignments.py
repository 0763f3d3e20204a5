"""A request that buys in is first assigned to one table, so that no retry can buy in at another.

A table judges a refused command afresh each time, so one refusal is not enough to look elsewhere:
another copy may still be on its way. An assignment therefore counts the copies sent, and is
released only when every one of them has been refused.

What a table has answered is noted only on the Postgres server that the step began on. After a
failover the log may lack it, so the note is refused, and the retry asks the table again.
"""

from collections.abc import Awaitable, Callable
from datetime import datetime

from riverlog.clock import Entropy
from riverlog.errors import Refusal, unavailable
from riverlog.v1 import errors_pb2
from riverlog_lobby.accounts.players import session_ended
from riverlog_lobby.ids import new_id
from riverlog_lobby.seating.requests import SeatRequest, check_may_sit
from riverlog_lobby.seating.store import Assignment, Move, SeatingStore, SeatingTransaction

Choose = Callable[[SeatingTransaction], Awaitable[str]]
"""Names a table that has a row, or refuses. It must not wait for another service."""


class Assignments:
    def __init__(self, store: SeatingStore, entropy: Entropy) -> None:
        self._store = store
        self._entropy = entropy

    async def claim(self, request: SeatRequest, choose: Choose) -> Assignment:
        """Its assignment, made now if it has none, with one more copy counted as sent."""
        async with self._store.transaction() as transaction:
            await _lock_player_who_may_sit(transaction, request.player_id)
            if found := await transaction.count_copy(request):
                digest, assignment = found
                _check_same(request, digest)
                if assignment:
                    return assignment
                await _check_not_overtaken(transaction, request)
            table_id = await choose(transaction)
            if assignment := await transaction.assign(request, table_id, self._table_command_id()):
                return assignment
            raise unavailable("The table")  # The log has lost it, and its row has just gone.

    async def note_seated(self, request: SeatRequest, assignment: Assignment) -> None:
        await self._store.note_seated(request, assignment.take_seat_id, assignment.instance)

    async def note_refused(self, request: SeatRequest, assignment: Assignment) -> bool:
        """Count one copy as refused, and say whether that released the assignment."""
        async with self._store.transaction() as transaction:
            if await transaction.count_refusal(request, assignment.take_seat_id) != 0:
                return False
            await transaction.release(request)
            return True

    async def find_move(self, request: SeatRequest) -> Move | None:
        async with self._store.transaction() as transaction:
            return await _find_move(transaction, request)

    async def now(self) -> datetime:
        """By the one clock that all replicas share."""
        return await self._store.now()

    async def begin_move(
        self, request: SeatRequest, from_table_id: str, asked_at: datetime
    ) -> Move:
        """The player must have been seen in the old seat after `asked_at`."""
        async with self._store.transaction() as transaction:
            await _lock_player_who_may_sit(transaction, request.player_id)
            await transaction.add_move(request, self._table_command_id(), from_table_id, asked_at)
            if move := await _find_move(transaction, request):
                return move
            raise unavailable("The lobby")  # An old row with this id has just been deleted.

    async def note_left(self, request: SeatRequest, move: Move) -> None:
        await self._store.note_left(request, move.instance)

    def _table_command_id(self) -> str:
        """Random and never shown to the player, so none of the player's own ids can be the same."""
        return f"lobby:{new_id(self._entropy)}"


async def _find_move(transaction: SeatingTransaction, request: SeatRequest) -> Move | None:
    found = await transaction.find_move(request)
    if found is None:
        return None
    digest, move = found
    _check_same(request, digest)
    if not move.assigned:
        await _check_not_overtaken(transaction, request)
    return move


async def _check_not_overtaken(transaction: SeatingTransaction, request: SeatRequest) -> None:
    """Of the moves that give up one seat, the first to be assigned gets the new one.

    A move is assigned only once its old seat is gone. So if another from the same table was
    assigned after this one was asked for, both saw the same seat.
    """
    if await transaction.is_overtaken(request):
        message = "Another request has already moved you from that table."
        raise Refusal(errors_pb2.REASON_NOT_SEATED, message, field="from_table_id")


async def _lock_player_who_may_sit(transaction: SeatingTransaction, player_id: str) -> None:
    """The role may have changed since the caller's token was made."""
    player = await transaction.lock_player(player_id)
    if player is None:
        raise session_ended()
    check_may_sit(player.role)


def _check_same(request: SeatRequest, digest: bytes) -> None:
    if digest != request.digest:
        message = "This id was already used for another request; give each request a new id."
        raise Refusal(errors_pb2.REASON_ID_REUSED, message, field="command_id")
