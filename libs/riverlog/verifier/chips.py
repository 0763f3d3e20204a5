"""Follows every entry's chips through a tournament's log, without the tournament's own rules.

An entry gets the starting stack once. After that only a hand changes it, and a hand only moves
chips among its players. So the chips at the tables and between them are the starting stacks.
"""

from riverlog.v1.events_pb2 import Entrant, TableReport


class ChipCheck:
    """Each method returns what is wrong, if anything is."""

    def __init__(self, starting_stack: int) -> None:
        self._starting_stack = starting_stack
        self._stacks: dict[str, tuple[str, int]] = {}
        """By entry, its table and its chips. Between tables the first is empty."""

    def paid_for(self, entry_id: str) -> None:
        self._stacks.setdefault(entry_id, ("", self._starting_stack))

    def seat(self, table_id: str, entrant: Entrant) -> str | None:
        return self._move(entrant.entry_id, ("", entrant.stack), (table_id, entrant.stack))

    def report(self, table_id: str, report: TableReport) -> str | None:
        faults = [
            self._move(change.entry_id, (table_id, change.before), (table_id, change.after))
            for change in report.stacks
        ]
        faults += [
            self._move(entrant.entry_id, (table_id, entrant.stack), ("", entrant.stack))
            for entrant in report.lifted
        ]
        if made := sum(change.after - change.before for change in report.stacks):
            return f"the hand changed the tournament's chips by {made:+,}"
        return next(filter(None, faults), None)

    def _move(self, entry_id: str, before: tuple[str, int], after: tuple[str, int]) -> str | None:
        known, self._stacks[entry_id] = self._stacks.get(entry_id), after
        if known is None:
            return f"entry {entry_id} has chips that nobody paid for"
        if known[0] != before[0]:
            return f"entry {entry_id} is in two places at once"
        if known[1] != before[1]:
            return f"entry {entry_id} had {known[1]:,} chips, and not {before[1]:,}"
        return None
