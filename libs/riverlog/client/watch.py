"""One table as the client follows it: the latest picture, and those who wait on it.

Updates are taken in strict order. A repeat is dropped, and a gap is asked for again. Sequence
numbers compare only under one recovery of the table, as its log may have gone back at each.
"""

import asyncio
import logging
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from riverlog.client.backoff import Backoff
from riverlog.client.inbox import Inbox
from riverlog.errors import Refusal
from riverlog.v1 import errors_pb2 as reasons
from riverlog.v1.table_pb2 import ChatLine, WatchRequest
from riverlog.v1.view_pb2 import Update

MAX_UNREAD_UPDATES = 512
MAX_UNREAD_CHAT = 100

log = logging.getLogger("riverlog.client")

T = TypeVar("T")


class Watch:
    def __init__(
        self,
        table_id: str,
        invitation_code: str,
        new_backoff: Callable[[], Backoff],
        ask: Callable[["Watch"], None],
        follow: Callable[[Update], None],
        resumed: Callable[[], None],
    ) -> None:
        """`ask` tells the server of the watch or of its end, and `resumed` comes after each start.

        `follow` gets each new update, before anybody who waits for it.
        """
        self.table_id = table_id
        self.invitation_code = invitation_code
        self.latest = Update()
        self.updates = Inbox(MAX_UNREAD_UPDATES, _snapshot_of)
        self.chat = Inbox[ChatLine](MAX_UNREAD_CHAT)
        self.ended: Refusal | None = None
        self.live = False
        """Whether the server has answered since the watch last broke off."""
        self._new_backoff = new_backoff
        self._follow = follow
        self._resumed = resumed
        self._ask = ask
        self._needs_snapshot = True
        self._mending = False
        self._backoff: Backoff | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._waiters: dict[asyncio.Future[Any], Callable[[], object]] = {}

    @property
    def recovery_id(self) -> str:
        return self.latest.table.recovery.id

    def request(self) -> WatchRequest:
        request = WatchRequest(table_id=self.table_id, invitation_code=self.invitation_code)
        if not self._needs_snapshot:
            request.after_seq, request.recovery_id = self.latest.last_seq, self.recovery_id
        return request

    def ask(self) -> None:
        """Start the watch, or take it up where it broke off."""
        self.live = False
        self._stop_timer()
        self._ask(self)
        self._resumed()

    def take(self, update: Update) -> None:
        if not update.snapshot and not self._comes_next(update):
            return
        self.live = True
        self._needs_snapshot = self._mending = False
        self._backoff = None
        # A watch that resumes with nothing new is answered with an update that covers no event.
        if update.snapshot or update.first_seq <= update.last_seq:
            self.latest = update
            self.updates.put(update)
            self._follow(update)
        for future, check in self._waiters.items():
            _settle(future, check)
        if update.table.closed:
            self.end(Refusal(reasons.REASON_TABLE_CLOSED, "The table has closed."), quietly=True)

    def cut_off(self, refusal: Refusal) -> None:
        """The server has ended the watch: ask again if that can help."""
        self.live = False
        if refusal.reason == reasons.REASON_CANNOT_RESUME:
            self._needs_snapshot = True
        elif not refusal.error.retryable:
            self.end(refusal)
            return
        if self._backoff is None:
            self._backoff = self._new_backoff()
        self._stop_timer()
        try:
            delay_s = self._backoff.delay_after(refusal)
        except Refusal:
            self.end(refusal)
        else:
            self._timer = asyncio.get_running_loop().call_later(delay_s, self.ask)

    def end(self, refusal: Refusal, *, quietly: bool = False) -> None:
        """Waiters get the refusal. So do readers, unless the end is an ordinary one."""
        if self.ended is not None:
            return
        self.ended = refusal
        self._stop_timer()
        self.updates.end(None if quietly else refusal)
        self.chat.end(None if quietly else refusal)
        for future in self._waiters:
            if not future.done():
                future.set_exception(Refusal.from_error(refusal.error))
        self._ask(self)

    async def until(self, check: Callable[[], T | None]) -> T:
        """The check runs as each update is taken, so it misses no passing state."""
        if found := check():
            return found
        if self.ended is not None:
            raise Refusal.from_error(self.ended.error)
        future: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._waiters[future] = check
        try:
            return await future
        finally:
            del self._waiters[future]

    def _comes_next(self, update: Update) -> bool:
        seq = self.latest.last_seq
        if self._needs_snapshot:
            return False
        if update.table.recovery.id != self.recovery_id:
            self.cut_off(Refusal(reasons.REASON_CANNOT_RESUME, "The table has recovered."))
            return False
        if update.first_seq == seq + 1:
            return True
        if update.last_seq > seq and not self._mending:
            self._mending = True
            log.warning("Table %s went from event %d to %d.", self.table_id, seq, update.first_seq)
            self.cut_off(Refusal(reasons.REASON_RESUME, "The table's updates have a gap."))
        return False

    def _stop_timer(self) -> None:
        if self._timer is not None:
            self._timer.cancel()
            self._timer = None


def _settle(future: asyncio.Future[Any], check: Callable[[], object]) -> None:
    if future.done():
        return
    try:
        if found := check():
            future.set_result(found)
    except Exception as fault:  # The check is the caller's, and so is its fault.
        future.set_exception(fault)


def _snapshot_of(unread: Sequence[Update]) -> Update:
    snapshot = Update()
    snapshot.CopyFrom(unread[-1])
    snapshot.snapshot, snapshot.first_seq = True, 1
    snapshot.ClearField("happenings")
    return snapshot
