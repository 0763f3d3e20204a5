"""Runs owned tables: gives each its commands, its timer and the wallet's answers, one at a time.

Every input goes the same way, which is the order of the methods here. `_run` has the pure core turn
it into events, and makes a step of them. The step is committed, together with those of other
tables. `follow_commits` gets it back, and only then is anything answered, published or asked of the
wallet.
"""

import asyncio
from collections.abc import Callable
from functools import partial

import structlog

from riverlog.cardroom.buy_in_refusals import buy_in_refusal
from riverlog.clock import Clock
from riverlog.errors import Refusal, unavailable
from riverlog.internal.v1.dealer_pb2 import Order
from riverlog.v1 import game_pb2 as game
from riverlog.v1.errors_pb2 import Reason
from riverlog.v1.events_pb2 import BuyInRequested, Event
from riverlog.v1.table_pb2 import Result
from riverlog_runtime.owned_log.group_commit import GroupCommit
from riverlog_runtime.owned_log.leases import LogLeases
from riverlog_runtime.owned_log.marks import MarkWriter
from riverlog_runtime.owned_log.publisher import Publisher
from riverlog_runtime.owned_log.set_aside import SetAside
from riverlog_table.clocks.outages import Outages
from riverlog_table.log.doubts import recovery_id
from riverlog_table.metrics import HANDS, RECOVERIES
from riverlog_table.tables.owned_table import HoldWaiter, OwnedTable, Respond, TableStep, logged_id
from riverlog_table.tables.payer import Payer
from riverlog_table.tables.reporter import Reporter
from riverlog_table.tables.seating_announcer import SeatingAnnouncer

log = structlog.get_logger()

_MAX_WAITERS_PER_HOLD = 8
_HEARD_POLL_MS = 100
"""How often a clock that is past its end looks whether the gateways have been heard since."""


def result_of(
    table_id: str, command_id: str, seq: int, available: int | None, reason: Reason.ValueType
) -> Result:
    """The answer to an accepted command, unless the wallet refused it with `available` WIN."""
    if available is None:
        return Result(command_id=command_id, table_id=table_id, seq=seq)
    return Result(
        command_id=command_id, table_id=table_id, error=buy_in_refusal(available, reason).error
    )


def refused(order: Order, refusal: Refusal) -> Result:
    command = order.command
    return Result(command_id=command.id, table_id=command.table_id, error=refusal.error)


