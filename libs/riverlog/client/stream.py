"""The client's one `Play` stream, kept alive across connections.

What must survive a lost connection is state, not a queue: the watches with their sequence numbers,
and the commands with no answer yet. Each new connection starts by sending all of it again.
A command that names a hand waits for its watch, as after a recovery the id may be another hand's.
"""

import asyncio
import contextlib
from collections.abc import Callable, Coroutine, Iterator, Sequence
from functools import partial
from typing import Any, TypeAlias

import grpc

from riverlog.client.backoff import Backoff, may_pass
from riverlog.client.inbox import Inbox
from riverlog.client.login import STALE_TOKEN, TRY_S, Login, bearer
from riverlog.client.request_queue import RequestQueue
from riverlog.client.watch import Watch
from riverlog.client.world import World
from riverlog.errors import Refusal, unavailable
from riverlog.v1 import errors_pb2 as reasons
from riverlog.v1.table_pb2 import (
    Command,
    Heartbeat,
    PlayerUpdate,
    PlayRequest,
    PlayResponse,
    Result,
    WatchEnded,
)
from riverlog.v1.table_pb2_grpc import TableServiceStub
from riverlog.v1.view_pb2 import Update

MAX_UNANSWERED = 256
MAX_UNREAD_FEED = 256
MAX_REQUEST_BYTES = 4_096
"""Far above any valid request. A larger one could break the stream each time it is sent again."""
LISTEN_S = 2.0
"""After two such spans with no frame a stream is asked for a heartbeat, and after four it ends."""
_STEADY_S = 1.0
_RENEWAL_WAIT_S = 0.5

Call: TypeAlias = "grpc.aio.StreamStreamCall[PlayRequest, PlayResponse]"
Listener = Callable[[PlayerUpdate | WatchEnded], None]


