"""One `Play` stream. Once it has a token, a bad message is answered and the stream goes on."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from riverlog.clock import Clock
from riverlog.errors import Refusal, invalid
from riverlog.ids import check_table_id
from riverlog.v1 import errors_pb2
from riverlog.v1 import table_pb2 as pb
from riverlog_gateway.auth.access import check_caller
from riverlog_gateway.auth.rates import Rates
from riverlog_gateway.auth.refusal_log import RefusalLog
from riverlog_gateway.auth.sessions import Sessions, token_missing
from riverlog_gateway.auth.streams import Streams
from riverlog_gateway.background import BackgroundTasks
from riverlog_gateway.play.commands import Commands, echo, refused
from riverlog_gateway.play.moves import MoveFollower
from riverlog_gateway.play.player_feed import PlayerFeeds
from riverlog_gateway.settings import GatewaySettings
from riverlog_gateway.watch.send_queue import SendQueue
from riverlog_gateway.watch.starter import WatchStarter
from riverlog_gateway.watch.watch import Watch, table_closed
from riverlog_gateway.watch.wire import as_result
from riverlog_runtime.rpc.access_rules import RULES
from riverlog_runtime.rpc.callers import Caller
from riverlog_runtime.rpc.methods import as_refusal, parse

MAX_REQUEST_BYTES = 16 * 1024
MAX_TRANSPORT_BYTES = 4 * 1024 * 1024
"""Far above that, so that an oversized message gets our reason and not the transport's."""

_UNANSWERED_WAIT_MS = 100


class PlayServices(NamedTuple):
    """What all streams share."""

    settings: GatewaySettings
    sessions: Sessions
    streams: Streams
    rates: Rates
    refusals: RefusalLog
    starter: WatchStarter
    commands: Commands
    feeds: PlayerFeeds
    clock: Clock
    tasks: BackgroundTasks

    def new_queue(self, on_filled: Callable[[], None] | None = None) -> SendQueue:
        settings = self.settings
        return SendQueue(settings.max_backlog_bytes, settings.heartbeat_s, self.clock, on_filled)


