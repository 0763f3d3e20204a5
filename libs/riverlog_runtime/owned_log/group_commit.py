"""While one append is in flight, the steps of all logs gather for the next."""

from collections.abc import AsyncIterator, Sequence
from typing import Generic, Protocol, TypeVar

import structlog

from riverlog.clock import Clock
from riverlog_runtime.owned_log.leases import LogLeases
from riverlog_runtime.owned_log.log import Head, OwnedLog
from riverlog_runtime.owned_log.metrics import LogMetrics
from riverlog_runtime.owned_log.store import AppendFailed, Claim, LogStore, Record
from riverlog_runtime.process import tracing
from riverlog_runtime.process.batch_queue import BatchQueue

log = structlog.get_logger()

MAX_STEPS_PER_APPEND = 1_000


class Step(Protocol):
    """What one input added to a log. With no records, it only waits for the steps before it."""

    @property
    def owned(self) -> OwnedLog: ...

    @property
    def records(self) -> Sequence[Record]: ...

    @property
    def traceparent(self) -> str: ...


S = TypeVar("S", bound=Step)


class GroupCommit(Generic[S]):
    def __init__(
        self, store: LogStore, leases: LogLeases, clock: Clock, metrics: LogMetrics
    ) -> None:
        self._store = store
        self._leases = leases
        self._clock = clock
        self._metrics = metrics
        self._gathered: BatchQueue[S] = BatchQueue()

    def __len__(self) -> int:
        return len(self._gathered)

    def add(self, step: S) -> None:
        step.owned.steps_in_flight += 1
        self._gathered.put(step)

    async def outcomes(self) -> AsyncIterator[tuple[S, bool]]:
        """Commit for ever, and hand back every step, in order, with whether to act on it.

        If not, its log has been let go, and only the next owner can tell whether it was written.
        """
        while True:
            steps = await self._gathered.take(MAX_STEPS_PER_APPEND)
            if writing := [step for step in steps if step.records and not step.owned.gone]:
                await self._commit(writing)
            for step in steps:
                step.owned.steps_in_flight -= 1
                yield step, not step.owned.gone

    async def _commit(self, steps: Sequence[S]) -> None:
        last_records = {step.owned: step.records[-1] for step in steps}
        written, visible = await self._append(list(last_records), steps)
        for owned, record in last_records.items():
            if visible or owned.id in written:
                owned.head = Head(record.seq, record.hash, record.time_ms)
                owned.confirmed = True
        # What may not have been written is forgotten, and loaded again under a new epoch.
        if failed := {o.partition for o in last_records if o.id not in written and not o.gone}:
            self._metrics.failed_commits.inc()
            self._leases.drop(failed)

    async def _append(self, logs: Sequence[OwnedLog], steps: Sequence[S]) -> tuple[set[str], bool]:
        """The logs whose records are safely written, and whether readers may see all the same."""
        era = logs[0].era  # Those of any other era are gone.
        claims = [Claim(o.id, o.partition, o.epoch, o.head.seq, o.head.hash) for o in logs]
        records = [record for step in steps for record in step.records]
        events = sum(record.event_count or 1 for record in records)
        self._metrics.commit_events.observe(events)
        began_s = self._clock.monotonic_s()
        try:
            with tracing.spans("postgres append", (step.traceparent for step in steps)):
                return await self._store.append(era, claims, records), False
        except AppendFailed as failure:
            log.error("an append failed", error=str(failure), events=events)
            return set(), failure.visible
        finally:
            self._metrics.commit_seconds.observe(self._clock.monotonic_s() - began_s)
