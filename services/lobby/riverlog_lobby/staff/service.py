"""The operators' calls. A change to an account commits with its record.

Any other act is recorded first, so the record may hold one that then failed, and lacks none.
"""

import asyncio
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from riverlog.clock import Entropy
from riverlog.errors import Refusal, invalid
from riverlog.ids import check_table_id, is_id
from riverlog.internal.v1.dealer_pb2 import Ruling
from riverlog.text import clean_text
from riverlog.v1 import account_pb2
from riverlog.v1 import admin_pb2 as pb
from riverlog.v1 import errors_pb2 as reasons
from riverlog_lobby.accounts.players import Player
from riverlog_lobby.accounts.restore_check import RestoreCheck, not_decided
from riverlog_lobby.accounts.sessions import Sessions
from riverlog_lobby.ids import new_id
from riverlog_lobby.staff.admin_log import AdminLog
from riverlog_lobby.staff.store import StaffConnection, StaffStore
from riverlog_lobby.wallet_client import WalletClient
from riverlog_runtime.rpc.callers import Caller
from riverlog_runtime.tables.client import TableClient

MAX_WHY = 200

_TABLES_AT_ONCE = 200
_ROLES = (account_pb2.ROLE_PLAYER, account_pb2.ROLE_AUDITOR, account_pb2.ROLE_OPERATOR)


def _read_why(why: str) -> str:
    return clean_text(why, "why", "The reason", MAX_WHY)


async def _check_fit_for_staff(connection: StaffConnection, player: Player) -> None:
    if player.guest:
        message = "A guest cannot be staff; the account must register first."
        raise Refusal(reasons.REASON_NOT_REGISTERED, message, field="player_id")
    if (await connection.account_use(player.player_id)).seated:
        message = "Staff do not sit; the player must first leave every table and waiting list."
        raise Refusal(reasons.REASON_ACCOUNT_IN_USE, message, field="player_id")
    if player.strong_password is None:
        message = "Staff need a strong password; the player must sign in once to have it judged."
        raise invalid("player_id", message)
    if not player.strong_password:
        message = "The account's password is too easy to guess for staff; it must be changed first."
        raise invalid("player_id", message)


