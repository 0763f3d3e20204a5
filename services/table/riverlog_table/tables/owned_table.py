"""A table in its owner's memory, and a step of it on the way to the log."""

import asyncio
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from riverlog.cardroom.table import Table
from riverlog.cardroom.views import picture_of, sealed_cards_of, tell
from riverlog.ids import partition_of
from riverlog.internal.v1.dealer_pb2 import Head, Order
from riverlog.log import Row, chain
from riverlog.v1.events_pb2 import Event
from riverlog.v1.stream_pb2 import TableBatch
from riverlog.v1.table_pb2 import Result
from riverlog_table.clocks.player_clocks import PlayerClocks
from riverlog_table.eras import Era
from riverlog_table.log.reader import StoredTable
from riverlog_table.log.snapshots import EVENTS_PER_SNAPSHOT, Snapshot, encode_state

Respond = Callable[[Result | None, bytes | None], None]
"""Takes a command's result, or None for "ask the owner", and the batch that it caused."""

# What falls out of these queues is read from the log again.
_MAX_UNPUBLISHED = 64
_MAX_UNPAID = 64


class Message(NamedTuple):
    first_seq: int
    last_seq: int
    data: bytes


class Asker(NamedTuple):
    command_id: str
    respond: Respond
    logged_id: str


def logged_id(order: Order) -> str:
    """The id that the player knows a command by; the lobby gives its own commands other ids."""
    return order.request_id or order.command.id


@dataclass(slots=True)
class Step:
    """What one input caused. With no rows, it only keeps its answers behind earlier steps."""

    owned: "OwnedTable"
    rows: Sequence[Row] = ()
    batch: bytes | None = None
    snapshot: Snapshot | None = None
    answers: list[tuple[Respond, Result]] = field(default_factory=list)


class OwnedTable:
    """`table` runs ahead of the log. What leaves the process comes from the committed fields."""

    def __init__(
        self, table: Table, stored: StoredTable, epoch: int, era: Era, now_ms: int
    ) -> None:
        self.id = table.state.table_id
        self.partition = partition_of(self.id)
        self.epoch = epoch
        self.era = era
        self.table = table
        self.clocks = PlayerClocks(table, now_ms)
        self.gone = False
        """Set when the table is discarded; every task that works for it then stops."""
        self.steps_in_flight = 0
        self.timer: asyncio.TimerHandle | None = None
        self.timer_ms = 0
        self.askers: dict[str, list[Asker]] = {}
        """Commands that wait for the wallet, by hold."""
        self._hash = stored.hash
        self._snapshot_seq = stored.snapshot_seq
        self._cards = sealed_cards_of(table.state)

        self.head = Head(seq=table.state.seq, hash=stored.hash, time_ms=now_ms)
        """The last event in the log, which the next append must follow."""
        self.doubted_seq = 0
        """The end of a log in doubt, which nobody may be told was whole."""
        self.unchecked_after_ms: int | None = None
        """If set, the stream may hold events from after this time that the log has lost."""
        self.committed_seq = table.state.seq
        self.committed_batch = picture_of(table.state).SerializeToString() + self._cards
        self.committed_ledger_number = table.state.ledger_number
        self.unsaved_snapshot: Snapshot | None = None

        self.published_seq = min(stored.published_seq, table.state.seq)  # Rows may have been lost.
        self.unpublished: deque[Message] = deque(maxlen=_MAX_UNPUBLISHED)
        self.paid_seq = stored.paid_seq
        self.paid_ledger_number: int | None = None
        """The wallet's cursor, once it has told us."""
        self.unpaid: deque[Event] = deque(maxlen=_MAX_UNPAID)

    def step_of(self, events: Sequence[Event], now_ms: int) -> Step:
        """Chain the events that `table` has just applied, and draw the table as they leave it."""
        if not events:
            return Step(self)
        self.clocks.note_step(now_ms)
        state = self.table.state
        batch = picture_of(state)
        batch.update.first_seq = events[0].seq
        batch.update.time_ms = now_ms
        tell(batch.update, events)
        rows = []
        for event in events:
            rows.append(row := chain(self._hash, event))
            self._hash = row.hash
            batch.events.add(payload=row.payload, hash=row.hash)
            if event.HasField("hand_started"):
                self._cards = sealed_cards_of(state)
        step = Step(self, rows, batch.SerializeToString() + self._cards)
        if state.seq - self._snapshot_seq >= EVENTS_PER_SNAPSHOT or state.closed:
            step.snapshot = Snapshot(state.seq, self._hash, encode_state(state))
            self._snapshot_seq = state.seq
        return step

    def committed_picture(self) -> TableBatch:
        picture = TableBatch.FromString(self.committed_batch)
        picture.ClearField("events")
        picture.update.ClearField("happenings")
        return picture

    def former_head(self) -> Head | None:
        """What this replica can vouch for once it has let the table go."""
        if self.head.seq <= self.doubted_seq:
            return None
        head = self.head
        return Head(
            seq=head.seq, hash=head.hash, time_ms=head.time_ms, made_seq=self.table.state.seq
        )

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
