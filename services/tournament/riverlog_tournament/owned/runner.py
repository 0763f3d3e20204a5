"""Runs owned tournaments: gives each its inputs and its timer, one at a time.

`give` has the pure rules turn an input into events, and makes a step of them. The step is committed
together with those of other tournaments, and only then does `committed_steps` hand it on.
"""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine, Sequence
from typing import Any, TypeVar

import structlog

from riverlog.clock import Clock
from riverlog.errors import Refusal, unavailable
from riverlog.v1.tournament_events_pb2 import ClockPutBack, TournamentEvent
from riverlog_runtime.owned_log.group_commit import GroupCommit
from riverlog_runtime.owned_log.leases import LogLeases
from riverlog_runtime.owned_log.set_aside import SetAside
from riverlog_tournament.owned.owned_tournament import OwnedTournament, TournamentStep

log = structlog.get_logger()

T = TypeVar("T")

MAX_GATHERED_STEPS = 5_000
"""Beyond this, players' and operators' requests are shed."""
OUTAGE_MS = 2_000
"""If its tables are not known to have been in play for so long, the level gets that time back."""

_LONGEST_SLEEP_S = 60.0
"""A start can be a year away, and the clock may be set meanwhile."""


class TournamentRunner:
    def __init__(
        self,
        commits: GroupCommit[TournamentStep],
        leases: LogLeases,
        set_aside: SetAside[OwnedTournament],
        clock: Clock,
    ) -> None:
        self._commits = commits
        self._leases = leases
        self._set_aside = set_aside
        self._clock = clock

    async def request(self, owned: OwnedTournament, asked: TournamentEvent) -> None:
        """Return once what it causes is committed. Raises `Refusal`."""
        if len(self._commits) >= MAX_GATHERED_STEPS:
            raise unavailable("The tournament")
        await self.read(owned, lambda: self.give(owned, [asked]))

    async def read(self, owned: OwnedTournament, look: Callable[[], T]) -> T:
        """Look at the state now, and tell nobody what was seen until all of it is committed."""
        try:
            return look()
        finally:
            if owned.steps_in_flight:
                self._commits.add(TournamentStep(owned, over=(over := asyncio.Event())))
                await over.wait()
            if not self.holds(owned):
                raise unavailable("The tournament")

    def holds(self, owned: OwnedTournament) -> bool:
        ours = self._leases.epoch_of(owned.partition) == owned.epoch
        return ours and owned.era == self._leases.era and not owned.gone

    def give(self, owned: OwnedTournament, inputs: Sequence[TournamentEvent] = ()) -> None:
        """Do what is due, too. Raises the `Refusal` of a request, which must come alone."""
        if not self.holds(owned):
            return
        now, tournament, refusal = self._clock.now_ms(), owned.tournament, None
        try:
            events = self._put_clock_back(owned, now) + tournament.tick(now)
            try:
                for asked in inputs:
                    events += tournament.take(asked, now)
            except Refusal as refused:
                refusal = refused
            if events:
                self._commits.add(owned.step_of(events))
        except Exception:
            log.exception("a tournament failed, and is set aside", tournament=owned.id)
            self._set_aside.add(owned.id, owned)
            return
        self._set_timer(owned, now)
        if refusal is not None:
            raise refusal

    def start(self, owned: OwnedTournament, work: Coroutine[Any, Any, None]) -> None:
        """It is cancelled when the tournament is let go, and its next owner starts it again."""

        def note_end(task: asyncio.Task[None]) -> None:
            owned.tasks.discard(task)
            if not task.cancelled() and (fault := task.exception()) and not owned.gone:
                log.error("a tournament is set aside", tournament=owned.id, exc_info=fault)
                self._set_aside.add(owned.id, owned)

        owned.tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(note_end)

    def note_reached(self, owned: OwnedTournament) -> None:
        """Its tables have just been found in play."""
        if self._clock.now_ms() - owned.reached_ms > OUTAGE_MS:
            self.give(owned)
        owned.reached_ms = self._clock.now_ms()

    async def committed_steps(self) -> AsyncIterator[TournamentStep]:
        async for step, committed in self._commits.outcomes():
            if committed and step.records:
                step.owned.committed_seq = step.records[-1].seq
                yield step
            if step.over is not None:
                step.over.set()

    def _put_clock_back(self, owned: OwnedTournament, now: int) -> list[TournamentEvent]:
        lost_ms = now - owned.reached_ms
        if owned.state.clock_runs and lost_ms <= OUTAGE_MS:
            return []
        owned.reached_ms = now
        lost = TournamentEvent(clock_put_back=ClockPutBack(lost_ms=lost_ms))
        return owned.tournament.take(lost, now)

    def _set_timer(self, owned: OwnedTournament, now: int) -> None:
        deadline_ms = owned.tournament.next_deadline_ms(now)
        if deadline_ms is not None and (owned.timer is None or deadline_ms < owned.timer_ms):
            if owned.timer is not None:
                owned.timer.cancel()
            owned.timer_ms = deadline_ms
            delay_s = min((deadline_ms - now + 1) / 1000, _LONGEST_SLEEP_S)
            owned.timer = asyncio.get_running_loop().call_later(delay_s, self._wake, owned)

    def _wake(self, owned: OwnedTournament) -> None:
        owned.timer = None
        self.give(owned)
