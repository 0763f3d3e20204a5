"""A tournament in its owner's memory, and a step of it on the way to the log."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field

from riverlog.log import link, pack
from riverlog.tournament.rules.series import owed_successor
from riverlog.tournament.tournament import Tournament
from riverlog.tournament.views import Standings
from riverlog.v1.events_pb2 import Directive
from riverlog.v1.tournament_events_pb2 import (
    Announced,
    MoneyMoved,
    TournamentBatch,
    TournamentEvent,
)
from riverlog_runtime.nats.bus import tournament_subject
from riverlog_runtime.owned_log.eras import Era
from riverlog_runtime.owned_log.log import Head, Message, OwnedLog
from riverlog_runtime.owned_log.store import Record, Snapshot
from riverlog_tournament.lists.rows import EntryRow, ListingRow, entry_rows, listing_row
from riverlog_tournament.owned.reader import CODEC, StoredTournament

_EVENTS_PER_ROW = 200
"""A row is also one message on NATS, which takes 1 MiB."""
_EVENTS_PER_SNAPSHOT, _SNAPSHOT_BYTES_PER_EVENT = 500, 20
"""A larger state is saved more seldom, so that saving costs each event the same."""


@dataclass(slots=True)
class TournamentStep:
    """What one input caused. With no records, it only waits for the steps before it."""

    owned: "OwnedTournament"
    events: Sequence[TournamentEvent] = ()
    records: list[Record] = field(default_factory=list)
    messages: list[Message] = field(default_factory=list)
    listing: ListingRow | None = None
    entries: Sequence[EntryRow] = ()
    successor: Announced | None = None
    snapshot: Snapshot | None = None
    over: asyncio.Event | None = None
    """Set once it is committed, or has failed."""
    traceparent: str = ""


class OwnedTournament(OwnedLog):
    """`state` runs ahead of the log. The queues hold only what is committed."""

    def __init__(
        self, tournament: Tournament, stored: StoredTournament, epoch: int, era: Era
    ) -> None:
        state = self.state = tournament.state
        head = Head(state.seq, stored.hash, state.time_ms)
        super().__init__(stored.mark, head, tournament_subject(state.id), epoch, era)
        self.tournament = tournament
        self.standings = Standings(state)
        self.timer: asyncio.TimerHandle | None = None
        self.timer_ms = 0
        self.reached_ms = state.time_ms
        """Up to when its players are known to have been able to play."""
        self._hash = stored.hash
        self._next_snapshot_seq = stored.snapshot_seq + _EVENTS_PER_SNAPSHOT
        self._listing = b""

        self.tasks: set[asyncio.Task[None]] = set()
        self.unsent: dict[str, list[Directive]] = {}
        self.unsent_since_s: dict[str, float] = {}
        self.unpaid: list[MoneyMoved] = []
        self.unpaid_since_s = 0.0
        self.parked = False
        """The wallet refuses its next record."""
        self.opening_successor = False
        self.holds: dict[str, asyncio.Event] = {}
        """Each is set once the wallet's answer is committed."""
        self.unlisted: ListingRow | None = None
        self.unlisted_entries: dict[str, EntryRow] = {}
        self.listed = asyncio.Event()
        """Set while the lists have all that is committed."""

    def step_of(self, events: Sequence[TournamentEvent]) -> TournamentStep:
        """Chain the events that have just been applied, and note what they change in the lists."""
        state, step = self.state, TournamentStep(self, events)
        for start in range(0, len(events), _EVENTS_PER_ROW):
            some = events[start : start + _EVENTS_PER_ROW]
            (packed, payloads), last = pack(some), some[-1]
            batch = TournamentBatch(first_seq=some[0].seq)
            for payload in payloads:
                self._hash = link(self._hash, payload)
                batch.events.add(payload=payload, hash=self._hash)
            columns = (last.seq, len(some), state.level, "", last.time_ms)
            step.records.append(Record(self.id, *columns, packed, self._hash))
            step.messages.append(Message(batch.first_seq, last.seq, batch.SerializeToString()))
        if (listing := listing_row(state)) and listing.listing != self._listing:
            step.listing, self._listing = listing, listing.listing
        step.entries, step.successor = entry_rows(state), owed_successor(state)
        state.touched.clear()
        if events and state.seq >= self._next_snapshot_seq:
            step.snapshot = Snapshot(state.seq, self._hash, CODEC.encode(state))
            spacing = len(step.snapshot.state) // _SNAPSHOT_BYTES_PER_EVENT
            self._next_snapshot_seq = state.seq + max(_EVENTS_PER_SNAPSHOT, spacing)
        return step

    async def hold_answered(self, hold_id: str) -> None:
        """For a hold whose request is committed. It also returns if the tournament is let go."""
        if awaited := self.holds.get(hold_id):
            await awaited.wait()

    def stop(self) -> None:
        if self.timer is not None:
            self.timer.cancel()
        for task in self.tasks:
            task.cancel()
        for awaited in (*self.holds.values(), self.listed):
            awaited.set()

    @property
    def made_seq(self) -> int:
        return self.state.seq

    @property
    def closed(self) -> bool:
        """Always, in this sense: its log holds no card that a loss of its end would give away."""
        return True

    @property
    def finished(self) -> bool:
        state = self.state
        return (
            bool(state.ended_ms)
            and not (state.records or self.steps_in_flight or owed_successor(state))
            and self.published_seq == state.seq
            and not (self.unlisted or self.unlisted_entries)
        )
