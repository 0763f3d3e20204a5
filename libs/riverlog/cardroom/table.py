"""A table at work: something comes in, and the events that follow go out.

`decide` judges a command, and `due` says what the table must do by itself; neither changes the
state. A `Table` applies their events with `evolve`, and asks `due` again until the table waits for
somebody. Only `decide` refuses, and it runs first, so a refused command changes nothing.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from riverlog.cardroom.dealer import Cards, Dealer
from riverlog.cardroom.evolve import evolve_next
from riverlog.cardroom.options import plain_form
from riverlog.cardroom.receipts import UnloggedReceipts, cause_of, find_receipt
from riverlog.cardroom.rules import (
    dealing,
    directives,
    hosting,
    outages,
    rate_limits,
    seating,
    turns,
)
from riverlog.cardroom.rules.rulings import decide_ruling
from riverlog.cardroom.rules.turns import AdvanceChoice
from riverlog.cardroom.state import Receipt, TableState
from riverlog.cardroom.versions import RULES_VERSION
from riverlog.errors import Refusal, invalid
from riverlog.holdem import Phase
from riverlog.ids import check_command_id
from riverlog.internal.v1.dealer_pb2 import Ruling
from riverlog.v1 import errors_pb2 as reasons
from riverlog.v1 import events_pb2 as ev
from riverlog.v1 import game_pb2 as game
from riverlog.v1.events_pb2 import Event
from riverlog.v1.table_pb2 import Choice, Command

_BETTING = Phase.BETTING
_DECIDERS: dict[str, Callable[[TableState, str, Any, int], list[Event]]] = {
    "take_seat": seating.take_seat,
    "top_up": seating.top_up,
    "answer_top_up": seating.answer_top_up,
    "set_auto_top_up": seating.set_auto_top_up,
    "set_straddle": seating.set_straddle,
    "set_run_twice": seating.set_run_twice,
    "host": hosting.host,
    "sit_out": seating.sit_out,
    "sit_in": seating.sit_in,
    "leave": seating.leave,
    "join_waiting_list": seating.join_waiting_list,
    "leave_waiting_list": seating.leave_waiting_list,
}


def decide(
    state: TableState, player_id: str, command: Command, dealer: Cards, now_ms: int
) -> list[Event]:
    """The events that a command itself causes. A choice in advance and a lone seed have none."""
    if state.closed:
        raise Refusal(reasons.REASON_TABLE_CLOSED, "The table has closed.")
    has_seed = command.HasField("seed")
    if has_seed:
        dealing.check_seed(command.seed)
    kind = command.WhichOneof("kind") or ""
    if kind == "act":  # The one command that needs no limit on its rate: it takes a turn.
        return turns.act(state, player_id, command.act, now_ms)
    if kind in _DECIDERS:
        if not (state.policy.players_seat_themselves or kind in directives.PLAYERS_OWN_COMMANDS):
            raise directives.not_at_a_tournament()
        events = _DECIDERS[kind](state, player_id, getattr(command, kind), now_ms)
        if events:
            rate_limits.check_rate(state, player_id, events[0], now_ms)
        return events
    if kind == "show_cards":
        return dealing.show_cards(state, player_id, command.show_cards, dealer)
    if kind == "choose_in_advance":
        turns.check_choice(state, player_id, command.choose_in_advance)
    elif has_seed and not kind:
        seating.own_seat(state, player_id)
    else:
        raise invalid("command", "The command asks for nothing that a table does.")
    return []


def due(
    state: TableState, choices: dict[str, AdvanceChoice], dealer: Cards, now_ms: int, heard_ms: int
) -> list[Event]:
    """The table's own next step, if it has one. Players' clocks have run only up to `heard_ms`."""
    if state.closed:
        return []
    if state.next_deck is None:
        return [Event(deck_committed=dealer.commit(state.hands + 1))]
    hand = state.live_hand
    if hand is not None and not hand.stuck:
        if hand.refund_due is not None:
            player, amount = hand.refund_due
            return [Event(bet_returned=ev.BetReturned(seat=hand.seats[player], amount=amount))]
        engine = hand.engine
        if engine.phase is _BETTING and engine.to_act is not None:
            events = turns.due_for_turn(state, hand, engine.to_act, choices, now_ms, heard_ms)
        else:
            events = dealing.due_for_dealer(state, hand, dealer, now_ms)
        if events:
            return events
    if (direction := state.direction) is None:
        event, may_deal = seating.due_for_seats(state, now_ms, heard_ms), hand is None
    else:
        event = directives.due_for_entries(state, direction, now_ms)
        may_deal = hand is None and directives.may_deal(direction, now_ms)
    if event is not None:
        return [event]
    if not state.seats:
        idle = now_ms >= state.empty_since_ms + state.settings.timing.idle_ms
        # A standing table waits for players until the lobby closes it.
        abandoned = state.creator_id and (idle or not state.ever_funded)
        return [Event(table_closed=ev.TableClosed())] if state.closing or abandoned else []
    return dealing.start_hand(state, dealer, now_ms, heard_ms) if may_deal else []


def _opening(opened: ev.TableOpened) -> list[Event]:
    first, options = Event(table_opened=opened), plain_form(opened.settings.options)
    first.table_opened.settings.ClearField("options")
    if opened.creator_id and not options.ByteSize():
        return [first]
    return [first, Event(options_set=ev.OptionsSet(options=options))]


class Outcome(NamedTuple):
    events: list[Event]
    receipt: Receipt


class Table:
    """Every method takes the time, and returns the events that it has applied to `state`."""

    def __init__(self, state: TableState, dealer: Dealer) -> None:
        self.state = state
        self.heard_ms: int | None = None
        """If set, players are known to have been within reach only up to then, so no clock of
        theirs that ends later has run out."""
        self._dealer = dealer
        self._choices: dict[str, AdvanceChoice] = {}
        self._unlogged = UnloggedReceipts()

    def open(self, opened: ev.TableOpened, first: Command, now_ms: int) -> Outcome:
        """Open the table with its creator's `TakeSeat`. After a refusal, throw the table away."""
        events = self._apply(_opening(opened), now_ms)
        outcome = self.command(opened.creator_id, first, now_ms)
        return Outcome(events + outcome.events, outcome.receipt)

    def open_standing(self, opened: ev.TableOpened, now_ms: int) -> list[Event]:
        """Open a table that has no creator. After a refusal, throw the table away."""
        return self._run(_opening(opened), now_ms)

    def command(self, player_id: str, command: Command, now_ms: int) -> Outcome:
        """Raises `Refusal`. A retry has no events, and the first receipt."""
        state = self.state
        check_command_id(command.id, "id")
        cause = cause_of(player_id, command)
        if receipt := find_receipt(state, cause) or self._unlogged.find(cause):
            return Outcome([], receipt)
        events = decide(state, player_id, command, self._dealer, now_ms)
        kind = command.WhichOneof("kind")
        choosing = kind == "choose_in_advance"
        if choosing:
            self._choose(AdvanceChoice(command.choose_in_advance, cause))
        if events:
            events[0].cause.CopyFrom(cause)
            if kind != "act":
                self._unlogged.name_in(events[0].cause)
            self._apply(events, now_ms)
        if command.HasField("seed") and (
            seeded := dealing.give_seed(state, player_id, command.seed)
        ):
            # A choice is logged only if it is played, so it leaves no mark on its seed either.
            if not events and not choosing:
                seeded[0].cause.CopyFrom(cause)
            events += self._apply(seeded, now_ms)
        events += self.tick(now_ms)
        if (receipt := find_receipt(state, cause)) is None:
            receipt = Receipt(cause.digest, state.seq, now_ms)
            if kind:  # A lone seed names its deck, so it is safe to repeat.
                self._unlogged.keep(cause, receipt, choice=choosing)
        return Outcome(events, receipt)

    def rule(self, operator_id: str, ruling: Ruling, now_ms: int) -> list[Event]:
        """Raises `Refusal`."""
        events = decide_ruling(self.state, operator_id, ruling)
        if events and ruling.void_hand_id:
            events += dealing.pause(self.state.settings.timing.hand_pause_ms, now_ms)
        return self._adopt_rules(now_ms) + self._run(events, now_ms) if events else []

    def obey(self, ordered: Sequence[ev.Directive], now_ms: int) -> list[Event]:
        """Carry out a tournament's directives. After a refusal, throw the table away."""
        events = [] if self.state.seq else self._apply([directives.opening(ordered[0])], now_ms)
        for directive in ordered:
            events += self._apply(directives.obey(self.state, directive, now_ms), now_ms)
        return events + self.tick(now_ms)

    def hold_granted(self, hold_id: str, now_ms: int) -> list[Event]:
        return self._run(seating.hold_granted(self.state, hold_id), now_ms)

    def hold_refused(
        self,
        hold_id: str,
        available: int,
        now_ms: int,
        reason: reasons.Reason.ValueType = reasons.REASON_UNSPECIFIED,
    ) -> list[Event]:
        return self._run(seating.hold_refused(self.state, hold_id, available, reason), now_ms)

    def payouts_made(self, ledger_number: int, now_ms: int) -> list[Event]:
        """The wallet has applied everything up to `ledger_number`."""
        return self._run(seating.payouts_made(self.state, ledger_number), now_ms)

    def restart_clocks(self, now_ms: int) -> list[Event]:
        """After an outage of ours."""
        events = self._adopt_rules(now_ms)
        return events + self._run(outages.restart_clocks(self.state, now_ms), now_ms)

    def restart_seat_clocks(self, now_ms: int) -> list[Event]:
        """After an outage of the lobby or the wallet, which hands do not need."""
        events = self._adopt_rules(now_ms)
        return events + self._run(outages.restart_all_but_the_turn(self.state, now_ms), now_ms)

    def recover(self, doubt: game.Doubt.ValueType, recovery_id: str, now_ms: int) -> list[Event]:
        """Go on from a log that may lack what players have seen."""
        state, events = self.state, self._adopt_rules(now_ms)
        if state.next_deck is None:
            # The log ends within a step. A recovery is recorded by the deck that it replaces.
            events += self._apply(due(state, {}, self._dealer, now_ms, now_ms), now_ms)
        recovery = outages.recover_from_doubt(state, doubt, recovery_id, now_ms)
        return events + self._run(recovery, now_ms)

    def tick(self, now_ms: int) -> list[Event]:
        """Do all that is due."""
        applied = self._adopt_rules(now_ms)
        heard_ms = now_ms if self.heard_ms is None else min(now_ms, self.heard_ms)
        while events := due(self.state, self._choices, self._dealer, now_ms, heard_ms):
            applied += self._apply(events, now_ms)
        return applied

    def check_keys(self) -> None:
        """Raise what dealing would raise, if a deck that is still needed cannot be opened."""
        state = self.state
        if (hand := state.live_hand) is not None:
            self._dealer.board(hand.started, state.hands)
        if state.next_deck is not None and state.seats and not state.closing:
            self._dealer.check_secret(state.hands + 1, state.next_deck)

    def next_deadline_ms(self, now_ms: int) -> int | None:
        """When `tick` may next have work, given that all that was due at `now_ms` is done.

        It is in the past while a clock waits for `heard_ms`.
        """
        state = self.state
        heard_ms = now_ms if self.heard_ms is None else min(now_ms, self.heard_ms)
        deadlines = [each for each in state.players_deadlines_ms() if each > heard_ms]
        if state.pause_until_ms > now_ms:
            deadlines.append(state.pause_until_ms)
        if state.direction is not None and state.direction.linger_until_ms > now_ms:
            deadlines.append(state.direction.linger_until_ms)
        if not state.seats and not state.closed:
            idle_ms = state.empty_since_ms + state.settings.timing.idle_ms
            if idle_ms > now_ms:
                deadlines.append(idle_ms)
        return min(deadlines) if deadlines else None

    def _adopt_rules(self, now_ms: int) -> list[Event]:
        """An open table plays by this release's rules, whichever release wrote its log."""
        if self.state.rules_version == RULES_VERSION or self.state.closed:
            return []
        return self._apply([Event(rules_adopted=ev.RulesAdopted(version=RULES_VERSION))], now_ms)

    def _choose(self, choice: AdvanceChoice) -> None:
        if choice.ask.choice == Choice.CHOICE_UNSPECIFIED:
            self._choices.pop(choice.cause.player_id, None)
        else:
            self._choices[choice.cause.player_id] = choice

    def _run(self, events: list[Event], now_ms: int) -> list[Event]:
        return self._apply(events, now_ms) + self.tick(now_ms)

    def _apply(self, events: list[Event], now_ms: int) -> list[Event]:
        state = self.state
        for event in events:
            kind = event.WhichOneof("kind") or ""
            event.table_id = state.table_id
            event.seq = state.seq + 1
            event.time_ms = now_ms
            event.hand = state.hands + (kind == "hand_started")
            evolve_next(state, event, kind)
            if self._choices:
                self._drop_spent_choices(event, kind)
        return events

    def _drop_spent_choices(self, event: Event, kind: str) -> None:
        if kind in ("player_acted", "sat_out"):
            self._choices.pop(self.state.seats[getattr(event, kind).seat].player_id, None)
        elif kind in ("hand_settled", "hand_voided"):
            self._choices.clear()
