"""Tells the players who have asked for it how long they have sat, and with what result."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from riverlog.errors import Refusal
from riverlog.v1.care_pb2 import Reminder
from riverlog.v1.table_pb2 import PlayerUpdate
from riverlog_lobby.accounts.passwords.store import PasswordStore
from riverlog_lobby.wallet_client import WalletClient
from riverlog_runtime.nats.bus import Bus, player_subject
from riverlog_runtime.process.batcher import MAX_BATCH

_INTERVAL_S = 5.0
# A player is first seen in a seat up to one round after sitting down, and may have played by then.
_NOTE_WHO_SITS = """
    UPDATE reminders r SET seen_at = now(), since = CASE
        WHEN seen_at > now() - interval '10 minutes' THEN since ELSE now() - interval '6 seconds'
    END
    WHERE seen_at < now() - interval '30 seconds'
        AND EXISTS (SELECT FROM places WHERE player_id = r.player_id AND seat > 0)
"""
_DUE = """
    SELECT player_id, epoch_ms(since), epoch_ms(now()) FROM reminders r
    WHERE seen_at > now() - interval '1 minute' AND greatest(since, reminded_at) + every <= now()
        AND EXISTS (SELECT FROM places WHERE player_id = r.player_id AND seat > 0)
    LIMIT %s
"""


class Reminders:
    def __init__(
        self, store: PasswordStore, wallets: WalletClient, bus: Bus, leads: Callable[[], bool]
    ) -> None:
        self._store = store
        self._wallets = wallets
        self._bus = bus
        self._leads = leads

    async def run(self) -> None:
        while True:
            await asyncio.sleep(_INTERVAL_S)
            with suppress(Refusal):
                if self._leads():
                    await self._store.fetch(_NOTE_WHO_SITS)
                    while await self._send_some() == MAX_BATCH:
                        pass

    async def _send_some(self) -> int:
        due = await self._store.fetch(_DUE, (MAX_BATCH,))
        if not due:
            return 0
        nets = await self._wallets.net_results(
            {player_id: since_ms for player_id, since_ms, _ in due}
        )
        sent = []
        for player_id, since_ms, now_ms in due:
            reminder = Reminder(since_ms=since_ms, time_ms=now_ms, net=nets[player_id])
            update = PlayerUpdate(reminder=reminder).SerializeToString()
            if await self._bus.announce(player_subject(player_id), update):
                sent.append(player_id)
        await self._store.fetch(
            "UPDATE reminders SET reminded_at = now() WHERE player_id = ANY(%s)", (sent,)
        )
        return len(sent)
