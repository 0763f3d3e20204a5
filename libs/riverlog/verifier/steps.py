"""Checks that each event is one that the table would have written.

Every event belongs to a step, and every step has one source: a player's command, an operator's
ruling, a tournament's directive, the wallet's answer, an outage of ours, or what was due. The
source is read off the step's first event, the table's own code is run for it, and the events are
compared. So there is no second list of conditions here to drift from the first.
"""

from riverlog.cardroom.receipts import find_receipt
from riverlog.cardroom.rules import dealing, directives, hosting, outages, seating, turns
from riverlog.cardroom.rules.blinds import ready_seats
from riverlog.cardroom.rules.rulings import decide_ruling
from riverlog.cardroom.rules.turns import AdvanceChoice
from riverlog.cardroom.state import TableState
from riverlog.cardroom.table import decide, due
from riverlog.errors import Refusal
from riverlog.internal.v1.dealer_pb2 import Ruling
from riverlog.v1 import events_pb2 as ev
from riverlog.v1 import table_pb2 as ask
from riverlog.v1.events_pb2 import Event
from riverlog.verifier.commands import command_behind

_NO_CHIPS = "the player did not ask for this move of chips, and no rule did"
_NO_CLOCK = "the clock is not the one that the table's settings give"
_NO_OPERATOR = "no operator gave this order"
_REASONS = {
    "buy_in_requested": _NO_CHIPS,
    "cashed_out": _NO_CHIPS,
    "auto_top_up_set": "the player did not ask for this automatic top-up",
    "leave_requested": "the player did not ask to leave",
    "sat_out": "the player did not ask to sit out so, and no rule says so",
    "sat_in": "the player did not ask to sit in",
    "straddle_set": "the player did not choose so about straddling",
    "run_twice_set": "the player did not choose so about running it twice",
    "run_twice_agreed": "the live players had not all chosen to run it twice",
    "host_ordered": "the host did not give this order",
    "seed_given": "the player did not give this seed",
    "turn_started": _NO_CLOCK,
    "clock_restarted": _NO_CLOCK,
    "player_acted": "the player did not act so, and no rule did",
    "hand_started": "no hand was due to be dealt",
    "hand_settled": "the payout is not what the rules give",
    "hand_voided": "neither an operator nor a recovery voided the hand",
    "pause_ordered": _NO_OPERATOR,
    "closing_ordered": _NO_OPERATOR,
    "maintenance_ordered": _NO_OPERATOR,
    "stand_up_ordered": "nobody gave this order",
    "seated": "no directive seats this entry so",
    "unseated": "this entry was not due to leave so",
    "reported": "the report is not what happened at the table",
}
_FIELD_REASONS = {
    "rules_version": "the hand is not under the table's version of the rules",
    "settings": "the hand's settings are not the table's",
    "seeds": "the hand's seeds are not the ones that the players gave",
    "players": "the players or the blinds are not the ones that the rules give",
    "straddle_seat": "the straddle is not the one that the players' choices give",
    "secret": "the sealed secret is not the committed one",
    "time_bank_used_ms": "the time bank was charged for time that was not used",
}


