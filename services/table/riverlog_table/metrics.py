"""What the table service measures. Gauges are sampled each second, off the path of an action."""

import asyncio
from collections.abc import Iterable, Sized
from typing import NamedTuple

from prometheus_client import Counter, Gauge

from riverlog.clock import Clock
from riverlog_runtime.owned_log.leases import LogLeases
from riverlog_runtime.owned_log.metrics import LogMetrics
from riverlog_runtime.owned_log.registry import LogRegistry
from riverlog_table.tables.owned_table import OwnedTable

LOG_METRICS = LogMetrics("riverlog_table")
HANDS = Counter("riverlog_table_hands", "Hands settled.")
RECOVERIES = Counter("riverlog_table_recoveries", "Tables that went on from a log in doubt.")

_GATHERED = Gauge("riverlog_table_gathered_steps", "Steps that wait for the next append.")
_PARTITIONS = Gauge("riverlog_table_partitions", "Partitions under a valid lease, of 256.")
_SYNCHRONOUS = Gauge("riverlog_table_commits_synchronous", "1 if commits wait for a standby.")
_PARKED = Gauge("riverlog_table_parked_tables", "Tables with a record that the wallet refuses.")
_SET_ASIDE = Gauge("riverlog_table_set_aside_tables", "Tables that failed or cannot be loaded.")
_TABLES = Gauge("riverlog_table_tables", "Tables that it owns.")
_STUCK = Gauge("riverlog_table_stuck_hands", "Hands that cannot go on until they are voided.")
_PUBLISH_LAG = Gauge("riverlog_table_publish_lag_seconds", "The longest wait for JetStream.")
_PAYOUT_LAG = Gauge("riverlog_table_payout_lag_seconds", "The longest wait for the wallet.")

_INTERVAL_S = 1.0


class Measured(NamedTuple):
    """The parts of a replica that the gauges read."""

    tables: LogRegistry[OwnedTable]
    leases: LogLeases
    gathered: Sized
    set_aside: Sized
    parked: Sized

    def expose(self) -> None:
        _PARTITIONS.set_function(lambda: len(self.leases.held()))
        _SYNCHRONOUS.set_function(lambda: self.leases.served.synchronous)
        _GATHERED.set_function(self.gathered.__len__)
        _SET_ASIDE.set_function(self.set_aside.__len__)
        _PARKED.set_function(self.parked.__len__)


class Lag:
    """How long the slowest table has been short of where its log stood when it was seen behind.

    A busy table is nearly always a little behind, so being behind says nothing by itself.
    """

    def __init__(self) -> None:
        self._goals: dict[str, tuple[int, float]] = {}

    def sample(self, progress: Iterable[tuple[str, int, int]], now: float) -> float:
        """`progress` holds each table's id, how far it has come, and how far it should."""
        goals = {}
        for table_id, reached, due in progress:
            if reached < due:
                goal = self._goals.get(table_id)
                goals[table_id] = goal if goal and reached < goal[0] else (due, now)
        self._goals = goals
        return now - min((since for _, since in goals.values()), default=now)


async def sample(registry: LogRegistry[OwnedTable], clock: Clock) -> None:
    publishing, paying = Lag(), Lag()
    while True:
        tables, now = registry.all(), clock.monotonic_s()
        published = ((t.id, t.published_seq, t.committed_seq) for t in tables)
        paid = ((t.id, t.paid_ledger_number or 0, t.committed_ledger_number) for t in tables)
        _PUBLISH_LAG.set(publishing.sample(published, now))
        _PAYOUT_LAG.set(paying.sample(paid, now))
        _TABLES.set(len(tables))
        _STUCK.set(sum(1 for t in tables if (hand := t.table.state.live_hand) and hand.stuck))
        await asyncio.sleep(_INTERVAL_S)