class AdminService:
    def __init__(
        self,
        store: StaffStore,
        restores: RestoreCheck,
        sessions: Sessions,
        admin_log: AdminLog,
        tables: TableClient,
        wallets: WalletClient,
        entropy: Entropy,
    ) -> None:
        self._store = store
        self._sessions = sessions
        self._admin_log = admin_log
        self._entropy = entropy
        self._restores = restores
        self._tables = tables
        self._wallets = wallets

    async def set_role(self, request: pb.SetRoleRequest, caller: Caller) -> pb.SetRoleResponse:
        if request.role not in _ROLES:
            raise invalid("role", "The role must be player, auditor or operator.")
        action = f"make {account_pb2.Role.Name(request.role).removeprefix('ROLE_').lower()}"
        async with self._changing(caller, action, request.player_id, request.why) as locked:
            connection, player = locked
            if request.role not in (account_pb2.ROLE_PLAYER, player.role):
                await _check_fit_for_staff(connection, player)
            await connection.set_role(player.player_id, request.role)
        return pb.SetRoleResponse()

    async def set_suspended(
        self, request: pb.SetSuspendedRequest, caller: Caller
    ) -> pb.SetSuspendedResponse:
        action = "suspend" if request.suspended else "reinstate"
        async with self._changing(caller, action, request.player_id, request.why) as locked:
            connection, player = locked
            await connection.set_suspended(player.player_id, request.suspended)
        return pb.SetSuspendedResponse()

    async def set_paused(
        self, request: pb.SetPausedRequest, caller: Caller
    ) -> pb.SetPausedResponse:
        action, ruling = "pause" if request.paused else "resume", Ruling(pause=request.paused)
        await self._rule(caller, action, request.table_id, ruling, request.why)
        return pb.SetPausedResponse()

    async def void_hand(self, request: pb.VoidHandRequest, caller: Caller) -> pb.VoidHandResponse:
        if not re.fullmatch(r"[a-z2-7]{16}-[0-9]{1,18}", request.hand_id):
            raise invalid("hand_id", "A hand's id is its table's id, a dash and its number.")
        table_id, ruling = request.hand_id.partition("-")[0], Ruling(void_hand_id=request.hand_id)
        await self._rule(caller, "void", table_id, ruling, request.why)
        return pb.VoidHandResponse()

    async def close_table(
        self, request: pb.CloseTableRequest, caller: Caller
    ) -> pb.CloseTableResponse:
        ruling = Ruling(close_at_once=True) if request.void_hand else Ruling(close_after_hand=True)
        action = "void and close" if request.void_hand else "close"
        await self._rule(caller, action, request.table_id, ruling, request.why)
        return pb.CloseTableResponse()

    async def close_all_tables(
        self, request: pb.CloseAllTablesRequest, caller: Caller
    ) -> pb.CloseAllTablesResponse:
        await self._require_operator(caller)
        ruling = Ruling(close_at_once=True, why=_read_why(request.why))
        await self._record(caller, "void and close", "all tables", ruling.why)
        # A table's row is made before the table, so none is missing here.
        table_ids = await self._store.unclosed_tables()
        response, slots = pb.CloseAllTablesResponse(), asyncio.Semaphore(_TABLES_AT_ONCE)

        async def close(table_id: str) -> None:
            try:
                async with slots:
                    await self._tables.rule(caller.player_id, table_id, ruling)
                response.closed += 1
            except Refusal as refusal:
                if refusal.reason != reasons.REASON_TABLE_NOT_FOUND:
                    response.failed_table_ids.append(table_id)

        await asyncio.gather(*(close(table_id) for table_id in table_ids))
        return response

    async def release_withdrawals(
        self, request: pb.ReleaseWithdrawalsRequest, caller: Caller
    ) -> pb.ReleaseWithdrawalsResponse:
        why = _read_why(request.why)
        async with self._restores.connection(self._store) as (_, era):
            if era.undecided:
                raise not_decided()
        # After the era is read: a session that this restore ends cannot vouch for it.
        await self._require_operator(caller)
        await self._record(caller, "release withdrawals", era.restore_id or "no restore", why)
        if era.restore_id:
            await self._wallets.release_withdrawals(era.restore_id, caller)
        return pb.ReleaseWithdrawalsResponse(restore_id=era.restore_id)

    async def record_key_rotation(
        self, request: pb.RecordKeyRotationRequest, caller: Caller
    ) -> pb.RecordKeyRotationResponse:
        await self._require_operator(caller)
        ring = clean_text(request.ring, "ring", "A ring's name", 20)
        key_id = clean_text(request.key_id, "key_id", "A key's id", 16)
        action = f"{'promote' if request.promoted else 'add'} {ring} key"
        await self._record(caller, action, key_id, _read_why(request.why))
        return pb.RecordKeyRotationResponse()

    async def list_admin_actions(
        self, request: pb.ListAdminActionsRequest, caller: Caller
    ) -> pb.ListAdminActionsResponse:
        await self._require_operator(caller)
        return await self._admin_log.read_page(request)

    async def _require_operator(self, caller: Caller) -> None:
        """By the account as it is now, not as its token has it."""
        if (await self._sessions.find_caller(caller)).role != account_pb2.ROLE_OPERATOR:
            raise Refusal(reasons.REASON_FORBIDDEN, "Only an operator may make this call.")

    @asynccontextmanager
    async def _changing(
        self, caller: Caller, action: str, player_id: str, why: str
    ) -> AsyncIterator[tuple[StaffConnection, Player]]:
        """A transaction that holds the player's row, voids their tokens and keeps the record."""
        await self._require_operator(caller)
        why = _read_why(why)
        if player_id == caller.player_id:
            raise invalid("player_id", "An operator cannot do this to their own account.")
        async with self._restores.transaction(self._store) as (connection, _):
            player = await connection.lock_player(player_id) if is_id(player_id) else None
            if player is None:
                message = "There is no such player."
                raise Refusal(reasons.REASON_PLAYER_NOT_FOUND, message, field="player_id")
            yield connection, player
            await self._void_access_tokens(connection, player_id)
            await self._admin_log.record(connection, caller.player_id, action, player_id, why)

    async def _void_access_tokens(self, connection: StaffConnection, player_id: str) -> None:
        """Each session goes on under a new id: its refresh token is a guest's only key."""
        new_ids = {i: new_id(self._entropy) for i in await connection.lock_sessions_of(player_id)}
        if new_ids:
            await connection.replace_sessions(new_ids, self._sessions.listed_until_ms())

    async def _rule(
        self, caller: Caller, action: str, table_id: str, ruling: Ruling, why: str
    ) -> None:
        await self._require_operator(caller)
        check_table_id(table_id)
        ruling.why = _read_why(why)
        await self._record(caller, action, ruling.void_hand_id or table_id, ruling.why)
        await self._tables.rule(caller.player_id, table_id, ruling)

    async def _record(self, caller: Caller, action: str, target: str, why: str) -> None:
        async with self._store.connection() as connection:
            await self._admin_log.record(connection, caller.player_id, action, target, why)
