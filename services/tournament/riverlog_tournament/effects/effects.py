"""Hands each committed step, and each tournament that is taken over, to those who act on it."""

from riverlog.tournament.rules.series import owed_successor
from riverlog_runtime.owned_log.marks import MarkWriter
from riverlog_runtime.owned_log.publisher import Publisher
from riverlog_tournament.effects.director import Director
from riverlog_tournament.effects.lister import Lister
from riverlog_tournament.effects.series import Series
from riverlog_tournament.effects.treasurer import Treasurer
from riverlog_tournament.owned.owned_tournament import OwnedTournament, TournamentStep
from riverlog_tournament.owned.runner import TournamentRunner


class Effects:
    def __init__(
        self,
        runner: TournamentRunner,
        director: Director,
        treasurer: Treasurer,
        lister: Lister,
        series: Series,
        publisher: Publisher[OwnedTournament],
        marks: MarkWriter[OwnedTournament],
    ) -> None:
        self._runner = runner
        self._director = director
        self._treasurer = treasurer
        self._lister = lister
        self._series = series
        self._publisher = publisher
        self._marks = marks

    async def follow_commits(self) -> None:
        async for step in self._runner.committed_steps():
            self._carry_out(step)

    async def follow_publisher(self) -> None:
        async for owned in self._publisher.progress():
            self._marks.add(owned)

    def resume(self, owned: OwnedTournament) -> None:
        """For one that has just been loaded, so that all of its state is committed."""
        state = owned.state
        for table in state.tables.values():
            for directive in table.outbox:
                self._director.send(owned, table.id, directive)
        if state.awaits_guarantee:
            self._treasurer.hold_guarantee(owned)
        for hold_id, asked in state.holds.items():
            self._treasurer.hold_entry(owned, hold_id, asked)
        for record in state.records.values():
            self._treasurer.pay(owned, record)
        state.touched = dict.fromkeys(state.entries)
        self._lister.add(owned.step_of(()))
        self._series.open_next(owned, owed_successor(state))
        self._publisher.add(owned)

    def _carry_out(self, step: TournamentStep) -> None:
        owned = step.owned
        for event in step.events:
            match event.WhichOneof("kind"):
                case "directed":
                    self._director.send(owned, event.directed.table_id, event.directed.directive)
                case "money_moved":
                    self._treasurer.pay(owned, event.money_moved)
                case "entry_requested":
                    hold_id = f"{owned.id}-{event.seq}"
                    self._treasurer.hold_entry(owned, hold_id, event.entry_requested)
                case "announced" if event.announced.plan.guarantee:
                    self._treasurer.hold_guarantee(owned)
                case "hold_answered":
                    owned.holds.pop(event.hold_answered.hold_id).set()
        for message in step.messages:
            self._publisher.add(owned, message)
        if step.snapshot:
            self._marks.add(owned, step.snapshot)
        self._series.open_next(owned, step.successor)
        self._lister.add(step)
