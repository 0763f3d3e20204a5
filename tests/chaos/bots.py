"""Bots on the public API, and the record of what they were told.

The record is taken from the frames as they arrive, before the SDK drops a repeat or mends a gap.
"""

import asyncio
import sys
import time
import zlib
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from riverlog.client import Client, Refusal
from riverlog.client.bots.simulation import Simulation

DEALING_WAIT_S = 120


class Answer(NamedTuple):
    table_id: str
    player_id: str
    command_id: str
    kind: str | None
    seq: int
    """0 if the command was refused."""
    reason: int = 0


@dataclass
class Sight:
    """What one watcher saw of one table: the events after `after_seq`, up to `last_seq`."""

    table_id: str
    after_seq: int
    last_seq: int
    checksum: int = 0
    breaks: list[str] = field(default_factory=list)
    began_again: bool = False
    """Whether the watcher had to give up an earlier sight for this one."""

    @classmethod
    def follow(cls, sights, update):
        """Add an update to a watcher's sights, by table. Returns the sight if it is a new one."""
        earlier = sights.get(update.table_id)
        if earlier and not update.snapshot:
            earlier.take(update)
            return None
        sight = cls(update.table_id, update.last_seq, update.last_seq, began_again=bool(earlier))
        sights[update.table_id] = sight
        return sight

    def take(self, update):
        if update.first_seq != self.last_seq + 1:
            self.breaks.append(f"from {self.last_seq} to {update.first_seq}")
        self.last_seq = update.last_seq
        for happening in update.happenings:
            self.checksum = zlib.crc32(happening.SerializeToString(), self.checksum)


class Crowd:
    """`tables` says how many tables there are of each size. Leaving the block cashes out."""

    def __init__(self, address, seed, tables):
        self.answers, self.sights, self.errors = [], [], []
        self.invitations = {}
        self._address = address
        self._tables = tables
        self._simulations = {
            seats: Simulation(self._connect, seed * 10 + seats, self.errors.append)
            for seats in tables
        }
        self._hands = defaultdict(int)
        self._actions = defaultdict(int)
        self._last_action = {}
        self._pauses_s = {}

    async def __aenter__(self):
        for simulation in self._simulations.values():
            await simulation.prepare()
        self._playing = asyncio.gather(
            *(s.run(self._tables[n], n, sys.maxsize) for n, s in self._simulations.items())
        )
        await self.until(lambda: len(self._last_action) == sum(self._tables.values()))
        return self

    async def __aexit__(self, failure, *_):
        for simulation in self._simulations.values():
            simulation.stop.set()
        if failure:
            self._playing.cancel()
            await asyncio.gather(self._playing, return_exceptions=True)
        else:
            await self._playing

    @property
    def table_ids(self):
        return [table_id for s in self._simulations.values() for table_id in s.table_ids]

    @property
    def hands(self):
        return sum(simulation.totals.hands for simulation in self._simulations.values())

    async def until(self, condition):
        deadline = time.monotonic() + DEALING_WAIT_S
        while not condition():
            assert not self.errors, self.errors
            assert time.monotonic() < deadline, f"Play is stuck, at the hands {dict(self._hands)}."
            await asyncio.sleep(0.02)

    async def dealing(self):
        """Wait until every table has dealt a hand that cannot have been on its way already."""
        wanted = {table_id: self._hands[table_id] + 2 for table_id in self.table_ids}
        await self.until(lambda: all(self._hands[key] >= hand for key, hand in wanted.items()))

    async def acting(self):
        """Likewise, until every table has had an action."""
        wanted = {table_id: self._actions[table_id] + 2 for table_id in self.table_ids}
        await self.until(lambda: all(self._actions[key] >= n for key, n in wanted.items()))

    def take_pause_s(self):
        """The longest time between two actions at any table, since this was last asked."""
        pauses_s, self._pauses_s = self._pauses_s, {}
        return max(pauses_s.values(), default=0.0)

    def _connect(self, patience_s):
        client = Client(self._address, patience_s=patience_s)
        stream, sights = client._stream, {}
        send, take = stream.send, stream._take

        async def send_and_record(command, *more):
            sent = command.table_id, client.player_id, command.id, command.WhichOneof("kind")
            try:
                seq = await send(command, *more)
            except Refusal as refusal:
                self.answers.append(Answer(*sent, 0, refusal.reason))
                raise
            self.answers.append(Answer(*sent, seq))
            return seq

        def record_and_take(frame):
            for update in frame.updates:
                if sight := Sight.follow(sights, update):
                    self.sights.append(sight)
                    if code := stream.watches[update.table_id].invitation_code:
                        self.invitations[update.table_id] = code
                else:
                    self._note_progress(update)
            take(frame)

        stream.send, stream._take = send_and_record, record_and_take
        return client

    def _note_progress(self, update):
        table_id, now, table = update.table_id, time.monotonic(), update.table
        place = table.recovery.time_ms, update.last_seq
        last_place, then = self._last_action.get(table_id, ((0, 0), now))
        if place > last_place and any(each.HasField("acted") for each in update.happenings):
            self._last_action[table_id] = place, now
            self._actions[table_id] += 1
            self._pauses_s[table_id] = max(self._pauses_s.get(table_id, 0.0), now - then)
            self._hands[table_id] = table.hand.number