class PlayStream:
    def __init__(self, world: World, login: Login, requests: RequestQueue) -> None:
        self.world = world
        self.watches: dict[str, Watch] = {}
        self._stub = TableServiceStub(world.channel)
        self._login = login
        self._feed = Inbox(MAX_UNREAD_FEED, _latest_affairs)
        # By the future, as a choice in advance can be sent again before its first answer.
        self._unanswered: dict[asyncio.Future[Result], PlayRequest] = {}
        self._requests = requests
        self._frames = 0
        self._runner: asyncio.Task[None] | None = None
        self._background: dict[asyncio.Task[None], None] = {}
        self._listeners: list[Listener] = []

    def feed(self) -> Inbox[PlayerUpdate]:
        self.start()
        return self._feed

    @contextlib.contextmanager
    def listening(self, listener: Listener) -> Iterator[None]:
        """Pass on the feed, and each watch that a move ends. The feed's reader misses nothing."""
        self._listeners.append(listener)
        try:
            yield
        finally:
            self._listeners.remove(listener)

    def new_watch(
        self,
        table_id: str,
        invitation_code: str,
        follow: Callable[[Update], None],
        resumed: Callable[[], None],
    ) -> Watch:
        """Nothing is sent or called until `start_watch`."""
        new_backoff = partial(Backoff, self._login.patience_s, self.world)
        return Watch(table_id, invitation_code, new_backoff, self._post_watch, follow, resumed)

    def start_watch(self, watch: Watch) -> None:
        _check_size(PlayRequest(watch=watch.request()))
        self.start()
        self.watches[watch.table_id] = watch
        watch.ask()

    async def send(self, command: Command, is_wanted: Callable[[], bool] = lambda: True) -> int:
        """Send the command until it is answered, and return the sequence number of its effect.

        Once it is no longer wanted it is not sent again, and the number is 0.
        """
        request, backoff = PlayRequest(command=command), Backoff(self._login.patience_s, self.world)
        _check_size(request)
        watch = self.watches.get(command.table_id) if _names_a_hand(command) else None
        recovery_id = watch.recovery_id if watch else ""
        while True:
            if watch is not None:
                await _confirm_hand(watch, recovery_id, backoff.left_s)
            if not is_wanted():
                return 0
            result = await self._try(request, min(TRY_S, backoff.left_s))
            if not result.HasField("error"):
                return result.seq
            refusal = Refusal.from_error(result.error)
            if not refusal.error.retryable and refusal.reason != reasons.REASON_TOKEN_EXPIRED:
                raise refusal
            await asyncio.sleep(backoff.delay_after(refusal))

    def run_in_background(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """Run work that nobody waits for, until it is done or the stream is stopped."""
        task = asyncio.create_task(work)
        self._background[task] = None
        task.add_done_callback(self._background.pop)
        return task

    async def stop(self, why: str) -> None:
        tasks = [*self._background, *([self._runner] if self._runner else [])]
        for task in tasks:
            task.cancel()
        self._give_up(Refusal(reasons.REASON_TOKEN_MISSING, why), quietly=True)
        if tasks:
            await asyncio.wait(tasks)

    def start(self) -> None:
        """Connect, unless the stream runs already."""
        self._login.token()
        if self._runner is None:
            self._runner = asyncio.create_task(self._run())

    async def _try(self, request: PlayRequest, timeout_s: float) -> Result:
        self.start()
        if len(self._unanswered) >= MAX_UNANSWERED:
            message = f"This client already waits for the answers to {MAX_UNANSWERED} commands."
            raise Refusal(reasons.REASON_RATE_LIMITED, message)
        command_id = request.command.id
        answer: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        self._unanswered[answer] = request
        self._requests.put("command", command_id, request)
        try:
            async with asyncio.timeout(timeout_s):
                return await answer
        except TimeoutError:
            message = "The command got no answer; it may or may not have been applied."
            return Result(error=Refusal(reasons.REASON_UNAVAILABLE, message).error)
        finally:
            del self._unanswered[answer]
            if request not in self._unanswered.values():
                self._requests.drop("command", command_id)

    def _post_watch(self, watch: Watch) -> None:
        if watch.ended is None:
            self._requests.put("watch", watch.table_id, PlayRequest(watch=watch.request()))
        else:
            del self.watches[watch.table_id]
            self._requests.put("watch", watch.table_id, PlayRequest(unwatch=watch.table_id))

    async def _run(self) -> None:
        try:
            await self._stay_connected()
        except Refusal as refusal:
            self._give_up(refusal)
        except Exception as fault:  # Nobody awaits this task, so its callers would wait for ever.
            self._give_up(Refusal(reasons.REASON_INTERNAL, f"The client failed: {fault!r}."))
            raise

    async def _stay_connected(self) -> None:
        backoff, now_s = None, self.world.clock.monotonic_s
        while True:
            token, frames, started_s = self._login.token(), self._frames, now_s()
            refusal = await self._converse(token)
            steady = self._frames > frames and now_s() - started_s > _STEADY_S
            if steady or backoff is None:
                backoff = Backoff(self._login.patience_s, self.world)
            if refusal.reason in STALE_TOKEN:
                # Once the gateway finds that the lobby is down, it takes the old token after all.
                await self._login.renew(token, _RENEWAL_WAIT_S)
            elif not may_pass(refusal):
                raise refusal
            await asyncio.sleep(backoff.delay_after(refusal))

    async def _converse(self, token: str) -> Refusal:
        """Serve one connection, and return why it ended."""
        self._requests.clear()
        for watch in self.watches.values():
            watch.ask()
        for answer, request in self._unanswered.items():
            if not _names_a_hand(request.command):
                self._requests.put("command", request.command.id, request)
            elif not answer.done():
                answer.set_result(Result(error=unavailable(self._login.gateway).error))
        call: Call = self._stub.Play(metadata=bearer(token))
        reader = asyncio.create_task(self._read(call))
        listener = asyncio.create_task(self._notice_silence())
        tasks = (reader, listener, asyncio.create_task(self._write(call)))
        try:
            await asyncio.wait((reader, listener), return_when=asyncio.FIRST_COMPLETED)
            answered = reader.done() and not reader.cancelled()
            return reader.result() if answered else unavailable(self._login.gateway)
        finally:
            call.cancel()
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)

    async def _write(self, call: Call) -> None:
        # The reader learns why a call has ended.
        with contextlib.suppress(grpc.aio.AioRpcError, asyncio.InvalidStateError):
            while True:
                await call.write(await self._requests.take())

    async def _read(self, call: Call) -> Refusal:
        try:
            while isinstance(frame := await call.read(), PlayResponse):
                self._take(frame)
        except grpc.aio.AioRpcError as failure:
            return self._login.refusal_of(failure)
        return unavailable(self._login.gateway)

    async def _notice_silence(self) -> None:
        """Return once a heartbeat has gone unanswered. Counting frames spares each a timer."""
        quiet_spans = 0
        while quiet_spans < 4:
            frames = self._frames
            await asyncio.sleep(LISTEN_S)
            quiet_spans = quiet_spans + 1 if self._frames == frames else 0
            if quiet_spans == 2:
                self._requests.put("heartbeat", "", PlayRequest(heartbeat=Heartbeat()))

    def _take(self, frame: PlayResponse) -> None:
        self._frames += 1
        for update in frame.updates:
            if watch := self.watches.get(update.table_id):
                watch.take(update)
        # Nearly every frame holds updates alone, and this is cheaper than a look at each field.
        if frame.updates and len(frame.ListFields()) == 1:
            return
        for result in frame.results:
            for answer, request in self._unanswered.items():
                if request.command.id == result.command_id and not answer.done():
                    answer.set_result(result)
        for line in frame.chat:
            if watch := self.watches.get(line.table_id):
                watch.chat.put(line)
        for affairs in frame.player_updates:
            self._feed.put(affairs)
            for listener in self._listeners:
                listener(affairs)
        for ended in frame.watches_ended:
            if ended.error.reason == reasons.REASON_MOVED:
                self._take_move(ended)
            elif watch := self.watches.get(ended.table_id):
                watch.cut_off(Refusal.from_error(ended.error))
        if time_ms := frame.heartbeat.time_ms:
            self._login.server_ahead_s = (time_ms - self.world.clock.now_ms()) / 1000

    def _take_move(self, ended: WatchEnded) -> None:
        if watch := self.watches.get(ended.table_id):
            watch.end(Refusal.from_error(ended.error), quietly=True)
        # The first picture of the gateway's own watch may have come already, and been dropped. So
        # that watch is ended, and whoever follows the entry asks for another.
        if (table_id := ended.moved_to_table_id) not in self.watches:
            self._requests.put("watch", table_id, PlayRequest(unwatch=table_id))
        for listener in self._listeners:
            listener(ended)

    def _give_up(self, refusal: Refusal, *, quietly: bool = False) -> None:
        """Tell all who depend on the stream. The next watch or command starts a new one."""
        self._runner = None
        for watch in list(self.watches.values()):
            watch.end(refusal, quietly=quietly)
        for answer in self._unanswered:
            if not answer.done():
                answer.set_exception(Refusal.from_error(refusal.error))
        self._feed.end(None if quietly else refusal)
        self._feed = Inbox(MAX_UNREAD_FEED, _latest_affairs)
        self._requests.clear()


