"""The tournaments' line to their tables: directives go down, and reports come up.

A directive is sent until its table answers. Reports come over NATS, which may lose them, so the
tables are also asked twice a second. That also shows that they are in play.
"""

import asyncio

import structlog

from riverlog.clock import Clock
from riverlog.errors import Refusal
from riverlog.internal.v1.dealer_pb2 import ReadReportsResponse
from riverlog.v1.events_pb2 import Directive
from riverlog.v1.tournament_events_pb2 import TournamentEvent
from riverlog_runtime.nats.bus import REPORTS_SUBJECT, Bus
from riverlog_runtime.owned_log.registry import LogRegistry
from riverlog_runtime.tables.client import TableClient
from riverlog_tournament.owned.owned_tournament import OwnedTournament
from riverlog_tournament.owned.runner import TournamentRunner

log = structlog.get_logger()

_DIRECTIVES_PER_ORDER = 100
_ORDERS_AT_ONCE = 256
_POLL_S = 0.5
_RETRY_S = 0.25
_REFUSED_RETRY_S = 5.0


class Director:
    def __init__(
        self,
        tables: TableClient,
        registry: LogRegistry[OwnedTournament],
        runner: TournamentRunner,
        bus: Bus,
        clock: Clock,
    ) -> None:
        self._tables = tables
        self._registry = registry
        self._runner = runner
        self._bus = bus
        self._clock = clock
        self._orders = asyncio.Semaphore(_ORDERS_AT_ONCE)

    def send(self, owned: OwnedTournament, table_id: str, directive: Directive) -> None:
        if table_id not in owned.unsent:
            owned.unsent[table_id] = []
            self._runner.start(owned, self._send_all(owned, table_id))
        owned.unsent[table_id].append(directive)

    async def listen(self) -> None:
        await self._bus.subscribe(REPORTS_SUBJECT, self._hear)

    async def poll(self) -> None:
        while True:
            await asyncio.sleep(_POLL_S)
            if playing := [owned for owned in self._registry.all() if owned.state.tables]:
                await self._ask_tables(playing)

    async def _send_all(self, owned: OwnedTournament, table_id: str) -> None:
        unsent = owned.unsent[table_id]
        while some := unsent[:_DIRECTIVES_PER_ORDER]:
            owned.unsent_since_s.setdefault(table_id, self._clock.monotonic_s())
            try:
                async with self._orders:
                    await self._tables.direct(table_id, some, owned.era.instance)
            except Refusal as refusal:
                if not (retryable := refusal.error.retryable):
                    log.error("a table refuses a directive", table=table_id, error=str(refusal))
                await asyncio.sleep(_RETRY_S if retryable else _REFUSED_RETRY_S)
            else:
                del unsent[: len(some)], owned.unsent_since_s[table_id]
        del owned.unsent[table_id]

    def _hear(self, data: bytes) -> None:
        news = ReadReportsResponse.FromString(data)
        owned = self._registry.get(news.tournament_id)
        # What another instance of the database has committed, ours may lack.
        if owned is not None and news.instance == owned.era.instance:
            self._runner.give(owned, [TournamentEvent(heard=heard) for heard in news.reports])

    async def _ask_tables(self, playing: list[OwnedTournament]) -> None:
        owners: dict[str, OwnedTournament] = {}
        after_seqs: dict[str, int] = {}
        for owned in playing:
            for table in owned.state.tables.values():
                if table.heard or table.id not in owned.unsent:  # Or it may not exist yet.
                    owners[table.id], after_seqs[table.id] = owned, table.heard_seq
        answers = await self._tables.reports(after_seqs, playing[0].era.instance)
        inputs: dict[OwnedTournament, list[TournamentEvent]] = {}
        reached = dict.fromkeys(owners.values())
        for table_ids, answer in answers:
            for table_id in table_ids if answer is None or answer.outage else ():
                reached.pop(owners[table_id], None)
            for heard in answer.reports if answer else ():
                inputs.setdefault(owners[heard.table_id], []).append(TournamentEvent(heard=heard))
        for owned, reports in inputs.items():
            self._runner.give(owned, reports)
        for owned in reached:
            self._runner.note_reached(owned)