class StepCheck:
    def __init__(self) -> None:
        self._rest: list[Event] = []
        """What the step in progress has yet to log."""
        self._last = Event()
        """The first event of the step before."""

    def fault(self, state: TableState, event: Event, kind: str) -> str | None:
        """What is wrong with an event, judged by the state that it finds."""
        if event.hand != state.hands + (kind == "hand_started"):
            return "the event names the wrong hand"
        if step := self._rest:
            if _kind(step[0]) != kind:
                self._rest = []
                return f"a {_kind(step[0])} is missing here"
        else:
            try:
                step = self._step_begun_by(state, event, kind)
            except Refusal as refusal:
                return f"{_reason(kind)}: the table would have refused it ({refusal})"
            finally:
                self._last = event
        if not step or (step[0] is not event and _kind(step[0]) != kind):
            return _why_not(state, event)
        right = step.pop(0)
        self._rest = step
        return None if right is event or _same(right, event, kind) else _difference(right, event)

    def _step_begun_by(self, state: TableState, event: Event, kind: str) -> list[Event]:
        """It starts with the event itself, if that has been found right already."""
        if kind == "seed_given":
            return self._seed(state, event)
        if event.HasField("cause"):
            return _players_step(state, event, kind)
        if kind == "turn_started":
            return _own_step(state, event, kind, {})
        now_ms = event.time_ms
        match kind:
            case "table_opened" | "options_set" | "rules_adopted":
                return [event]  # `evolve` knows when these may come.
            case "invitation_changed":
                changed = event.invitation_changed
                return hosting.change_invitation(state, changed.host_id, changed.invitation_hash)
            case "obeyed":
                return directives.obey(state, event.obeyed, now_ms)
            case "bought_in":
                return seating.hold_granted(state, event.bought_in.hold_id)
            case "buy_in_refused":
                refused = event.buy_in_refused
                return seating.hold_refused(
                    state, refused.hold_id, refused.available, refused.reason
                )
            case "paid_out":
                return seating.payouts_made(state, event.paid_out.ledger_number)[:1]
            case "deck_replaced":
                replaced = event.deck_replaced
                return outages.recover_from_doubt(state, replaced.doubt, "", now_ms)
            case "hand_voided" if event.hand_voided.doubt:
                return outages.recover_from_doubt(state, event.hand_voided.doubt, "", now_ms)
            case (
                "hand_voided"
                | "pause_ordered"
                | "closing_ordered"
                | "maintenance_ordered"
                | "stand_up_ordered"
            ):
                return _operators_step(state, event)
            case "pause_started" if self._last.hand_voided.by.operator_id:
                return dealing.pause(state.settings.timing.hand_pause_ms, now_ms)
            case "pause_started" if state.live_hand is None:
                return outages.restart_clocks(state, now_ms)
            case "clock_restarted":
                return outages.restart_clocks(state, now_ms)
            case "seat_clocks_restarted":
                return outages.restart_all_but_the_turn(state, now_ms)
        return _own_step(state, event, kind, {})

    def _seed(self, state: TableState, event: Event) -> list[Event]:
        """It has a cause of its own, or rides on the command before it, or on a choice."""
        given, hand, deck = event.seed_given, state.live_hand, state.next_deck
        player_id = state.seats[given.seat].player_id
        seed = ask.Seed()
        seed.commitment, seed.value = deck.commitment if deck else b"", given.value
        dealing.check_seed(seed)
        step = dealing.give_seed(state, player_id, seed)
        if event.HasField("cause"):
            own = event.cause.player_id == player_id and _is_new(state, event.cause)
            return _caused(step, event, "seed_given") if own else []
        if (self._last.cause.player_id, self._last.time_ms) != (player_id, event.time_ms):
            if hand is None:
                return []
            choice = ask.ChooseInAdvance(hand_id=hand.started.hand_id, street=hand.street)
            turns.check_choice(state, player_id, choice)
        return step


class _Hidden(Exception):
    """The rules need cards that the event does not show."""

    def __init__(self, seat: int) -> None:
        self.seat = seat


class _LoggedCards:
    """Deals what the event says. Whether the deck held that is checked with the hand's secret."""

    def __init__(self, state: TableState, event: Event) -> None:
        self._state = state
        self._event = event

    def draw(self, choices: int) -> int:
        ready = [seat.number for seat in ready_seats(self._state)]
        big_blind = self._event.hand_started.big_blind_seat
        return ready.index(big_blind) if big_blind in ready else 0

    def commit(self, number: int) -> ev.DeckCommitted:
        return self._event.deck_committed

    def seal_hole_cards(self, started: ev.HandStarted, number: int) -> None:
        for player, logged in zip(started.players, self._event.hand_started.players, strict=False):
            player.cards.CopyFrom(logged.cards)

    def hole_cards(self, started: ev.HandStarted, number: int, player: int) -> list[str]:
        if not self._event.HasField("cards_shown"):
            raise _Hidden(started.players[player].seat)
        return list(self._event.cards_shown.cards)

    def board(self, started: ev.HandStarted, number: int) -> list[str]:
        dealt = self._state.hand.board_cards if self._state.hand else 0
        return [""] * dealt + list(self._event.board_dealt.cards)


def _players_step(state: TableState, event: Event, kind: str) -> list[Event]:
    cause, acted = event.cause, event.player_acted
    if acted.origin == ev.ORIGIN_ADVANCE and (hand := state.live_hand) is not None:
        # The log does not say which choice it was. These two give all that any can.
        choice = ask.CHOICE_CALL_ANY if acted.paid else ask.CHOICE_CHECK_FOLD
        chosen = ask.ChooseInAdvance(
            hand_id=hand.started.hand_id, street=hand.street, choice=choice
        )
        return _own_step(state, event, kind, {cause.player_id: AdvanceChoice(chosen, cause)})
    command = command_behind(state, event)
    if command is None or not _is_new(state, cause):
        return []
    cards = _LoggedCards(state, event)
    return _caused(decide(state, cause.player_id, command, cards, event.time_ms), event, kind)


