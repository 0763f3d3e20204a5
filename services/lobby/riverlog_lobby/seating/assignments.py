"""A command that buys in is first bound to one table, so that no retry can buy in at another.

A table judges a refused command afresh each time, so one refusal is not enough to look elsewhere:
another copy may still be on its way. A binding therefore counts the copies sent, and is released
only when every one of them has been refused.

What a table has answered is noted only on the Postgres server that the step began on. After a
failover the log may lack it, so the note is refused, and the retry asks the table again.
"""

import hashlib
from collections.abc import Awaitable, Callable
from datetime import datetime, timedelta
from typing import NamedTuple

from riverlog.errors import Refusal, unavailable
from riverlog.ids import check_command_id
from riverlog.v1 import account_pb2, errors_pb2
from riverlog.v1.lobby_pb2 import CreateTableRequest, MoveTableRequest, QuickSeatRequest
from riverlog_lobby.accounts.players import lock_player, new_id, signed_in
from riverlog_lobby.tables.occupancy import Version
from riverlog_runtime.postgres.database import Connection, Database
from riverlog_runtime.postgres.restores import DATABASE_INSTANCE, require_instance
from riverlog_runtime.rpc.callers import Caller

UNDER_WAY = timedelta(seconds=15)
"""For how long after it was last sent an unanswered `TakeSeat` is expected to take a seat."""

Choose = Callable[[Connection], Awaitable[str]]
"""Names a table that has a row, or refuses. It runs in the transaction that binds."""

_BINDING_COLUMNS = f"""
    table_id, take_seat_id, after_recovery_ms, after_seq, unrefused, seated,
    coalesce(invitation_code, ''), CASE WHEN seq = 0 THEN settings END, {DATABASE_INSTANCE}
"""


class SeatRequest(NamedTuple):
    player_id: str
    command_id: str
    digest: bytes


class Assignment(NamedTuple):
    table_id: str
    take_seat_id: str
    after_recovery_ms: int
    after_seq: int
    unrefused: int
    seated: bool
    invitation_code: str
    unopened_settings: bytes | None
    """The serialised `TableSettings`, for as long as the table has not been seen open."""
    instance: int


class Move(NamedTuple):
    leave_id: str
    has_left: bool
    bound: bool
    instance: int


def ask_of(
    request: CreateTableRequest | QuickSeatRequest | MoveTableRequest, caller: Caller
) -> SeatRequest:
    player_id = signed_in(caller)
    _check_may_sit(caller.role)
    check_command_id(request.command_id)
    contents = request.DESCRIPTOR.name.encode() + request.SerializeToString(deterministic=True)
    return SeatRequest(player_id, request.command_id, hashlib.sha256(contents).digest())


async def is_taking_a_seat(connection: Connection, player_id: str) -> bool:
    cursor = await connection.execute(
        """
        SELECT 1 FROM bindings
        WHERE player_id = %s AND table_id IS NOT NULL AND NOT seated AND touched_at > now() - %s
        """,
        (player_id, UNDER_WAY),
    )
    return await cursor.fetchone() is not None


