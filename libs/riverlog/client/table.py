"""A table as a program plays at it: the picture now, the updates, and a method for each command."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable
from typing import TypeVar

from riverlog.client.choices import Choices
from riverlog.client.seeds import Seeds, SentSeed
from riverlog.client.sightings import Sightings
from riverlog.client.stream import PlayStream
from riverlog.errors import Refusal
from riverlog.fairness import Verdict
from riverlog.v1 import errors_pb2 as reasons
from riverlog.v1 import table_pb2 as commands
from riverlog.v1.game_pb2 import ActionKind, HostOrder
from riverlog.v1.history_pb2 import Proof
from riverlog.v1.table_pb2 import ChatLine, Choice, Command
from riverlog.v1.view_pb2 import OwnView, SeatView, TableView, Turn, Update

CATCH_UP_S = 10.0
"""How long an accepted command waits for the picture to show it."""

_SEEDLESS = ("chat", "host", "leave", "join_waiting_list", "leave_waiting_list")

T = TypeVar("T")


class Table:
    """A watched table, from `Client.watch`, `create_table`, `quick_seat` or `move`.

    The picture stays current whether or not the updates are read. Each command returns once the
    picture shows its effect, and raises `Refusal` if the table refuses it.
    """

    def __init__(
        self, stream: PlayStream, table_id: str, invitation_code: str, *, send_seeds: bool
    ) -> None:
        self._stream = stream
        self._watch = stream.new_watch(table_id, invitation_code, self._follow, self._resend_choice)
        self._seeds = Seeds(stream.world.dice) if send_seeds else None
        self._sightings = Sightings()
        self._seen_turn_id = 0
        self._choices = Choices(stream, self._watch)
        stream.start_watch(self._watch)

    @property
    def id(self) -> str:
        return self._watch.table_id

    @property
    def invitation_code(self) -> str:
        """The code to share, if the table is private."""
        return self._watch.invitation_code

    @property
    def seq(self) -> int:
        """The sequence number of the picture. It can fall when `view.recovery` changes."""
        return self._watch.latest.last_seq

    @property
    def view(self) -> TableView:
        """The table as everybody sees it."""
        return self._watch.latest.table

    @property
    def own(self) -> OwnView:
        """The player's seat number, cards and top-up prompt; empty for a spectator."""
        return self._watch.latest.own

    @property
    def seat(self) -> SeatView | None:
        """The player's seat, or the one on offer."""
        number = self.own.seat
        return next((seat for seat in self.view.seats if seat.seat == number), None)

    @property
    def turn(self) -> Turn | None:
        """The turn, if it is the player's. `act` answers the last one that was read here."""
        latest = self._watch.latest
        turn = latest.table.hand.turn
        if not turn.id or turn.seat != latest.own.seat:
            return None
        self._seen_turn_id = turn.id
        return turn

    @property
    def seeds(self) -> list[SentSeed]:
        """The last 1,000 seeds sent to this table, oldest first."""
        return list(self._seeds.sent) if self._seeds else []

    def check_deal(self, proof: Proof) -> Verdict:
        """Check a hand's proof, from `Client.proof`, against what this table object saw and sent.

        Raises `LookupError` unless the hand is among the last 1,000 that it saw the player dealt.
        """
        return self._sightings.check(proof, self.seeds)

    def __aiter__(self) -> AsyncIterator[Update]:
        """Each update once, from the first snapshot until the table closes or is unwatched.

        A tournament that moves the player ends them too.
        More than 512 unread updates are replaced by one snapshot.
        """
        return self._watch.updates

    def chat_lines(self) -> AsyncIterator[ChatLine]:
        """What is said at the table. Of more than 100 unread lines, the oldest are dropped."""
        return self._watch.chat

    async def until(self, predicate: Callable[["Table"], T | None]) -> T:
        """Try `predicate(table)` now and after each update, and return its first true value."""
        return await self._watch.until(lambda: predicate(self))

    def unwatch(self) -> None:
        """Stop following the table. This does not give up a seat."""
        refusal = Refusal(reasons.REASON_TABLE_NOT_FOUND, "The table is no longer watched.")
        self._watch.end(refusal, quietly=True)

    async def take_seat(self, buy_in: int, *, seat: int = 0) -> None:
        """Sit down: at `seat`, or else at the seat on offer or any free one."""
        ask = commands.TakeSeat(seat=seat, buy_in=buy_in, invitation_code=self.invitation_code)
        await self._send(Command(take_seat=ask))

    async def top_up(self, amount: int) -> None:
        """Buy more chips. During a hand they join the stack when it ends."""
        await self._send(Command(top_up=commands.TopUp(amount=amount)))

    async def answer_top_up(self, yes: bool) -> None:
        """Answer the top-up prompt: yes holds the seat for `top_up`, and no gives it up."""
        await self._send(Command(answer_top_up=commands.AnswerTopUp(yes=yes)))

    async def set_auto_top_up(self, to: int) -> None:
        """Refill the stack to this amount between hands; 0 turns that off."""
        await self._send(Command(set_auto_top_up=commands.SetAutoTopUp(to=to)))

    async def set_straddle(self, on: bool) -> None:
        """Choose whether to straddle whenever left of the big blind."""
        await self._send(Command(set_straddle=commands.SetPreference(on=on)))

    async def set_run_twice(self, on: bool) -> None:
        """Choose whether all-ins are run twice. They are if all live players want it."""
        await self._send(Command(set_run_twice=commands.SetPreference(on=on)))

    async def host(self, order: HostOrder) -> None:
        """As the host of a private table, give an order such as `HostOrder(pause=True)`."""
        await self._send(Command(host=order))

    async def act(
        self, kind: ActionKind.ValueType, amount: int = 0, *, turn: Turn | None = None
    ) -> None:
        """Answer `turn`, or else the turn last read from `self.turn`; never a later one.

        `amount` is what to bet or raise to. A turn that has passed is refused as stale.
        """
        turn_id = self._seen_turn_id if turn is None else turn.id
        if not turn_id:
            message = "There is no turn of yours to answer; wait until `table.turn` gives one."
            raise Refusal(reasons.REASON_NOT_YOUR_TURN, message)
        await self._send(Command(act=commands.Act(turn=turn_id, kind=kind, amount=amount)))

    async def choose_in_advance(self, choice: Choice.ValueType, amount: int = 0) -> None:
        """Choose for the player's next turn on this street. `CHOICE_CALL` needs its price.

        `CHOICE_UNSPECIFIED` withdraws. If this raises, any earlier choice is withdrawn too.
        """
        hand = self.view.hand
        ask = commands.ChooseInAdvance(
            hand_id=hand.hand_id, street=hand.street, choice=choice, amount=amount
        )
        await self._choices.choose(ask, self._send)

    async def show_cards(self) -> None:
        """Show the player's cards of the hand that has just ended."""
        await self._send(Command(show_cards=commands.ShowCards(hand_id=self.view.hand.hand_id)))

    async def sit_out(self) -> None:
        """Keep the seat, and be dealt no new hands."""
        await self._send(Command(sit_out=commands.SitOut()))

    async def sit_in(self) -> None:
        """Come back from sitting out."""
        await self._send(Command(sit_in=commands.SitIn()))

    async def leave(self) -> None:
        """Give up the seat: at once, or when the hand ends if dealt in. The watch goes on."""
        await self._send(Command(leave=commands.Leave()))

    async def join_waiting_list(self) -> None:
        """Wait for a seat. The offer shows in `self.seat`, and `take_seat` accepts it."""
        ask = commands.JoinWaitingList(invitation_code=self.invitation_code)
        await self._send(Command(join_waiting_list=ask))

    async def leave_waiting_list(self) -> None:
        """Stop waiting, or turn down the seat on offer."""
        await self._send(Command(leave_waiting_list=commands.LeaveWaitingList()))

    async def chat(self, text: str) -> None:
        """Say something to the table."""
        await self._send(Command(chat=commands.Chat(text=text)))

    async def _send(self, command: Command, is_wanted: Callable[[], bool] = lambda: True) -> None:
        command.id, command.table_id = command.id or self._stream.world.new_command_id(), self.id
        kind = command.WhichOneof("kind")
        seeds = None if kind in _SEEDLESS else self._seeds
        if seeds and (seed := seeds.offer(self.view, new_seat=kind == "take_seat")):
            command.seed.CopyFrom(seed)
        watch, recovery_id = self._watch, self._watch.recovery_id
        seq = await self._stream.send(command, is_wanted)
        if seeds and seq:
            seeds.accept(command.seed)

        def is_shown() -> bool:
            # A log that has gone back may have lost the command, and may not reach `seq` for long.
            return watch.live and (self.seq >= seq or watch.recovery_id != recovery_id)

        if seq and not is_shown():
            # The command has been applied, so a picture that lags is no reason to say otherwise.
            with contextlib.suppress(Refusal, TimeoutError):
                async with asyncio.timeout(CATCH_UP_S):
                    await watch.until(is_shown)

    async def _send_unasked(self, command: Command) -> None:
        # A seed that is refused has lapsed, and nobody waits to hear of that.
        with contextlib.suppress(Refusal):
            await self._stream.send(command)

    def _resend_choice(self) -> None:
        self._choices.send_again()

    def _follow(self, update: Update) -> None:
        self._sightings.follow(update)
        self._choices.follow(update)
        if self._seeds and self._seeds.would_miss(update):
            seed = self._seeds.offer(update.table)
            alone = Command(id=self._stream.world.new_command_id(), table_id=self.id, seed=seed)
            self._stream.run_in_background(self._send_unasked(alone))
