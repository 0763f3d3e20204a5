"""Looks through the last week's hands for signals: every hour on one replica, and when asked."""

import asyncio
from contextlib import suppress

import structlog

from riverlog.clock import Clock
from riverlog.errors import Refusal
from riverlog.ids import hand_id_of
from riverlog.v1.history_pb2 import HandFilter
from riverlog.v1.integrity_pb2 import SIGNAL_SHARED_ADDRESS, ScanHandsResponse
from riverlog_audit.index.packing import PLAYERS, pack_id, unpack_id
from riverlog_audit.index.queries import Key, Selection, all_hands
from riverlog_audit.index.search import Search
from riverlog_audit.integrity.cases import Cases
from riverlog_audit.integrity.signals import HANDS_KEPT, Lead, Pair, Signals
from riverlog_audit.jobs import LEDGER_PARTITION, Held, Pace
from riverlog_runtime.postgres.database import Database

log = structlog.get_logger()

WINDOW_MS = 7 * 86_400_000
INTERVAL_MS = 3_600_000
MAX_HANDS = 200_000
MAX_PAIRS = 100_000
MAX_SHARED_ADDRESSES = 1_000
CROWDED = 50
"""An address with more accounts in a day is a carrier's or a proxy's, and says nothing."""

_HANDS_PER_READ = 1_000
_HANDS_PER_S = 5_000
_LOOK_S = 60.0
_SHARERS = f"""
    WITH shared AS (
        SELECT day, array_agg(player_id) AS player_ids FROM riverlog_lobby.address_days
        WHERE day - date '1970-01-01' BETWEEN %s AND %s
        GROUP BY day, address_hash HAVING count(*) BETWEEN 2 AND {CROWDED}
    )
    SELECT day - date '1970-01-01', player_ids FROM shared
"""


class IntegrityScan:
    def __init__(self, database: Database, cases: Cases, held: Held, clock: Clock) -> None:
        self._database = database
        self._cases = cases
        self._held = held
        self._clock = clock
        self._turn = asyncio.Lock()

    async def run(self) -> None:
        while True:
            await asyncio.sleep(_LOOK_S)
            with suppress(Refusal):
                now_ms = self._clock.now_ms()
                if LEDGER_PARTITION in self._held() and await self._database.fetch(
                    "UPDATE integrity_scan SET started_ms = %s "
                    "WHERE abs(%s - started_ms) >= %s RETURNING 1",
                    (now_ms, now_ms, INTERVAL_MS),
                ):
                    await self.scan(now_ms)

    async def scan(self, to_ms: int) -> ScanHandsResponse:
        period = HandFilter(from_ms=max(0, to_ms - WINDOW_MS), to_ms=to_ms)
        async with self._turn:
            signals = await self._read(period)
            # It takes seconds for a full scan, in which the lease must be renewed.
            leads = await asyncio.to_thread(signals.ranked, signals.threshold)
            leads += await self._shared_addresses(signals, period)
            await self._cases.note(leads)
        pairs = len(signals.days_together)
        log.info("scanned for collusion", hands=signals.hands, pairs=pairs, signals=len(leads))
        return ScanHandsResponse(hands=signals.hands, pairs=pairs, signals=len(leads))

    async def _read(self, period: HandFilter) -> Signals:
        signals, pace, after = Signals(), Pace(_HANDS_PER_S), None
        search, wanted = Search(self._database), Selection(period, None)
        while signals.hands < MAX_HANDS and len(signals.days_together) < MAX_PAIRS:
            entries = await search.entries(wanted, _HANDS_PER_READ, after, newest_first=True)
            for entry in entries:
                with suppress(ValueError, LookupError):  # Whoever opens that hand is told.
                    signals.add(entry)
                    after = Key(entry.ended_ms, entry.first_seq, unpack_id(entry.table_id))
                await pace.spend(1)
            if (
                len(entries) < _HANDS_PER_READ
                or after is None
                or after.ended_ms > entries[0].ended_ms
            ):
                break
        return signals

    async def _shared_addresses(self, signals: Signals, period: HandFilter) -> list[Lead]:
        """An address counts for the next day too, as a token can outlast midnight."""
        days = (period.from_ms // 86_400_000 - 1, period.to_ms // 86_400_000)
        pairs: dict[Pair, None] = {}
        for day, player_ids in await self._database.scan(_SHARERS, days):
            for pair in ((a, b) for a in player_ids for b in player_ids if a < b):
                if signals.days_together.get(pair, set()) & {day, day + 1}:
                    pairs[pair] = None
            await asyncio.sleep(0)
        return [await self._together(pair, period) for pair in list(pairs)[:MAX_SHARED_ADDRESSES]]

    async def _together(self, pair: Pair, period: HandFilter) -> Lead:
        hands, values = all_hands(Selection(period, [pair[0]]))
        found = await self._database.scan(
            f"""
            SELECT h.table_id, h.number, count(*) OVER () FROM ({hands}) h
            WHERE EXISTS (SELECT FROM ({PLAYERS}) player WHERE player_id = %(other)s)
            ORDER BY tournament_id IS NOT NULL, pot DESC, ended_ms LIMIT {HANDS_KEPT}
            """,
            {**values, "other": pack_id(pair[1])},
        )
        hand_ids = [hand_id_of(unpack_id(table_id), number) for table_id, number, _ in found]
        count = found[0][2] if found else 0
        return Lead(SIGNAL_SHARED_ADDRESS, *pair, 0, count, count, 0, hand_ids)