def _names_a_hand(command: Command) -> bool:
    return command.WhichOneof("kind") in ("choose_in_advance", "show_cards")


async def _confirm_hand(watch: Watch, recovery_id: str, timeout_s: float) -> None:
    try:
        async with asyncio.timeout(timeout_s):
            await watch.until(lambda: watch.live)
    except TimeoutError:
        raise unavailable("The table") from None
    if watch.recovery_id != recovery_id:
        message = "The table has recovered from a fault, and that hand is over."
        raise Refusal(reasons.REASON_STALE_TURN, message, field="hand_id")


def _check_size(request: PlayRequest) -> None:
    if request.ByteSize() > MAX_REQUEST_BYTES:
        message = f"A request can be at most {MAX_REQUEST_BYTES:,} bytes."
        raise Refusal(reasons.REASON_MESSAGE_TOO_LARGE, message, limit=MAX_REQUEST_BYTES)


def _latest_affairs(unread: Sequence[PlayerUpdate]) -> PlayerUpdate:
    latest = PlayerUpdate()
    for affairs in unread:
        if affairs.HasField("balance"):
            latest.balance.CopyFrom(affairs.balance)
        if affairs.HasField("places"):
            latest.places.CopyFrom(affairs.places)
        if affairs.HasField("maintenance"):
            latest.maintenance.CopyFrom(affairs.maintenance)
        if affairs.HasField("reminder"):
            latest.reminder.CopyFrom(affairs.reminder)
        if affairs.HasField("entry"):
            latest.entry.CopyFrom(affairs.entry)
    return latest