class TableRunner:
    def __init__(
        self,
        commits: GroupCommit[TableStep],
        leases: LogLeases,
        outages: Outages,
        publisher: Publisher[OwnedTable],
        seating: SeatingAnnouncer,
        payer: Payer,
        reporter: Reporter,
        marks: MarkWriter[OwnedTable],
        set_aside: SetAside[OwnedTable],
        clock: Clock,
    ) -> None:
        self._commits = commits
        self._leases = leases
        self._outages = outages
        self._publisher = publisher
        self._seating = seating
        self._payer = payer
        self._reporter = reporter
        self._marks = marks
        self._set_aside = set_aside
        self._clock = clock
        self._holding: set[asyncio.Task[None]] = set()

    @property
    def gathered_steps(self) -> int:
        return len(self._commits)

    # From an order to its answer.

    def command(self, owned: OwnedTable, order: Order, respond: Respond) -> None:
        command_id, answers = order.command.id, list[tuple[Respond, Result]]()

        def judge(now: int) -> list[Event]:
            try:
                events, receipt = owned.table.command(order.player_id, order.command, now)
            except Refusal as refusal:
                answers.append((respond, refused(order, refusal)))
                return owned.table.tick(now)
            if receipt.hold_id:
                hold_waiters = owned.hold_waiters.setdefault(receipt.hold_id, [])
                hold_waiters.append(
                    HoldWaiter(command_id, respond, logged_id(order), order.traceparent)
                )
                if len(hold_waiters) > _MAX_WAITERS_PER_HOLD:
                    oldest, error = hold_waiters.pop(0), unavailable("The wallet").error
                    oldest.respond(
                        Result(command_id=oldest.command_id, table_id=owned.id, error=error), None
                    )
            else:
                result = result_of(
                    owned.id, command_id, receipt.seq, receipt.available, receipt.reason
                )
                answers.append((respond, result))
            return events or owned.table.tick(now)

        if not self._run(owned, judge, answers, order.traceparent):
            respond(None, None)

    def rule(self, owned: OwnedTable, order: Order, respond: Respond) -> None:
        answers: list[tuple[Respond, Result]] = []

        def judge(now: int) -> list[Event]:
            if directives := order.ruling.directives.directives:
                events = owned.table.obey(directives, now)
            else:
                try:
                    events = owned.table.rule(order.player_id, order.ruling, now)
                except Refusal as refusal:
                    answers.append((respond, refused(order, refusal)))
                    return []
            answers.append((respond, Result(table_id=owned.id, seq=owned.table.state.seq)))
            return events

        if not self._run(owned, judge, answers, order.traceparent):
            respond(None, None)

    def open(self, owned: OwnedTable, order: Order, respond: Respond) -> None:
        """Raises `Refusal`, and then nothing has been written."""
        now, answers = self._clock.now_ms(), []
        opened = order.open if order.HasField("open") else order.open_with_options
        if opened.creator_id:
            events, receipt = owned.table.open(opened, order.command, now)
            owned.hold_waiters[receipt.hold_id] = [
                HoldWaiter(order.command.id, respond, logged_id(order), order.traceparent)
            ]
        else:
            if directives := order.ruling.directives.directives:
                events = owned.table.obey(directives, now)
            else:
                events = owned.table.open_standing(opened, now)
            answers.append((respond, Result(table_id=owned.id, seq=owned.table.state.seq)))
        step = owned.step_of(events, now)
        step.answers, step.traceparent = answers, order.traceparent
        self._submit(step, now)
        for first in order.ruling.directives.directives[:1]:
            if first.open.ordered_ms < self._leases.served.restored_ms:
                self.recover(owned, game.Doubt.ValueType(owned.era.doubt.value))

    def _run(
        self,
        owned: OwnedTable,
        give: Callable[[int], list[Event]],
        answers: list[tuple[Respond, Result]] | None = None,
        traceparent: str = "",
        *,
        restarts_clocks: bool = False,
    ) -> bool:
        """Give the table one input, and say whether it took it."""
        if owned.gone or self._leases.epoch_of(owned.partition) != owned.epoch:
            return False
        now, restored_ms = self._clock.now_ms(), self._leases.served.restored_ms
        if owned.table.state.direction is not None:  # Places go by its times, so none goes back.
            now = max(now, owned.table.state.time_ms)
        events: list[Event] = []
        try:
            if restarts_clocks:
                owned.clocks.note_restart(self._outages, restored_ms, now)
            else:
                events = owned.clocks.advance(self._outages, restored_ms, now)
            events += give(now)
            step = owned.step_of(events, now)
        except Exception:
            log.exception("a table failed, and is set aside", table=owned.id)
            self._set_aside.add(owned.id, owned)
            return False
        step.answers, step.traceparent = answers or [], traceparent
        self._submit(step, now)
        return True

    def _submit(self, step: TableStep, now: int) -> None:
        if step.records or (step.answers and step.owned.steps_in_flight):
            self._commit_then_answer(step)
        else:
            self._carry_out(step)
        self._set_timer(step.owned, now)

    def _commit_then_answer(self, step: TableStep) -> None:
        """The answers go with the step, so nobody learns of an event that may yet be lost."""
        self._commits.add(step)

    async def follow_commits(self) -> None:
        async for step, committed in self._commits.outcomes():
            if committed:
                self._carry_out(step)
            else:
                for respond, _ in step.answers:
                    respond(None, None)

    def _carry_out(self, step: TableStep) -> None:
        owned, batch = step.owned, step.batch
        if batch is not None:
            owned.committed_seq, owned.committed_batch = batch.last_seq, batch.data
            self._publisher.add(owned, batch)
        if step.may_change_seating:
            self._seating.add(owned)
        for buy_in in step.holds:
            self._ask_wallet(owned, buy_in)
        for event in step.ledger_events:
            self._payer.pay(owned, event, step.traceparent)
        for event in step.reports:
            self._reporter.add(owned, event)
        if step.hands_settled:
            HANDS.inc(step.hands_settled)
        if step.snapshot or owned.table.state.closed:
            self._marks.add(owned, step.snapshot)
        for respond, result in step.answers:
            respond(result, batch.data if batch else None)

    # What comes back from the stream and the wallet.

    async def follow_publisher(self) -> None:
        async for owned in self._publisher.progress():
            self._marks.add(owned)
            late = owned.clocks.note_published(owned.published_seq, self._clock.now_ms())
            if late and not owned.gone:
                self.suspend_clocks(owned, 0)

    async def follow_payer(self) -> None:
        async for owned, ledger_number in self._payer.progress():
            self._marks.add(owned)
            if owned.table.state.payouts:
                self._run(owned, partial(owned.table.payouts_made, ledger_number))

    def _ask_wallet(self, owned: OwnedTable, buy_in: BuyInRequested) -> None:
        task = asyncio.create_task(self._hold(owned, buy_in))
        self._holding.add(task)
        task.add_done_callback(self._holding.discard)

    async def _hold(self, owned: OwnedTable, buy_in: BuyInRequested) -> None:
        answer = await self._payer.hold(owned, buy_in)
        if answer is None:
            return
        answers: list[tuple[Respond, Result]] = []

        def record(now: int) -> list[Event]:
            if answer.held:
                events = owned.table.hold_granted(buy_in.hold_id, now)
            else:
                events = owned.table.hold_refused(
                    buy_in.hold_id, answer.available, now, answer.reason
                )
            available = None if answer.held else answer.available
            for command_id, respond, *_ in owned.hold_waiters.pop(buy_in.hold_id, ()):
                result = result_of(owned.id, command_id, events[0].seq, available, answer.reason)
                answers.append((respond, result))
            return events

        waiters = owned.hold_waiters.get(buy_in.hold_id)
        self._run(owned, record, answers, waiters[0].traceparent if waiters else "")

    # Taking a table over.

    def recover(self, owned: OwnedTable, doubt: game.Doubt.ValueType) -> None:
        """Before any other input: void the hand and replace the deck of a log in doubt."""
        state = owned.table.state
        log.warning("a table recovers", table=owned.id, doubt=game.Doubt.Name(doubt), seq=state.seq)
        RECOVERIES.inc()
        owned.doubted_seq = state.seq
        recover = partial(owned.table.recover, doubt, recovery_id(owned.era, state))
        self._run(owned, recover, restarts_clocks=True)

    def resume(self, owned: OwnedTable) -> None:
        """Take up a table that was just loaded, with all that its last owner left unfinished."""
        if (hand := owned.table.state.live_hand) and hand.stuck:
            log.error("a hand cannot be replayed; void it", hand=hand.started.hand_id)
        self._publisher.add(owned)
        self._seating.add(owned)
        self._payer.resume(owned)
        for hold in owned.table.state.holds.values():
            self._ask_wallet(owned, hold.request)
        self._run(owned, partial(self._fresh_clocks, owned), restarts_clocks=True)

    def _fresh_clocks(self, owned: OwnedTable, now: int) -> list[Event]:
        """Nobody could act while the table had no owner, so that time does not count."""
        return owned.table.restart_clocks(now)

    # The timer.

    def suspend_clocks(self, owned: OwnedTable, for_ms: int) -> None:
        """Stop the players' clocks, and then start them afresh."""
        owned.clocks.hold_until((now := self._clock.now_ms()) + for_ms)
        self._set_timer(owned, now)

    def _set_timer(self, owned: OwnedTable, now: int) -> None:
        # A timer that comes too early finds nothing due and is set again, which is cheaper than
        # setting a new one at every turn.
        deadline_ms = owned.table.next_deadline_ms(now)
        if deadline_ms is not None and deadline_ms <= now:
            deadline_ms = now + _HEARD_POLL_MS
        if restart_ms := owned.clocks.restart_at_ms:
            deadline_ms = min(deadline_ms or restart_ms, restart_ms)
        if deadline_ms is not None and (owned.timer is None or deadline_ms < owned.timer_ms):
            if owned.timer is not None:
                owned.timer.cancel()
            owned.timer_ms = deadline_ms
            delay_s = (deadline_ms - now + 1) / 1000
            owned.timer = asyncio.get_running_loop().call_later(delay_s, self._wake, owned)

    def _wake(self, owned: OwnedTable) -> None:
        owned.timer = None
        self._run(owned, owned.table.tick)
