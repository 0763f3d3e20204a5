"""Checks a command, counts it against its player's rate, and passes it to its table or to chat.

Actions are counted apart, so that no other traffic can cost a player their turn. One that answers
the turn in the gateway's picture is never limited. Any other takes from a bucket of its own, and
gives back if the table accepts it as new.
"""

from collections.abc import Callable

from riverlog.clock import Clock
from riverlog.errors import Refusal, invalid
from riverlog.ids import MAX_COMMAND_ID, check_command_id, check_table_id
from riverlog.v1.account_pb2 import ROLE_PLAYER
from riverlog.v1.errors_pb2 import REASON_FORBIDDEN, Error
from riverlog.v1.table_pb2 import Command, Result
from riverlog_gateway.auth.rates import Rates
from riverlog_gateway.auth.refusal_log import RefusalLog, safe_command_id, safe_table_id
from riverlog_gateway.background import BackgroundTasks
from riverlog_gateway.metrics import ACTION_SECONDS
from riverlog_gateway.play.chat import Chat
from riverlog_gateway.watch.registry import WatchRegistry
from riverlog_runtime.process import tracing
from riverlog_runtime.process.command_log import log_result
from riverlog_runtime.rpc.callers import Caller
from riverlog_runtime.rpc.methods import as_refusal
from riverlog_runtime.tables.client import TableClient

Answer = Callable[[Result], None]

_SITTING_DOWN = ("take_seat", "join_waiting_list", "top_up")


def echo(client_text: str) -> str:
    """Enough of an id, however wrong, for its sender to know it again."""
    return client_text[: 2 * MAX_COMMAND_ID]


def refused(command: Command, error: Error) -> Result:
    return Result(command_id=echo(command.id), table_id=echo(command.table_id), error=error)


def _trace(player_id: str, kind: str | None, command: Command) -> tracing.Traced | None:
    """On a stream, each command begins a trace."""
    ids = {"table": safe_table_id(command.table_id), "command": safe_command_id(command.id)}
    return tracing.begin(
        f"gateway {kind or 'seed'}", tracing.current() or None, player=player_id, **ids
    )


class Commands:
    def __init__(
        self,
        tables: TableClient,
        registry: WatchRegistry,
        chat: Chat,
        rates: Rates,
        refusals: RefusalLog,
        clock: Clock,
        tasks: BackgroundTasks,
    ) -> None:
        self._tables = tables
        self._watchers = registry.by_table
        self._chat = chat
        self._rates = rates
        self._refusals = refusals
        self._clock = clock
        self._tasks = tasks

    def submit(self, caller: Caller, command: Command, answer: Answer) -> None:
        """`answer` is called exactly once, perhaps before this returns."""
        player_id, kind = caller.player_id, command.WhichOneof("kind")
        on_credit = in_turn = False
        taken_at = self._clock.monotonic_s()
        traced = _trace(player_id, kind, command) if tracing.is_on() else None

        def conclude(result: Result) -> None:
            accepted = not result.HasField("error")
            if accepted:
                log_result(kind or "seed", command.id, player_id, result)
            else:
                self._refusals.note(result.error, player_id, command.table_id, command.id)
            if in_turn or (accepted and on_credit):
                ACTION_SECONDS.observe(self._clock.monotonic_s() - taken_at)
            if accepted and (in_turn or on_credit):
                # Whoever plays fast also needs more of the rest: seeds, top-ups, snapshots.
                self._rates.requests.give(player_id)
                if on_credit:
                    self._rates.stray_actions.give(player_id)
            if traced:
                traced.end(result.error)
            answer(result)

        try:
            if kind != "act":
                self._rates.requests.take(player_id)
            elif not (in_turn := self._is_in_turn(player_id, command)):
                self._rates.stray_actions.take(player_id)
                on_credit = self._may_be_new(command)
            check_command_id(command.id, "id")
            check_table_id(command.table_id)
            if kind is None and not command.HasField("seed"):
                raise invalid("kind", "The command is empty, or of a kind that is not known here.")
            if kind in _SITTING_DOWN and caller.role != ROLE_PLAYER:
                raise Refusal(REASON_FORBIDDEN, "Staff cannot sit at a table.")
        except Refusal as refusal:
            conclude(refused(command, refusal.error))
            return
        if kind == "chat":
            self._tasks.start(self._say(player_id, command, conclude))
        else:
            self._tables.submit(player_id, command, conclude, traced.traceparent if traced else "")

    def _is_in_turn(self, player_id: str, command: Command) -> bool:
        watchers = self._watchers.get(command.table_id)
        if watchers is None or watchers.picture is None:
            return False
        turn = watchers.picture.hand.turn
        return turn.id == command.act.turn and watchers.seated.get(turn.seat) == player_id

    def _may_be_new(self, command: Command) -> bool:
        """Turns' ids grow with the sequence, so one that the picture has passed is a retry."""
        watchers = self._watchers.get(command.table_id)
        if watchers is None or watchers.picture is None:
            return True
        return watchers.picture_seq + watchers.picture.recovery.time_ms < command.act.turn

    async def _say(self, player_id: str, command: Command, answer: Answer) -> None:
        try:
            await self._chat.say(player_id, command)
        except Exception as failure:
            answer(refused(command, as_refusal(failure, player=player_id).error))
        else:
            answer(Result(command_id=command.id, table_id=command.table_id))
