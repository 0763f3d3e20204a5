"""A table in its owner's memory, and a step of it on the way to the log."""

import asyncio
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from riverlog.cardroom.happenings import tell_one
from riverlog.cardroom.proto_mapping import LEDGER_KINDS, ledger_number_of
from riverlog.cardroom.table import Table
from riverlog.cardroom.views import picture_after, picture_of, sealed_cards_of
from riverlog.internal.v1.dealer_pb2 import Order
from riverlog.log import SEARCHED_KINDS, link, pack
from riverlog.v1.events_pb2 import BuyInRequested, Event
from riverlog.v1.stream_pb2 import TableBatch
from riverlog.v1.table_pb2 import Result
from riverlog_runtime.nats.bus import table_subject
from riverlog_runtime.owned_log.eras import Era
from riverlog_runtime.owned_log.log import Head, Message, OwnedLog
from riverlog_runtime.owned_log.store import Record, Snapshot
from riverlog_runtime.tables.seating import KEEP_THE_SEATING
from riverlog_table.clocks.player_clocks import PlayerClocks
from riverlog_table.log.reader import StoredTable
from riverlog_table.log.snapshots import EVENTS_PER_SNAPSHOT, encode_state

Respond = Callable[[Result | None, bytes | None], None]
"""Takes a command's result, or None for "ask the owner", and the batch that it caused."""

_MAX_UNPAID = 64
"""What falls out of the queue is read from the log again."""


class HoldWaiter(NamedTuple):
    command_id: str
    respond: Respond
    logged_id: str
    traceparent: str


def logged_id(order: Order) -> str:
    """The id that the player knows a command by; the lobby gives its own commands other ids."""
    return order.request_id or order.command.id


@dataclass(slots=True)
class TableStep:
    """What one input caused: records to commit, and what is to be done once they are.

    With no records, it only keeps its answers behind earlier steps.
    """

    owned: "OwnedTable"
    records: list[Record] = field(default_factory=list)
    answers: list[tuple[Respond, Result]] = field(default_factory=list)
    batch: Message | None = None
    """To publish, and to send along with the answers."""
    holds: tuple[BuyInRequested, ...] = ()
    """To ask of the wallet."""
    ledger_events: tuple[Event, ...] = ()
    """For the wallet to apply."""
    reports: tuple[Event, ...] = ()
    """For the table's tournament."""
    hands_settled: int = 0
    snapshot: Snapshot | None = None
    may_change_seating: bool = False
    traceparent: str = ""


class OwnedTable(OwnedLog):
    """`table` runs ahead of the log. What leaves the process comes from the committed fields."""

    def __init__(
        self, table: Table, stored: StoredTable, epoch: int, era: Era, now_ms: int
    ) -> None:
        head = Head(table.state.seq, stored.hash, now_ms)
        super().__init__(stored.mark, head, table_subject(table.state.table_id), epoch, era)
        self.table = table
        self.clocks = PlayerClocks(table, now_ms)
        self.timer: asyncio.TimerHandle | None = None
        self.timer_ms = 0
        self.hold_waiters: dict[str, list[HoldWaiter]] = {}
        """Commands that wait for the wallet, by hold."""
        self._hash = stored.hash
        self._snapshot_seq = stored.snapshot_seq
        self._cards = sealed_cards_of(table.state)
        self._picture = picture_of(table.state).SerializeToString()

        self.unchecked_after_ms: int | None = None
        """If set, the stream may hold events from after this time that the log has lost."""
        self.committed_batch = self._picture + self._cards
        self.seating_digest = b""
        """As last announced."""
        self.reported_seq = 0
        """Of the last report that is committed, or 0 while that is not known."""
        self.committed_ledger_number = table.state.ledger_number
        self.paid_ledger_number: int | None = None
        """The wallet's cursor, once it has told us."""
        self.unpaid: deque[Event] = deque(maxlen=_MAX_UNPAID)
        self.unpaid_traceparent = ""

    def step_of(self, events: Sequence[Event], now_ms: int) -> TableStep:
        """Chain the events that `table` has just applied, and draw the table as they leave it."""
        step = TableStep(self)
        if not events:
            return step
        self.clocks.note_step(now_ms)
        state = self.table.state
        kinds = [event.WhichOneof("kind") or "" for event in events]
        step.may_change_seating = not KEEP_THE_SEATING.issuperset(kinds)
        picture, stored = picture_after(state, self._picture, kinds), TableBatch()
        update, add_stored, digest = picture.update, stored.events.add, self._hash
        update.first_seq = first_seq = state.seq - len(events) + 1
        update.time_ms = now_ms
        packed, payloads = pack(events)
        for event, kind, payload in zip(events, kinds, payloads, strict=True):
            add_stored(payload=payload, hash=(digest := link(digest, payload)))
            tell_one(update, event, kind)
            if kind == "hand_started":
                self._cards = sealed_cards_of(state)
            elif kind == "buy_in_requested":
                step.holds += (event.buy_in_requested,)
            elif kind in LEDGER_KINDS:
                step.hands_settled += kind == "hand_settled"
                if ledger_number_of(event):
                    step.ledger_events += (event,)
            elif kind == "reported":
                step.reports += (event,)
        self._hash, types = digest, " ".join(filter(SEARCHED_KINDS.__contains__, kinds))
        step.records.append(
            Record(self.id, state.seq, len(events), state.hands, types, now_ms, packed, digest)
        )
        self._picture = picture.SerializeToString()
        data = self._picture + stored.SerializeToString() + self._cards  # Protobuf merges them.
        step.batch = Message(first_seq, state.seq, data)
        if state.seq - self._snapshot_seq >= EVENTS_PER_SNAPSHOT or state.closed:
            step.snapshot = Snapshot(state.seq, self._hash, encode_state(state))
            self._snapshot_seq = state.seq
        return step

    def committed_picture(self) -> TableBatch:
        picture = TableBatch.FromString(self.committed_batch)
        picture.ClearField("events")
        picture.update.ClearField("happenings")
        return picture

    def stop(self) -> None:
        if self.timer is not None:
            self.timer.cancel()
        for hold_waiters in self.hold_waiters.values():
            for waiter in hold_waiters:
                waiter.respond(None, None)
        self.hold_waiters.clear()

    @property
    def made_seq(self) -> int:
        return self.table.state.seq

    @property
    def closed(self) -> bool:
        return bool(self.table.state.closed)

    @property
    def finished(self) -> bool:
        """Closed, with no hold open, and the wallet and NATS have all of it."""
        state = self.table.state
        return (
            state.closed
            and not (state.holds or state.payouts or self.steps_in_flight)
            and self.published_seq == state.seq
            and self.paid_ledger_number == state.ledger_number
        )
