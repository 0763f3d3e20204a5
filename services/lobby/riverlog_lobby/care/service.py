"""The public `CareService`."""

import asyncio
from datetime import timedelta

from riverlog.errors import Refusal, invalid
from riverlog.ids import is_id
from riverlog.internal.v1.directory_pb2 import GetChatStandingResponse
from riverlog.v1 import care_pb2 as pb
from riverlog.v1.errors_pb2 import REASON_TOO_MANY
from riverlog_lobby.accounts.passwords.store import PasswordStore
from riverlog_lobby.accounts.players import Player, player_not_found
from riverlog_lobby.accounts.postgres_store import PLAYER_COLUMNS
from riverlog_lobby.accounts.sessions import Sessions
from riverlog_lobby.care.breaks import Breaks
from riverlog_lobby.care.chat_reports import ChatReports
from riverlog_lobby.care.entry_withdrawals import EntryWithdrawals
from riverlog_runtime.rpc.callers import Caller

MAX_BREAK_HOURS = 876_600
MAX_REMINDER_MINUTES = 24 * 60
MAX_MUTED = 200
MAX_HIDDEN_FROM = 2_000


class CareService:
    def __init__(
        self,
        store: PasswordStore,
        sessions: Sessions,
        breaks: Breaks,
        withdrawals: EntryWithdrawals,
        reports: ChatReports,
    ) -> None:
        self._store = store
        self._sessions = sessions
        self._breaks = breaks
        self._withdrawals = withdrawals
        self._reports = reports

    async def get_care(self, _: pb.GetCareRequest, caller: Caller) -> pb.GetCareResponse:
        player_id = await self._caller_id(caller)
        [(until_ms, every)] = await self._store.fetch(
            """
            SELECT future_ms(break_until), coalesce(every, '0')
            FROM players LEFT JOIN reminders USING (player_id) WHERE player_id = %s
            """,
            (player_id,),
        )
        muted = await self._store.fetch(
            f"""
            SELECT {PLAYER_COLUMNS} FROM mutes m JOIN players p ON p.player_id = muted_id
            WHERE m.player_id = %s ORDER BY m.created_at
            """,
            (player_id,),
        )
        care = pb.Care(break_until_ms=until_ms, reminder_minutes=every // timedelta(minutes=1))
        care.muted.extend(Player(*row).profile() for row in muted)
        return pb.GetCareResponse(care=care)

    async def take_break(
        self, request: pb.TakeBreakRequest, caller: Caller
    ) -> pb.TakeBreakResponse:
        player_id = await self._caller_id(caller)
        if not 1 <= request.hours <= MAX_BREAK_HOURS:
            raise invalid(
                "hours", "A break lasts from one hour to a hundred years.", MAX_BREAK_HOURS
            )
        [(until_ms,)] = await self._store.fetch(
            """
            WITH taken AS (
                UPDATE players SET break_until = greatest(break_until, now() + %s),
                    break_taken_at = now()
                WHERE player_id = %s RETURNING player_id, break_until
            ), to_check AS (
                INSERT INTO entry_checks (player_id) SELECT player_id FROM taken
                ON CONFLICT (player_id) DO UPDATE SET due_at = now(), passed = 0
            )
            SELECT epoch_ms(break_until) FROM taken
            """,
            (timedelta(hours=request.hours), player_id),
        )
        # What fails here is left to their jobs.
        await asyncio.gather(
            self._breaks.stand_up(player_id), self._withdrawals.withdraw_all(player_id)
        )
        return pb.TakeBreakResponse(until_ms=until_ms)

    async def set_reminder(
        self, request: pb.SetReminderRequest, caller: Caller
    ) -> pb.SetReminderResponse:
        player_id = await self._caller_id(caller)
        if request.minutes > MAX_REMINDER_MINUTES:
            raise invalid("minutes", "Reminders can be at most a day apart.", MAX_REMINDER_MINUTES)
        if request.minutes:
            await self._store.fetch(
                """
                INSERT INTO reminders (player_id, every) VALUES (%s, %s)
                ON CONFLICT (player_id) DO UPDATE SET every = excluded.every
                """,
                (player_id, timedelta(minutes=request.minutes)),
            )
        else:
            await self._store.fetch("DELETE FROM reminders WHERE player_id = %s", (player_id,))
        return pb.SetReminderResponse()

    async def set_muted(self, request: pb.SetMutedRequest, caller: Caller) -> pb.SetMutedResponse:
        player_id, other_id = await self._caller_id(caller), request.player_id
        if other_id == player_id:
            raise invalid("player_id", "You cannot mute yourself.")
        if not (is_id(other_id) and await self._store.find_players([other_id])):
            raise player_not_found()
        async with self._store.connection() as connection, connection.transaction():
            await connection.lock_player(player_id)
            pair = (player_id, other_id)
            await connection.fetch("DELETE FROM mutes WHERE player_id = %s AND muted_id = %s", pair)
            if request.muted and not await connection.fetch(
                """
                INSERT INTO mutes (player_id, muted_id) SELECT %s, %s
                WHERE (SELECT count(*) FROM mutes WHERE player_id = %s) < %s RETURNING 1
                """,
                (*pair, player_id, MAX_MUTED),
            ):
                message = f"You have muted {MAX_MUTED} players, the most allowed."
                raise Refusal(REASON_TOO_MANY, message, limit=MAX_MUTED)
        return pb.SetMutedResponse()

    async def report_chat(
        self, request: pb.ReportChatRequest, caller: Caller
    ) -> pb.ReportChatResponse:
        await self._reports.add(await self._caller_id(caller), request)
        return pb.ReportChatResponse()

    async def chat_standing(self, player_id: str) -> GetChatStandingResponse:
        standing = GetChatStandingResponse()
        for standing.muted_until_ms, hidden_from in await self._store.fetch(
            """
            SELECT future_ms(muted_until), ARRAY(
                SELECT player_id FROM mutes WHERE muted_id = p.player_id ORDER BY created_at DESC
                    LIMIT %s
            )
            FROM players p WHERE player_id = %s
            """,
            (MAX_HIDDEN_FROM, player_id),
        ):
            standing.audience.hidden_from.extend(hidden_from)
        return standing

    async def _caller_id(self, caller: Caller) -> str:
        return (await self._sessions.find_caller(caller)).player_id
