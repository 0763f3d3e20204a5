"""Who among the staff is asking, and the record of what they did.

A change in the lobby commits with its record. Any other act is recorded first, so the record may
hold one that then failed, and lacks none.
"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import LiteralString

from riverlog.clock import Clock
from riverlog.errors import Refusal, invalid
from riverlog.ids import is_id
from riverlog.v1 import errors_pb2 as reasons
from riverlog.v1.account_pb2 import ROLE_OPERATOR
from riverlog.v1.admin_pb2 import AdminAction
from riverlog_lobby.accounts.passwords.store import PasswordConnection, PasswordStore
from riverlog_lobby.accounts.players import Player, player_not_found
from riverlog_lobby.accounts.postgres_store import PLAYER_COLUMNS
from riverlog_lobby.accounts.restore_check import RestoreCheck
from riverlog_lobby.accounts.sessions import Sessions
from riverlog_runtime.rpc.callers import Caller

NOTE = "note"
"""The action whose reason is a note's text."""


class StaffActs:
    def __init__(
        self, store: PasswordStore, restores: RestoreCheck, sessions: Sessions, clock: Clock
    ) -> None:
        self._store = store
        self._restores = restores
        self._sessions = sessions
        self._clock = clock

    async def confirm(self, caller: Caller) -> None:
        """That the role in the caller's token is still theirs: gateways learn a second late."""
        if not caller.api_key:
            if (await self._sessions.find_caller(caller)).role != caller.role:
                raise Refusal(reasons.REASON_FORBIDDEN, "Your role has changed.")
        elif not await self._store.fetch(
            "SELECT 1 FROM api_keys WHERE key_id = %s AND NOT revoked", (caller.player_id,)
        ):
            raise Refusal(reasons.REASON_TOKEN_INVALID, "The API key has been revoked.")

    @asynccontextmanager
    async def doing(
        self, caller: Caller, action: str, target: str, why: str
    ) -> AsyncIterator[PasswordConnection]:
        """A transaction that keeps the record. `why` has been checked."""
        await self.confirm(caller)
        async with self._restores.transaction(self._store) as (connection, _):
            await self.write(connection, caller.player_id, action, target, why)
            yield connection

    @asynccontextmanager
    async def changing(
        self, caller: Caller, action: str, player_id: str, why: str
    ) -> AsyncIterator[tuple[PasswordConnection, Player]]:
        """The same, with another account's row locked."""
        if player_id == caller.player_id:
            raise invalid("player_id", "Staff cannot do this to their own account.")
        if not is_id(player_id):
            raise player_not_found()
        async with self.doing(caller, action, player_id, why) as connection:
            player = await connection.lock_player(player_id)
            if player is None:
                raise player_not_found()
            if player.staff and (caller.role != ROLE_OPERATOR or caller.api_key):
                message = "Only an operator who has signed in can act on a staff account."
                raise Refusal(reasons.REASON_FORBIDDEN, message, field="player_id")
            if await connection.fetch("SELECT 1 FROM api_keys WHERE key_id = %s", (player_id,)):
                raise invalid("player_id", "That is an API key, which can only be revoked.")
            yield connection, player

    async def record(self, caller: Caller, action: str, target: str, why: str) -> None:
        async with self.doing(caller, action, target, why):
            pass

    async def write(
        self, connection: PasswordConnection, actor_id: str, action: str, target: str, why: str
    ) -> None:
        await connection.fetch(
            """
            INSERT INTO admin_actions (time_ms, operator_id, action, target, why)
            VALUES (%s, %s, %s, %s, %s)
            """,
            (self._clock.now_ms(), actor_id, action, target, why),
        )

    async def read(
        self, where: LiteralString, values: tuple[object, ...], most: int
    ) -> dict[int, AdminAction]:
        """By their numbers, newest first."""
        found = await self._store.fetch(
            f"""
            SELECT action_id, time_ms, action, target, why, {PLAYER_COLUMNS}
            FROM admin_actions JOIN players p ON p.player_id = operator_id
            WHERE {where} ORDER BY action_id DESC LIMIT %s
            """,
            (*values, most),
        )
        return {
            number: AdminAction(
                time_ms=time_ms,
                operator=Player(*who).profile(),
                action=action,
                target=target,
                why=why,
            )
            for number, time_ms, action, target, why, *who in found
        }
