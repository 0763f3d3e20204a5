"""What the stand-in stores share in place of Postgres: rows, commits, and ways to fail.

A stand-in store keeps its rows in `MemoryDatabase.table(name)`, and reaches them through its
process's `Session`. Transactions run one at a time and never wait, so they are serialisable and
need no locks. Every write is logged, so that the database can go back in time.
"""

import asyncio
import uuid
from bisect import bisect_right
from collections.abc import MutableMapping
from contextlib import asynccontextmanager, contextmanager

from riverlog.errors import unavailable
from riverlog_runtime.postgres.connection import PATIENCE_S
from tests.simulator.world.loop import current_process, outside

_ABSENT = object()


class Rows(MutableMapping):
    """A table or an index, by key. Values are replaced whole, and never changed in place."""

    def __init__(self, database):
        self._database = database
        self._rows = {}
        self.get, self.items, self.values = self._rows.get, self._rows.items, self._rows.values

    def __getitem__(self, key):
        return self._rows[key]

    def __setitem__(self, key, value):
        self._database.note_write(self._rows, key)
        self._rows[key] = value

    def __delitem__(self, key):
        self._database.note_write(self._rows, key)
        del self._rows[key]

    def __contains__(self, key):
        return key in self._rows

    def __iter__(self):
        return iter(self._rows)

    def __len__(self):
        return len(self._rows)


class MemoryDatabase:
    def __init__(self, clock, dice):
        self.clock = clock
        self.dice = dice
        self.instance = 1
        """As `DATABASE_INSTANCE`: it changes with every restart, failover and restore."""
        self.started_ms = self.now_ms()
        self.origin = "first"
        """It changes when a dump is loaded."""
        self.timeline = 1
        """It changes when a standby is promoted."""
        self.synchronous = False
        self.down = False
        """It refuses connections."""
        self.stalled = False
        """It takes statements, and runs them only later, when their senders may have given up."""
        self.lost_answers = 0.0
        """The share of commits whose answer is lost."""
        self._tables = {}
        self._undo = []
        self._commit_times, self._commit_ends = [], []
        self._in_transaction = False

    def table(self, name):
        if name not in self._tables:
            self._tables[name] = Rows(self)
        return self._tables[name]

    def now_ms(self):
        return self.clock.now_ms()

    def new_uuid(self):
        return str(uuid.UUID(bytes=self.dice.randbytes(16), version=4))

    @contextmanager
    def transaction(self):
        if self._in_transaction:
            raise RuntimeError("A transaction has waited for something, or begun another.")
        start, self._in_transaction = len(self._undo), True
        try:
            yield
        except BaseException:
            self._undo_to(start)
            raise
        finally:
            self._in_transaction = False
        if len(self._undo) > start:
            self._commit_times.append(self.clock.monotonic_s())
            self._commit_ends.append(len(self._undo))

    def note_write(self, rows, key):
        if not self._in_transaction:
            raise RuntimeError("A write needs a transaction.")
        self._undo.append((rows, key, rows.get(key, _ABSENT)))

    def restart(self):
        self.instance += 1
        self.started_ms = self.now_ms()

    def fail_over(self, lag_s=0.0):
        self.timeline += 1
        self.roll_disk_back(lag_s)

    def restore_dump(self, age_s):
        self.origin = self.new_uuid()
        self.roll_disk_back(age_s)

    def roll_disk_back(self, age_s):
        kept = bisect_right(self._commit_times, self.clock.monotonic_s() - age_s)
        del self._commit_times[kept:], self._commit_ends[kept:]
        self._undo_to(self._commit_ends[-1] if kept else 0)
        self.restart()

    def _undo_to(self, length):
        while len(self._undo) > length:
            rows, key, before = self._undo.pop()
            if before is _ABSENT:
                rows.pop(key, None)
            else:
                rows[key] = before


class Session:
    """One process's way to the database. Any failure is the refusal UNAVAILABLE."""

    def __init__(self, database):
        self.database = database
        self.cut_off = False
        self.ended = False
        """Its connections are closed, as a killed process's are."""

    async def run(self, statement):
        """Call `statement()` in a transaction of its own, as one SQL statement runs.

        Once it is sent it may commit, whether or not its sender still waits or lives.
        """
        if (process := current_process()) and process.dead:
            raise asyncio.CancelledError
        answer = asyncio.get_running_loop().create_future()
        outside(self._delay_s(), self._arrive, statement, answer, self.database.instance)
        patience = outside(PATIENCE_S, _settle, answer, None, unavailable("The database"))
        try:
            return await answer
        finally:
            patience.cancel()

    @asynccontextmanager
    async def transaction(self):
        """For several statements with Python between them. The body must not wait for anything."""
        instance = await self.run(lambda: self.database.instance)
        if self.database.down or self.database.instance != instance:
            raise unavailable("The database")
        with self.database.transaction():
            yield
        await asyncio.sleep(self._delay_s())
        if self._loses_answer():
            raise unavailable("The database")

    def _arrive(self, statement, answer, instance):
        database = self.database
        if database.down or database.instance != instance:
            _settle(answer, None, unavailable("The database"))
        elif database.stalled or self.cut_off:
            outside(0.05 + self._delay_s(), self._arrive, statement, answer, instance)
        else:
            result = failure = None
            try:
                with database.transaction():
                    result = statement()
            except Exception as fault:
                failure = fault
            if failure is None and self._loses_answer():
                failure = unavailable("The database")
            outside(self._delay_s(), _settle, answer, result, failure)

    def _loses_answer(self):
        share = self.database.lost_answers
        return share and self.database.dice.random() < share

    def _delay_s(self):
        return 0.0002 + 0.002 * self.database.dice.random()


def _settle(answer, result, failure):
    if answer.done():
        return
    if failure is None:
        answer.set_result(result)
    else:
        answer.set_exception(failure)
