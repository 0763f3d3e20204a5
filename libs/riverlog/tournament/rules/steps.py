"""The events of one step, as a rule gathers them."""

from collections import Counter

from riverlog.tournament.state import TournamentState
from riverlog.v1.events_pb2 import Directive
from riverlog.v1.tournament_events_pb2 import Directed, MoneyMoved, TournamentEvent


class Step:
    """Gives directives and records their numbers, which the state does not count until later."""

    def __init__(self, state: TournamentState, *first: TournamentEvent) -> None:
        self.events = list(first)
        self._state = state
        self._records = 0
        self._directives: Counter[str] = Counter()

    def direct(self, table_id: str, directive: Directive) -> "Step":
        table = self._state.tables.get(table_id)
        self._directives[table_id] += 1
        directive.number = (table.directed if table else 0) + self._directives[table_id]
        directed = Directed(table_id=table_id, directive=directive)
        self.events.append(TournamentEvent(directed=directed))
        return self

    def move(
        self, kind: MoneyMoved.Kind.ValueType, amount: int, entry_id: str = "", player_id: str = ""
    ) -> "Step":
        """An amount of nothing makes no record."""
        if amount:
            self._records += 1
            record = MoneyMoved(
                ledger_number=self._state.ledger_number + self._records,
                kind=kind,
                entry_id=entry_id,
                player_id=player_id,
                amount=amount,
            )
            self.events.append(TournamentEvent(money_moved=record))
        return self
