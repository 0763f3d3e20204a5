"""What players see of a tournament. No answer costs more for a larger field, but for the ranking
by chips, which all viewers share and which is made once a second at most."""

from collections.abc import Sequence
from itertools import islice

from riverlog.tournament.levels import level_at
from riverlog.tournament.prizes import pool_of, prizes_for
from riverlog.tournament.rules.clock import halt_of
from riverlog.tournament.rules.entries import why_not_enter
from riverlog.tournament.state import Entry, TournamentState
from riverlog.v1 import tournament_pb2 as pb

PRIZES_IN_VIEW = 20

_RANKING_MS = 1_000
_ALWAYS_FRESH = 100
"""A field up to this size is ranked again whenever it has changed."""


def listing_of(state: TournamentState) -> pb.TournamentListing:
    status = pb.TOURNAMENT_STATUS_RUNNING if state.started_ms else pb.TOURNAMENT_STATUS_OPEN
    if state.ended_ms:
        called_off = state.cancellation
        status = pb.TOURNAMENT_STATUS_CANCELLED if called_off else pb.TOURNAMENT_STATUS_FINISHED
    lapsed = state.cancellation and not state.prizes
    return pb.TournamentListing(
        tournament_id=state.id,
        plan=state.plan,
        status=status,
        private=bool(state.announced.invitation_hash),
        creator_id=state.announced.creator_id,
        entries=state.counted,
        entries_left=state.left,
        prize_pool=state.plan.buy_in * state.counted
        if lapsed
        else pool_of(state.plan, state.counted),
        entry_open=state.entry_open,
        started_ms=state.started_ms,
        ended_ms=state.ended_ms,
        cancellation=state.cancellation,
        paused=state.paused and not state.ending,
    )


def entry_of(state: TournamentState, entry: Entry) -> pb.Entry:
    """With no place unless it is final."""
    return pb.Entry(
        entry_id=entry.id,
        tournament_id=state.id,
        player_id=entry.player_id,
        status=entry.status,
        stack=0 if entry.status == pb.ENTRY_STATUS_REFUNDED else entry.stack,
        table_id=entry.table_id if entry.seated else "",
        place=entry.place,
        final=entry.final,
        prize=entry.prize,
        entered_ms=entry.entered_ms,
    )


def tables_of(state: TournamentState, start: int, most: int) -> list[pb.TournamentTableListing]:
    """Those that are known to have opened."""
    opened = (table for table in state.tables.values() if table.heard)
    return [
        pb.TournamentTableListing(
            table_id=table.id,
            number=table.number,
            players=len(table.entries),
            largest_stack=max((state.entries[each].stack for each in table.entries), default=0),
        )
        for table in islice(opened, start, start + most)
    ]


class Standings:
    """One tournament's views, from a ranking that it keeps."""

    def __init__(self, state: TournamentState) -> None:
        self._state = state
        self._made = (0, 0, False)
        """At which event and time, and whether the tournament had ended."""
        self._order: list[Entry] = []
        self._ranks: dict[str, int] = {}
        self._prizes: Sequence[int] = ()

    def view(self, player_id: str, now_ms: int) -> pb.TournamentView:
        state, plan = self._state, self._state.plan
        self._refresh(now_ms)
        prizes = state.prizes or self._prizes
        view = pb.TournamentView(
            listing=listing_of(state),
            time_ms=now_ms,
            level_number=state.level,
            level=level_at(plan, state.level),
            next_level=level_at(plan, state.level + 1),
            average_stack=plan.starting_stack * state.counted // max(state.left, 1),
            paid_places=len(prizes),
            prizes=prizes[:PRIZES_IN_VIEW],
            next_prize=self._prize_of(state.left),
            tables=len(state.tables),
            may_enter=why_not_enter(state, player_id) is None,
            paid_out=bool(state.ended_ms) and not state.records,
            next_tournament_id=state.successor_id,
        )
        if state.started_ms and not state.ending:
            view.halt = halt_of(state)
            view.level_ends_ms = state.ends_ms if state.clock_runs else 0
            view.level_left_ms = max(state.ends_ms - (state.stopped_ms or now_ms), 0)
        if own := state.entry_of(player_id):
            view.own.CopyFrom(self.ranked(own, now_ms))
        return view

    def page(self, start: int, most: int, now_ms: int) -> list[pb.Entry]:
        self._refresh(now_ms)
        return [self.ranked(entry, now_ms) for entry in self._order[start : start + most]]

    def ranked(self, entry: Entry, now_ms: int) -> pb.Entry:
        """With the place that it would have as things stand, unless it has its final one."""
        state, drawn = self._state, entry_of(self._state, entry)
        if state.started_ms and not entry.final:
            self._refresh(now_ms)
            drawn.place = self._ranks.get(entry.id, state.left)
            if entry.stack:
                drawn.place = min(drawn.place, state.left)
            else:
                drawn.place = max(drawn.place, state.left + 1)
            drawn.prize = self._prize_of(drawn.place)
        return drawn

    def _prize_of(self, place: int) -> int:
        prizes = self._state.prizes or self._prizes
        return prizes[place - 1] if 0 < place <= len(prizes) else 0

    def _refresh(self, now_ms: int) -> None:
        state, (seq, made_ms, ended) = self._state, self._made
        recent = abs(now_ms - made_ms) < _RANKING_MS and ended == bool(state.ended_ms)
        if seq == state.seq or (recent and state.counted > _ALWAYS_FRESH):
            return
        self._made = (state.seq, now_ms, bool(state.ended_ms))
        still_in = [
            entry
            for entry in state.entries.values()
            if entry.stack and entry.status != pb.ENTRY_STATUS_REFUNDED
        ]
        still_in.sort(key=lambda entry: -entry.stack)
        self._order = still_in + [state.entries[out.entry_id] for out in reversed(state.outs)]
        self._ranks = {entry.id: rank for rank, entry in enumerate(self._order, 1)}
        self._prizes = ()
        if not (state.prizes or state.cancellation):
            short = max(state.plan.min_entries - state.counted, 0)
            self._prizes = prizes_for(state.plan, state.counted + short, state.left + short)
