"""The public `AdminService`: roles, suspensions, rulings at tables, and the record."""

import asyncio
import re

from riverlog.clock import Clock, Entropy
from riverlog.errors import Refusal, invalid
from riverlog.ids import check_table_id
from riverlog.internal.v1.dealer_pb2 import Ruling
from riverlog.text import clean_text, read_why
from riverlog.v1 import admin_pb2 as pb
from riverlog.v1 import errors_pb2 as reasons
from riverlog.v1.account_pb2 import ROLE_PLAYER
from riverlog_lobby.accounts.passwords.store import PasswordConnection, PasswordStore
from riverlog_lobby.accounts.players import Player
from riverlog_lobby.accounts.postgres_store import PLAYER_COLUMNS
from riverlog_lobby.accounts.restore_check import RestoreCheck, not_decided
from riverlog_lobby.accounts.sessions import Sessions
from riverlog_lobby.ids import new_id
from riverlog_lobby.staff.acts import StaffActs
from riverlog_lobby.staff.new_accounts import NewStaffAccounts
from riverlog_lobby.tournament_client import TournamentClient
from riverlog_lobby.wallet_client import WalletClient
from riverlog_runtime.rpc.access_rules import EVERY_ROLE, role_name
from riverlog_runtime.rpc.callers import Caller
from riverlog_runtime.rpc.paging import page_size, page_token, read_page_token
from riverlog_runtime.tables.client import TableClient

TABLES_AT_ONCE = 200
MAX_STAFF_LISTED = 1_000
MAX_SUSPENSION_MS = 100 * 366 * 86_400_000


