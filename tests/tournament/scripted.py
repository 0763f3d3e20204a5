"""A tournament whose tables are the test's word: it says who lost what, where and when."""

from riverlog.v1.events_pb2 import Entrant, TableReport
from tests.tournament.field import Field


class Scripted(Field):
    """No real table opens. Each report obeys all that its table has been sent."""

    def __init__(self, *arguments, **named):
        super().__init__(*arguments, **named)
        self.answer_all()

    def at(self, table):
        """The entries at a table, which is given by its place among those that are open."""
        return list(self.table(table).entries)

    def table(self, table):
        return list(self.state.tables.values())[table]

    def report(self, table, *, time_ms=None, **news):
        time_ms = time_ms or self.now
        self.directives.pop(table.id, None)
        report = TableReport(number=table.heard + 1, obeyed=table.directed, **news)
        report.settled_ms = time_ms if report.hand else 0
        heard = {"seq": table.heard_seq + 1, "time_ms": time_ms, "report": report}
        return self.take(heard={"table_id": table.id, **heard})

    def hand(self, table, winner, losses, *, time_ms=None):
        """`losses` has chips by entry; None is the whole stack."""
        stacks = {each: self.state.entries[each].stack for each in (winner, *losses)}
        changes = {each: -(lost or stacks[each]) for each, lost in losses.items()}
        changes[winner] = -sum(changes.values())
        moved = [
            {"entry_id": each, "before": stacks[each], "after": stacks[each] + change}
            for each, change in changes.items()
        ]
        self.now += 10
        return self.report(self.table(table), hand=1, stacks=moved, time_ms=time_ms)

    def answer_all(self):
        """Every table obeys, but deals no hand."""
        while self.directives:
            table = self.state.tables[next(iter(self.directives))]
            going = list(table.entries)[: len(table.entries) - table.size]
            lifted = [
                Entrant(entry_id=e.id, player_id=e.player_id, stack=e.stack, just_moved=True)
                for e in map(self.state.entries.get, going)
            ]
            owes = any(directive.deal_one for directive in table.outbox)
            self.report(table, lifted=lifted, closed=table.keep == 0, busy=table.busy or owes)

    def settle(self):
        self.wait(1_000)
        self.answer_all()
