"""What the tournament orders at its tables, and what it hears from them.

Every entry with chips is at exactly one table or is waiting, and its stack changes only by a hand
that makes and loses no chip. So all stacks together stay the entries times the starting stack.
"""

from bisect import insort
from collections.abc import Iterator
from contextlib import contextmanager

from riverlog.cardroom.evolve.checks import require
from riverlog.tournament.evolve.course import follow_stops
from riverlog.tournament.state import Entry, Out, TournamentState, TournamentTable
from riverlog.v1 import tournament_pb2 as pb
from riverlog.v1.events_pb2 import Arrivals, TableReport
from riverlog.v1.tournament_events_pb2 import HandForHand, TournamentEvent


@contextmanager
def _refiling(state: TournamentState, table: TournamentTable) -> Iterator[None]:
    """Keep the state's indexes of tables right, so that no rule need look at them all."""
    size_before = table.size
    state.to_be_lifted -= len(table.entries) - size_before
    yield
    state.to_be_lifted += len(table.entries) - table.size
    if table.size != size_before or table.keep == 0:
        state.by_size[size_before].pop(table.id, None)
    is_open = table.id in state.tables
    _list_if(state.by_size[table.size], table.id, is_open and table.keep != 0)
    _list_if(state.lifting, table.id, is_open and bool(table.keep))
    _list_if(state.unsettled, table.id, is_open and (table.busy or bool(table.outbox)))


def _list_if(listed: dict[str, None], table_id: str, belongs: bool) -> None:
    if belongs:
        listed[table_id] = None
    else:
        listed.pop(table_id, None)


def _directed(state: TournamentState, event: TournamentEvent) -> None:
    table_id, directive = event.directed.table_id, event.directed.directive
    if directive.HasField("open"):
        state.tables_opened += 1
        state.tables.setdefault(table_id, TournamentTable(table_id, state.tables_opened))
    table = state.tables[table_id]
    require(directive.number == table.directed + 1, "the directives' numbers have a gap")
    with _refiling(state, table):
        table.directed += 1
        table.outbox.append(directive)
        match directive.WhichOneof("kind"):
            case "seat":
                _send_to(state, table, directive.seat)
            case "keep":
                table.keep = directive.keep
            case "close":
                table.keep, table.closing = 0, True
            case "mark":
                state.awaited[table_id] = directive.number


def _send_to(state: TournamentState, table: TournamentTable, arrivals: Arrivals) -> None:
    require(table.keep != 0, "an entry was sent to a table that is closing")
    table.keep = None
    for entrant in arrivals.entrants:
        carried = state.waiting.pop(entrant.entry_id)
        require(entrant == carried, "an entry was sent on with other chips than were carried")
        entry = state.entries[entrant.entry_id]
        entry.table_id, entry.just_moved = table.id, entrant.just_moved
        table.entries[entry.id] = None
    require(len(table.entries) <= state.plan.seats, "a table was sent more than it has seats for")


def _heard(state: TournamentState, event: TournamentEvent) -> None:
    heard, report = event.heard, event.heard.report
    table = state.tables[heard.table_id]
    require(report.number == table.heard + 1, "the reports' numbers have a gap")
    require(heard.seq > table.heard_seq, "a table's reports are out of order")
    require(report.obeyed <= table.directed, "a table obeyed a directive that it was never given")
    with _refiling(state, table):
        table.heard, table.heard_seq, table.heard_ms = report.number, heard.seq, heard.time_ms
        table.busy = report.busy
        _note_obeyed(state, table, report)
        if report.hand:
            _note_hand(state, table, report)
        for entrant in report.lifted:
            entry = _take_off(state, table, entrant.entry_id)
            same = (entrant.stack, entrant.player_id) == (entry.stack, entry.player_id)
            require(same, "an entry was lifted with chips that are not its stack")
            state.waiting[entry.id] = entrant
        if report.closed:
            require(not table.entries, "a table closed with entries at it")
            del state.tables[table.id]
    if report.closed or report.obeyed >= state.awaited.get(table.id, 0):
        state.awaited.pop(table.id, None)
    _list_if(state.in_maintenance, table.id, report.maintenance and not report.closed)
    follow_stops(state, event.time_ms)


def _note_obeyed(state: TournamentState, table: TournamentTable, report: TableReport) -> None:
    while table.outbox and table.outbox[0].number <= report.obeyed:
        for entrant in table.outbox.pop(0).seat.entrants:
            state.entries[entrant.entry_id].seated = True
            state.touched[entrant.entry_id] = None
    if table.keep and not (report.lifting or any(each.keep for each in table.outbox)):
        table.keep = None


def _note_hand(state: TournamentState, table: TournamentTable, report: TableReport) -> None:
    changes = list(report.stacks)
    require(sum(each.after - each.before for each in changes) == 0, "chips were made or lost")
    table.last_hand_ms = max(report.settled_ms, table.last_hand_ms + 1, state.floor_ms)
    for change in changes:
        entry = state.entries[change.entry_id]
        require(entry.table_id == table.id, "an entry played at a table that is not its own")
        require(change.before == entry.stack and change.after >= 0, "a stack did not carry over")
        entry.stack, entry.just_moved = change.after, False
        if not entry.stack:
            _take_off(state, table, entry.id).status = pb.ENTRY_STATUS_PLACED
            insort(state.outs, Out(state.round_ms or table.last_hand_ms, change.before, entry.id))
            state.touched[entry.id] = None


def _take_off(state: TournamentState, table: TournamentTable, entry_id: str) -> Entry:
    del table.entries[entry_id]
    entry = state.entries[entry_id]
    entry.table_id, entry.seated = "", False
    return entry


def _hand_for_hand(state: TournamentState, event: TournamentEvent) -> None:
    step = event.hand_for_hand.step
    state.hand_for_hand = step != HandForHand.STEP_END
    state.floor_ms, state.round_ms = max(state.floor_ms, state.round_ms + 1), 0
    if step == HandForHand.STEP_DEAL:
        state.round_ms = max(state.floor_ms, state.outs[-1].time_ms + 1 if state.outs else 0)


def _seats_drawn(state: TournamentState, _: TournamentEvent) -> None:
    require(not state.tables, "seats were drawn while a table was open")


EVOLVERS = {
    "directed": _directed,
    "heard": _heard,
    "hand_for_hand": _hand_for_hand,
    "seats_drawn": _seats_drawn,
}