async def _check_fit_for_staff(
    connection: PasswordConnection, tournaments: TournamentClient, player: Player
) -> None:
    if not player.has_password:
        message = "Staff sign in with a password, and this account has none."
        raise Refusal(reasons.REASON_NOT_REGISTERED, message, field="player_id")
    if (await connection.account_use(player.player_id)).seated:
        message = (
            "Staff do not sit; the player must first leave every table and waiting list, "
            "and withdraw from tournaments."
        )
        raise Refusal(reasons.REASON_ACCOUNT_IN_USE, message, field="player_id")
    if await tournaments.has_unsettled_entry(player.player_id):
        message = "Staff do not play; the player has an entry in a tournament that is not settled."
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
        store: PasswordStore,
        restores: RestoreCheck,
        sessions: Sessions,
        acts: StaffActs,
        new_staff: NewStaffAccounts,
        tables: TableClient,
        wallets: WalletClient,
        tournaments: TournamentClient,
        clock: Clock,
        entropy: Entropy,
    ) -> None:
        self._store = store
        self._restores = restores
        self._sessions = sessions
        self._acts = acts
        self._new_staff = new_staff
        self._tables = tables
        self._wallets = wallets
        self._tournaments = tournaments
        self._clock = clock
        self._entropy = entropy

    async def set_role(self, request: pb.SetRoleRequest, caller: Caller) -> pb.SetRoleResponse:
        if request.role not in EVERY_ROLE:
            raise invalid("role", "The role must be player, support, cashier, auditor or operator.")
        action, why = f"make {role_name(request.role)}", read_why(request.why)
        async with self._acts.changing(caller, action, request.player_id, why) as (
            connection,
            player,
        ):
            if request.role not in (ROLE_PLAYER, player.role):
                await _check_fit_for_staff(connection, self._tournaments, player)
            # Support may have issued a code while the account was a player's.
            await connection.fetch(
                """
                WITH unused AS (DELETE FROM reset_codes WHERE player_id = %(id)s AND %(changed)s)
                UPDATE players SET role = %(role)s WHERE player_id = %(id)s
                """,
                {
                    "id": player.player_id,
                    "role": request.role,
                    "changed": request.role != player.role,
                },
            )
            await self._void_access_tokens(connection, player.player_id)
        return pb.SetRoleResponse()

    async def set_suspended(
        self, request: pb.SetSuspendedRequest, caller: Caller
    ) -> pb.SetSuspendedResponse:
        action, why = "suspend" if request.suspended else "reinstate", read_why(request.why)
        until_ms = request.until_ms if request.suspended else 0
        if until_ms and not 0 < until_ms - self._clock.now_ms() <= MAX_SUSPENSION_MS:
            raise invalid("until_ms", "A suspension must end in the future, and within 100 years.")
        async with self._acts.changing(caller, action, request.player_id, why) as (
            connection,
            player,
        ):
            await connection.fetch(
                """
                UPDATE players SET suspended = %s,
                    suspended_until = coalesce(to_timestamp(%s::bigint / 1000.0), 'infinity')
                WHERE player_id = %s
                """,
                (request.suspended, until_ms or None, player.player_id),
            )
            await self._void_access_tokens(connection, player.player_id)
        return pb.SetSuspendedResponse()

    async def add_staff(self, request: pb.AddStaffRequest, caller: Caller) -> pb.AddStaffResponse:
        return await self._new_staff.add_colleague(request, caller)

    async def list_staff(self, _: pb.ListStaffRequest, caller: Caller) -> pb.ListStaffResponse:
        await self._acts.confirm(caller)
        found = await self._store.fetch(
            f"""
            SELECT {PLAYER_COLUMNS} FROM players p WHERE role <> 1 AND deleted_at IS NULL
                AND player_id NOT IN (SELECT key_id FROM api_keys)
            ORDER BY name_key LIMIT {MAX_STAFF_LISTED}
            """
        )
        return pb.ListStaffResponse(accounts=[Player(*row).account() for row in found])

    async def remove_second_factor(
        self, request: pb.RemoveSecondFactorRequest, caller: Caller
    ) -> pb.RemoveSecondFactorResponse:
        action, why = "remove second factor", read_why(request.why)
        async with self._acts.changing(caller, action, request.player_id, why) as (
            connection,
            player,
        ):
            await connection.fetch(
                "UPDATE players SET totp_secret = NULL, new_totp_secret = NULL "
                "WHERE player_id = %s",
                (player.player_id,),
            )
            await self._sessions.end_all_of(connection, player.player_id)
        return pb.RemoveSecondFactorResponse()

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
        ruling = Ruling(close_at_once=True, why=read_why(request.why))
        await self._acts.record(caller, "void and close", "all tables", ruling.why)
        # A cash table's row is made before the table, so none is missing here.
        unclosed = await self._store.fetch(
            "SELECT table_id FROM tables WHERE closed_at IS NULL AND NOT tournament"
        )
        response, slots = pb.CloseAllTablesResponse(), asyncio.Semaphore(TABLES_AT_ONCE)

        async def close(table_id: str) -> None:
            try:
                async with slots:
                    await self._tables.rule(caller.player_id, table_id, ruling)
                response.closed += 1
            except Refusal as refusal:
                if refusal.reason != reasons.REASON_TABLE_NOT_FOUND:
                    response.failed_table_ids.append(table_id)

        await asyncio.gather(*(close(table_id) for (table_id,) in unclosed))
        return response

    async def release_withdrawals(
        self, request: pb.ReleaseWithdrawalsRequest, caller: Caller
    ) -> pb.ReleaseWithdrawalsResponse:
        why = read_why(request.why)
        async with self._restores.connection(self._store) as (_, era):
            if era.undecided:
                raise not_decided()
        # After the era is read: a session that this restore ends cannot vouch for it.
        target = era.restore_id or "no restore"
        async with self._acts.doing(caller, "release withdrawals", target, why) as connection:
            await connection.fetch("UPDATE api_keys SET restore_id = %s", (era.restore_id,))
        if era.restore_id:
            await self._wallets.release_withdrawals(era.restore_id, caller)
        return pb.ReleaseWithdrawalsResponse(restore_id=era.restore_id)

    async def record_key_rotation(
        self, request: pb.RecordKeyRotationRequest, caller: Caller
    ) -> pb.RecordKeyRotationResponse:
        ring = clean_text(request.ring, "ring", "A ring's name", 20)
        key_id = clean_text(request.key_id, "key_id", "A key's id", 16)
        action = f"{'promote' if request.promoted else 'add'} {ring} key"
        await self._acts.record(caller, action, key_id, read_why(request.why))
        return pb.RecordKeyRotationResponse()

    async def list_admin_actions(
        self, request: pb.ListAdminActionsRequest, caller: Caller
    ) -> pb.ListAdminActionsResponse:
        await self._acts.confirm(caller)
        most, token = page_size(request.page_size), request.page_token
        before = int(read_page_token(token, r"(\d{1,18})")[0]) if token else 10**18
        found = await self._acts.read("action_id < %s", (before,), most + 1)
        page = pb.ListAdminActionsResponse(actions=list(found.values())[:most])
        if len(found) > most:
            page.next_page_token = page_token(list(found)[most - 1])
        return page

    async def _void_access_tokens(self, connection: PasswordConnection, player_id: str) -> None:
        """Each session goes on under a new id: its refresh token is a guest's only key."""
        sessions = await connection.fetch(
            """
            SELECT session_id, player_id, refresh_hash, lapses_at, restore_id, started_at, used_at
            FROM sessions WHERE player_id = %s FOR UPDATE
            """,
            (player_id,),
        )
        await self._sessions.end(connection, [session[0] for session in sessions])
        for _, *kept in sessions:
            await connection.fetch(
                """
                INSERT INTO sessions (
                    access_expires_ms, session_id, player_id, refresh_hash, lapses_at, restore_id,
                    started_at, used_at
                )
                VALUES (0, %s, %s, %s, %s, %s, %s, %s)
                """,
                (new_id(self._entropy), *kept),
            )

    async def _rule(
        self, caller: Caller, action: str, table_id: str, ruling: Ruling, why: str
    ) -> None:
        check_table_id(table_id)
        ruling.why = read_why(why)
        await self._acts.record(caller, action, ruling.void_hand_id or table_id, ruling.why)
        await self._tables.rule(caller.player_id, table_id, ruling)
