"""Sweeps what belongs to no table, in stages, on the replica that owns `LEDGER_PARTITION`."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

import structlog

from riverlog.clock import Clock
from riverlog.errors import Refusal
from riverlog.v1.evidence_pb2 import Finding
from riverlog.verifier.cashier import check_collected
from riverlog.verifier.checkpoints import CASHIER
from riverlog.verifier.findings import Findings
from riverlog_audit.instance_guard import bind_to_instance
from riverlog_audit.jobs import LEDGER_PARTITION, Held, Pace, failure_of, is_due, report
from riverlog_audit.store.findings import PostgresFindingStore
from riverlog_audit.store.sweeps import PostgresSweepStore
from riverlog_audit.sweep import balances
from riverlog_audit.sweep.checkpoints import check_checkpoints
from riverlog_audit.sweep.strays import check_strays
from riverlog_audit.sweep.tables import LOOK_INTERVAL_S, OVERDUE, check_length, heads_of
from riverlog_audit.verify.cashier_chain import check_links
from riverlog_audit.verify.ledger_evidence import LedgerEvidence
from riverlog_runtime.postgres.database import Database

log = structlog.get_logger()

_BEFORE_ALL = -(1 << 63)
_STAGES = {"checkpoints": 0, "cashier": 0, "strays": _BEFORE_ALL, "balances": _BEFORE_ALL}
"""In order, each with the mark that it starts from."""
_NEXT_STAGE = dict(zip([None, *_STAGES], [*_STAGES, None], strict=True))


class _Mark(NamedTuple):
    started_ms: int
    stage: str | None
    after: int
    summed: int

    def at_next_stage(self) -> "_Mark":
        stage = _NEXT_STAGE.get(self.stage)
        return _Mark(self.started_ms, stage, _STAGES[stage] if stage else 0, _BEFORE_ALL)


class LedgerSweep:
    def __init__(
        self,
        pool: Database,
        held: Held,
        public_keys: Mapping[str, bytes],
        clock: Clock,
        interval_s: float,
        pace: Pace,
    ) -> None:
        self._pool = pool
        self._held = held
        self._public_keys = public_keys
        self._clock = clock
        self._interval_s = interval_s
        self._pace = pace

    async def run(self) -> None:
        while True:
            await asyncio.sleep(min(self._interval_s, LOOK_INTERVAL_S))
            with suppress(Refusal):  # An outage, or another database; it goes on from its mark.
                while LEDGER_PARTITION in self._held() and await self.step():
                    pass
                OVERDUE.labels("ledger").set(0)

    async def step(self) -> bool:
        """Whether a pass is left unfinished."""
        database, now_ms = await bind_to_instance(self._pool), self._clock.now_ms()
        [row] = await database.fetch("SELECT started_ms, stage, after, summed FROM ledger_sweep")
        mark, found = _Mark(*row), list[Finding]()
        if mark.stage is not None:
            overdue_s = (now_ms - mark.started_ms) / 1000 - self._interval_s
            OVERDUE.labels("ledger").set(max(0, overdue_s))
            try:
                new = await self._check(database, mark, Findings(found.append))
            except Refusal:
                raise
            except Exception as error:  # No row, however damaged, may stop the other stages.
                log.exception("a job failed", job="the sweep", stage=mark.stage)
                found.append(Finding(reason=failure_of(f"the sweep of the {mark.stage}", error)))
                new = mark.at_next_stage()
        elif is_due(mark.started_ms, self._interval_s, now_ms):
            new = mark._replace(started_ms=now_ms).at_next_stage()
        else:
            return False
        await report(PostgresFindingStore(database), found)
        await _move(database, mark, new)
        return new.stage is not None

    async def _check(self, database: Database, mark: _Mark, findings: Findings) -> _Mark:
        after, pace = mark.after, self._pace
        if mark.stage == "checkpoints":
            last = await check_checkpoints(database, self._public_keys, after, findings, pace)
        elif mark.stage == "cashier":
            last = await _check_cashier(database, after, findings, pace)
        elif mark.stage == "strays":
            last = await check_strays(database, after, findings, pace)
        elif (summed := await balances.next_to_sum(database, mark.summed)) is not None:
            await pace.spend(balances.ENTRIES_PER_STEP // balances.ENTRIES_PER_EVENT)
            return mark._replace(summed=summed)
        else:
            last = await balances.check_balances(database, after, mark.summed, findings, pace)
        return mark.at_next_stage() if last is None else mark._replace(after=last)


async def _check_cashier(
    database: Database, after: int, findings: Findings, pace: Pace
) -> int | None:
    [known] = await PostgresSweepStore(database).tables([CASHIER])
    signed = known.signed
    last = await check_links(LedgerEvidence(database), after, findings, pace, heads_of(signed))
    if last > after:
        return last
    check_length(findings, CASHIER, "the cashier's chain", last, signed)
    for collected, rake in await database.scan(
        """
        SELECT -balance, (
            SELECT coalesce(sum(balance), 0) FROM riverlog_wallet.ledger_accounts
                WHERE kind = 'rake'
        )
        FROM riverlog_wallet.ledger_accounts WHERE name = '' AND kind = 'collected'
        """
    ):
        check_collected(collected, int(rake), findings)
    return None


async def _move(database: Database, old: _Mark, new: _Mark) -> None:
    """The sums change with the mark, and only for the replica that moves it."""
    async with database.transaction() as connection:
        moved = await connection.execute(
            """
            UPDATE ledger_sweep SET (started_ms, stage, after, summed) = (%s, %s, %s, %s)
            WHERE (started_ms, stage, after, summed) IS NOT DISTINCT FROM (%s, %s, %s, %s)
            """,
            (*new, *old),
        )
        if not moved.rowcount or old.stage != "balances":
            return
        if new.stage is None:
            await balances.forget_sums(connection, None)
        elif new.summed != old.summed:
            await balances.add_entries(connection, old.summed, new.summed, old.after)
        else:
            await balances.forget_sums(connection, new.after)
