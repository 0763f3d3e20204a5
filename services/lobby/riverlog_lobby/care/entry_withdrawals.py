"""Withdraws a player on a break from the tournaments that have not started.

A break commits with a row of `entry_checks`, so the work outlasts a replica, and an outage of the
tournament service. The wallet refuses new entries. But one that it had just accepted may not be
listed yet, so a check that has gone through is repeated twice before its row is deleted.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta

from riverlog.errors import Refusal
from riverlog.v1 import errors_pb2 as reasons
from riverlog.v1.tournament_pb2 import ENTRY_STATUS_ENTERED
from riverlog_lobby.accounts.passwords.store import PasswordStore
from riverlog_lobby.tournament_client import TournamentClient

_INTERVAL_S = 1.0
_PLAYERS_PER_ROUND = 50
_CHECK_TIMEOUT_S = 10.0
_REPEAT_AFTER = (timedelta(seconds=2), timedelta(seconds=30))
_TOO_LATE = (
    reasons.REASON_NOT_ENTERED,
    reasons.REASON_TOURNAMENT_STARTED,
    reasons.REASON_TOURNAMENT_OVER,
    reasons.REASON_TOURNAMENT_NOT_FOUND,
)
# Those that are taken go to the back of the line, so that one which always fails holds up no other.
_TAKE_DUE = """
    UPDATE entry_checks c SET due_at = now() FROM players p
    WHERE p.player_id = c.player_id AND c.player_id IN (
        SELECT player_id FROM entry_checks WHERE due_at <= now() ORDER BY due_at LIMIT %s
    )
    RETURNING c.player_id, due_at, passed, break_until > now()
"""
_UNCHANGED = "player_id = %s AND due_at = %s"
"""Another break may have been taken meanwhile."""


class EntryWithdrawals:
    def __init__(
        self, store: PasswordStore, tournaments: TournamentClient, leads: Callable[[], bool]
    ) -> None:
        self._store = store
        self._tournaments = tournaments
        self._leads = leads

    async def withdraw_all(self, player_id: str) -> bool:
        """False if that could not be finished now."""
        with suppress(Refusal, TimeoutError):
            async with asyncio.timeout(_CHECK_TIMEOUT_S):
                async for entry in self._tournaments.unsettled_entries(player_id):
                    if entry.status == ENTRY_STATUS_ENTERED:
                        await self._withdraw(player_id, entry.tournament_id)
            return True
        return False

    async def run(self) -> None:
        while True:
            await asyncio.sleep(_INTERVAL_S)
            if self._leads():
                with suppress(Refusal):
                    due = await self._store.fetch(_TAKE_DUE, (_PLAYERS_PER_ROUND,))
                    await asyncio.gather(*(self._check(*row) for row in due))

    async def _withdraw(self, player_id: str, tournament_id: str) -> None:
        try:
            await self._tournaments.withdraw(player_id, tournament_id)
        except Refusal as refusal:
            if refusal.reason not in _TOO_LATE:
                raise

    async def _check(self, player_id: str, due_at: datetime, passed: int, on_break: bool) -> None:
        if on_break and not await self.withdraw_all(player_id):
            return
        with suppress(Refusal):
            if on_break and passed < len(_REPEAT_AFTER):
                await self._store.fetch(
                    "UPDATE entry_checks SET passed = passed + 1, due_at = now() + %s "
                    f"WHERE {_UNCHANGED}",
                    (_REPEAT_AFTER[passed], player_id, due_at),
                )
            else:
                statement = f"DELETE FROM entry_checks WHERE {_UNCHANGED}"
                await self._store.fetch(statement, (player_id, due_at))