class PlayStream:
    def __init__(self, services: PlayServices, caller: Caller, queue: SendQueue) -> None:
        """Raises `Refusal` if there is no room for it. Otherwise the transport must release it."""
        self.watches: dict[str, Watch] = {}
        self._services = services
        self._permit = services.streams.admit(caller, queue.end, playing=True)
        self._queue = queue
        self._player_id = ""
        self._unanswered = 0
        self._moves: MoveFollower | None = None
        """From the first token until the end."""
        queue.gone.add_done_callback(self._close)
        if caller.player_id:
            self._greet()

    def take(self, data: bytes | Refusal) -> None:
        """Take a message's bytes, or why its transport could not make bytes of it."""
        if self._queue.ended:
            return
        try:
            if self._player_id:
                self._take(data)
            else:
                self._take_first(data)
        except Exception as failure:
            self._queue.end(as_refusal(failure, player=self._player_id))

    def take_end(self) -> None:
        """The client has no more to send. All that it began goes on."""
        if not self._player_id:
            self._queue.end(
                token_missing("The client stopped sending before it presented a token.")
            )

    def release(self) -> None:
        self._queue.end()
        self._services.streams.release(self._permit)

    def _close(self, _: object) -> None:
        player_id, refusal = self._permit.caller.player_id, self._queue.refusal
        self._services.refusals.note_end("Play", player_id, self.watches, refusal)
        for table_id in list(self.watches):
            self._stop_watch(table_id)
        self._moves = None
        if self._player_id:
            self._services.feeds.leave(self._player_id, self._queue)

    def _take_first(self, data: bytes | Refusal) -> None:
        token = _parse(data).token
        if not token:
            raise token_missing("Without a token in the metadata, the first message must be one.")
        self._present(token)

    def _take(self, data: bytes | Refusal) -> None:
        try:
            request = _parse(data)
            kind = request.WhichOneof("kind")
            if kind == "command":
                self._command(request.command)
            elif kind == "watch":
                self._watch(request.watch)
            elif kind == "unwatch":
                self._unwatch(request.unwatch)
            elif kind == "token":
                self._services.rates.requests.take(self._player_id)
                self._present(request.token)
            elif kind == "heartbeat":
                self._services.rates.requests.take(self._player_id)
                self._queue.beat()
            else:
                raise invalid("kind", "The message is empty, or of a kind that is not known here.")
        except Refusal as refusal:
            self._services.refusals.note(refusal.error, self._player_id)
            self._queue.put(pb.PlayResponse(errors=[refusal.error]).SerializeToString())

    def _present(self, token: str) -> None:
        caller = self._services.sessions.identify(token, self._permit.caller.address, playing=True)
        check_caller(RULES["riverlog.v1.TableService.Play"], caller)
        self._services.streams.renew(self._permit, caller)
        self._greet()

    def _greet(self) -> None:
        caller = self._permit.caller
        accepted = pb.Authenticated(player_id=caller.player_id, expires_ms=caller.expires_ms)
        self._queue.put(pb.PlayResponse(authenticated=accepted).SerializeToString())
        if not self._player_id and not self._queue.ended:
            self._player_id = caller.player_id
            services = self._services
            self._moves = MoveFollower(
                caller.player_id, services.starter.read, services.tasks, self._conclude_move
            )
            services.feeds.join(caller.player_id, self._queue, self._moves.hear)

    def _command(self, command: pb.Command) -> None:
        most = self._services.settings.max_unanswered_commands
        self._unanswered += 1
        if self._unanswered <= most or (command.HasField("act") and self._unanswered <= 2 * most):
            self._services.commands.submit(self._permit.caller, command, self._answer)
            return
        message = f"A stream can have at most {most:,} commands unanswered; wait for answers."
        error = Refusal(errors_pb2.REASON_RATE_LIMITED, message, limit=_UNANSWERED_WAIT_MS).error
        self._services.refusals.note(error, self._player_id, command.table_id, command.id)
        self._send_result(refused(command, error))

    def _answer(self, result: pb.Result) -> None:
        watch = self.watches.get(result.table_id)
        if watch is not None and watch.seq < result.seq:
            watch.answer_after(result.seq, partial(self._send_result, result))
        else:
            self._send_result(result)

    def _send_result(self, result: pb.Result) -> None:
        self._unanswered -= 1
        self._queue.put(as_result(result.SerializeToString()))

    def _watch(self, request: pb.WatchRequest) -> None:
        table_id, most = request.table_id, self._services.settings.max_watches_per_stream
        self._stop_watch(table_id)
        try:
            self._services.rates.requests.take(self._player_id)
            check_table_id(table_id)
            if len(self.watches) >= most:
                message = f"A stream can watch at most {most:,} tables."
                raise Refusal(errors_pb2.REASON_TOO_MANY_WATCHES, message, limit=most)
        except Refusal as refusal:
            self._watch_ended(table_id, refusal)
            return
        self._start_watch(request)

    def _start_watch(self, request: pb.WatchRequest, seated: bool = False) -> None:
        table_id = request.table_id
        watch = self.watches[table_id] = self._services.starter.start(
            self._player_id, request, self._queue, partial(self._watch_ended, table_id), seated
        )
        if self._moves:
            self._moves.begin_watch(table_id, seated)
            watch.on_seats = partial(self._moves.see, table_id)

    def _unwatch(self, table_id: str) -> None:
        check_table_id(table_id, "unwatch")
        self._stop_watch(table_id)

    def _stop_watch(self, table_id: str) -> None:
        if watch := self.watches.pop(table_id, None):
            watch.stop()
        if self._moves:
            self._moves.forget(table_id)

    def _watch_ended(self, table_id: str, refusal: Refusal) -> None:
        closed = refusal.reason == errors_pb2.REASON_TABLE_CLOSED
        if not (closed and self._moves and self._moves.outlasts_table(table_id)):
            self._end_watch(table_id, refusal)

    def _conclude_move(self, table_id: str, new_table_id: str | None) -> None:
        if new_table_id is None:
            self._end_watch(table_id, table_closed())
            return
        moved = Refusal(errors_pb2.REASON_MOVED, "You have been moved to another table.")
        self._end_watch(table_id, moved, new_table_id)
        if new_table_id not in self.watches:
            self._start_watch(pb.WatchRequest(table_id=new_table_id), seated=True)

    def _end_watch(self, table_id: str, refusal: Refusal, moved_to: str = "") -> None:
        self._stop_watch(table_id)
        self._services.refusals.note(refusal.error, self._player_id, table_id)
        ended = pb.WatchEnded(
            table_id=echo(table_id), error=refusal.error, moved_to_table_id=moved_to
        )
        self._queue.put_last(pb.PlayResponse(watches_ended=[ended]).SerializeToString())


def _parse(data: bytes | Refusal) -> pb.PlayRequest:
    if isinstance(data, Refusal):
        raise data
    return parse(pb.PlayRequest, data, MAX_REQUEST_BYTES)