class Assignments:
    def __init__(self, database: Database, known_version: Callable[[str], Version]) -> None:
        self._database = database
        self._known_version = known_version

    async def claim(self, ask: SeatRequest, choose: Choose) -> Assignment:
        """The command's binding, made now if it has none, with one more copy counted as sent."""
        async with self._database.transaction() as connection:
            await _lock_sitter(connection, ask.player_id)
            if binding := await _count_copy(connection, ask):
                return binding
            await _check_not_overtaken(connection, ask)
            table_id = await choose(connection)
            cursor = await connection.execute(
                f"""
                WITH chosen AS (SELECT * FROM tables WHERE table_id = %s), known AS (
                    SELECT recovery_ms, seq FROM chosen UNION SELECT %s, %s
                    ORDER BY recovery_ms DESC, seq DESC LIMIT 1
                ), bound AS (
                    INSERT INTO bindings (
                        player_id, command_id, digest, table_id, take_seat_id, after_recovery_ms,
                        after_seq, unrefused, bound_at
                    )
                    SELECT %s, %s, %s, table_id, %s, known.recovery_ms, known.seq, 1, now()
                    FROM chosen, known
                    ON CONFLICT (player_id, command_id) DO UPDATE SET
                        table_id = excluded.table_id, take_seat_id = excluded.take_seat_id,
                        after_recovery_ms = excluded.after_recovery_ms,
                        after_seq = excluded.after_seq, unrefused = 1, touched_at = now(),
                        bound_at = now()
                    RETURNING *
                )
                SELECT {_BINDING_COLUMNS} FROM bound JOIN chosen USING (table_id)
                """,
                (table_id, *self._known_version(table_id), *ask, _table_command_id()),
            )
            if row := await cursor.fetchone():
                return Assignment(*row)
            raise unavailable("The table")  # The log has lost it, and its row has just gone.

    async def note_seated(self, ask: SeatRequest, binding: Assignment) -> None:
        async with self._database.connection() as connection:
            await require_instance(connection, binding.instance)
            await connection.execute(
                """
                UPDATE bindings SET seated = true
                WHERE player_id = %s AND command_id = %s AND take_seat_id = %s
                """,
                (ask.player_id, ask.command_id, binding.take_seat_id),
            )

    async def note_refused(self, ask: SeatRequest, binding: Assignment) -> bool:
        """Count one copy as refused, and say whether that released the binding."""
        key = ask.player_id, ask.command_id
        async with self._database.transaction() as connection:
            cursor = await connection.execute(
                """
                UPDATE bindings SET unrefused = unrefused - 1
                WHERE player_id = %s AND command_id = %s AND take_seat_id = %s AND NOT seated
                RETURNING unrefused, leave_id
                """,
                (*key, binding.take_seat_id),
            )
            unrefused, leave_id = await cursor.fetchone() or (1, None)
            if unrefused:
                return False
            # A move has already changed something, so its id stays used.
            release = "UPDATE bindings SET table_id = NULL, take_seat_id = NULL"
            statement = release if leave_id else "DELETE FROM bindings"
            await connection.execute(f"{statement} WHERE player_id = %s AND command_id = %s", key)
            return True

    async def find_move(self, ask: SeatRequest) -> Move | None:
        async with self._database.connection() as connection:
            return await _find_move(connection, ask)

    async def now(self) -> datetime:
        """By the one clock that all replicas share."""
        time: datetime = (await self._database.fetch("SELECT now()"))[0][0]
        return time

    async def begin_move(self, ask: SeatRequest, from_table_id: str, asked_at: datetime) -> Move:
        """The player must have been seen in the old seat after `asked_at`."""
        async with self._database.transaction() as connection:
            await _lock_sitter(connection, ask.player_id)
            await connection.execute(
                """
                INSERT INTO bindings (
                    player_id, command_id, digest, leave_id, from_table_id, asked_at
                )
                VALUES (%s, %s, %s, %s, %s, %s) ON CONFLICT DO NOTHING
                """,
                (*ask, _table_command_id(), from_table_id, asked_at),
            )
            if move := await _find_move(connection, ask):
                return move
            raise unavailable("The lobby")  # An old row with this id has just been swept.

    async def note_left(self, ask: SeatRequest, move: Move) -> None:
        async with self._database.connection() as connection:
            await require_instance(connection, move.instance)
            await connection.execute(
                "UPDATE bindings SET has_left = true WHERE player_id = %s AND command_id = %s",
                (ask.player_id, ask.command_id),
            )


async def _count_copy(connection: Connection, ask: SeatRequest) -> Assignment | None:
    cursor = await connection.execute(
        f"""
        WITH bound AS (
            UPDATE bindings SET unrefused = unrefused + 1, touched_at = now()
            WHERE player_id = %s AND command_id = %s RETURNING *
        )
        SELECT bound.digest, {_BINDING_COLUMNS} FROM bound LEFT JOIN tables USING (table_id)
        """,
        (ask.player_id, ask.command_id),
    )
    row = await cursor.fetchone()
    if row is None:
        return None
    _check_same(ask, row[0])
    return Assignment(*row[1:]) if row[1] else None


async def _find_move(connection: Connection, ask: SeatRequest) -> Move | None:
    cursor = await connection.execute(
        f"""
        SELECT digest, leave_id, has_left, table_id IS NOT NULL, {DATABASE_INSTANCE}
        FROM bindings WHERE player_id = %s AND command_id = %s
        """,
        (ask.player_id, ask.command_id),
    )
    row = await cursor.fetchone()
    if row is None:
        return None
    _check_same(ask, row[0])
    move = Move(*row[1:])
    if not move.bound:
        await _check_not_overtaken(connection, ask)
    return move


async def _check_not_overtaken(connection: Connection, ask: SeatRequest) -> None:
    """Of the moves that give up one seat, the first to be bound gets the new one.

    A move is bound only once its old seat is gone. So if another from the same table was bound
    after this one was asked for, both saw the same seat.
    """
    cursor = await connection.execute(
        """
        SELECT FROM bindings own JOIN bindings other USING (player_id, from_table_id)
        WHERE player_id = %s AND own.command_id = %s AND other.command_id <> own.command_id
            AND other.table_id IS NOT NULL AND other.bound_at >= own.asked_at
        LIMIT 1
        """,
        (ask.player_id, ask.command_id),
    )
    if cursor.rowcount:
        message = "Another request has already moved you from that table."
        raise Refusal(errors_pb2.REASON_NOT_SEATED, message, field="from_table_id")


def _check_may_sit(role: account_pb2.Role.ValueType) -> None:
    if role != account_pb2.ROLE_PLAYER:
        message = "A staff account cannot sit at a table; play with a player's account."
        raise Refusal(errors_pb2.REASON_FORBIDDEN, message)


async def _lock_sitter(connection: Connection, player_id: str) -> None:
    """The role may have changed since the caller's token was made."""
    _check_may_sit((await lock_player(connection, player_id)).role)


def _check_same(ask: SeatRequest, digest: bytes) -> None:
    if digest != ask.digest:
        message = "This id was already used for another request; give each request a new id."
        raise Refusal(errors_pb2.REASON_ID_REUSED, message, field="command_id")


def _table_command_id() -> str:
    """Random and never shown to the player, so none of the player's own ids can be the same."""
    return f"lobby:{new_id()}"