def _operators_step(state: TableState, event: Event) -> list[Event]:
    by: ev.Decision = getattr(event, _kind(event)).by
    if event.HasField("hand_voided"):
        ruling = Ruling(why=by.why, void_hand_id=event.hand_voided.hand_id)
    elif event.HasField("pause_ordered"):
        ruling = Ruling(why=by.why, pause=event.pause_ordered.paused)
    elif event.HasField("maintenance_ordered"):
        ruling = Ruling(why=by.why, maintenance=event.maintenance_ordered.on)
    elif event.HasField("stand_up_ordered"):
        ruling = Ruling(why=by.why, stand_up_player_id=event.stand_up_ordered.player_id)
    else:
        ruling = Ruling(why=by.why, close_after_hand=True)
    return decide_ruling(state, by.operator_id, ruling) if by.operator_id else []


def _own_step(
    state: TableState, event: Event, kind: str, choices: dict[str, AdvanceChoice]
) -> list[Event]:
    """The step that fits the event best, of those that can have been due."""
    cards, now_ms = _LoggedCards(state, event), event.time_ms
    best: list[Event] = []
    heard_ms: int | None = now_ms
    while heard_ms is not None:
        try:
            step = due(state, choices, cards, now_ms, heard_ms)
        except _Hidden as hidden:
            step = [Event(cards_mucked=ev.CardsMucked(seat=hidden.seat))]
        if step and step[0].WhichOneof("kind") == kind:
            if _same(step[0], event, kind):
                step[0] = event
                return step
            best = best or step
        heard_ms = _heard_before(state, heard_ms)
    return best


def _heard_before(state: TableState, heard_ms: int) -> int | None:
    """A clock of a player's may be found to have run out late, but never early."""
    passed = [deadline for deadline in state.players_deadlines_ms() if 0 < deadline <= heard_ms]
    return max(passed) - 1 if passed else None


def _is_new(state: TableState, cause: ev.Cause) -> bool:
    """A command that was logged before is answered from its receipt, and causes nothing more."""
    return bool(cause.command_id) and find_receipt(state, cause) is None


def _caused(step: list[Event], event: Event, kind: str) -> list[Event]:
    """The step, as the event's cause gives it."""
    if (
        step
        and step[0].WhichOneof("kind") == kind
        and getattr(step[0], kind) == getattr(event, kind)
    ):
        step[0] = event
    elif step:
        step[0].cause.CopyFrom(event.cause)
    return step


def _kind(event: Event) -> str:
    return event.WhichOneof("kind") or ""


def _same(right: Event, logged: Event, kind: str) -> bool:
    """Both are of that kind."""
    if (right.HasField("cause") or logged.HasField("cause")) and right.cause != logged.cause:
        return False
    if kind == "deck_replaced":
        right.deck_replaced.recovery_id = logged.deck_replaced.recovery_id  # It is random.
    return bool(getattr(right, kind) == getattr(logged, kind))


def _reason(kind: str) -> str:
    return _REASONS.get(kind, f"this {kind} is not what the rules give")


def _why_not(state: TableState, event: Event) -> str:
    """Only words a fault that the comparison has found: nothing here decides that there is one."""
    if event.HasField("hand_started") and state.is_stopped:
        return "a hand was dealt at a paused table"
    turn = state.hand.turn if state.hand else None
    timed_out = event.player_acted.origin == ev.ORIGIN_TIME_OUT
    if timed_out and turn is not None and event.time_ms < turn.bank_deadline_ms:
        return "the player was timed out before the deadline"
    return _reason(_kind(event))


def _difference(right: Event, logged: Event) -> str:
    kind = _kind(logged)
    due_part, logged_part = getattr(right, kind), getattr(logged, kind)
    for field in due_part.DESCRIPTOR.fields_by_name:
        if field in _FIELD_REASONS and getattr(due_part, field) != getattr(logged_part, field):
            return _FIELD_REASONS[field]
    return "the hand is not dealt as the rules say" if kind == "hand_started" else _reason(kind)
