"""Runs the rules again over one table's events, with the code that dealt them.

`evolve` refuses what is illegal, and `StepCheck` what is legal but not what the table would have
done. This adds the cards: a board or a shown hand that the committed deck does not hold, and a muck
of cards that the engine would have had shown. These wait for the secret, which ends the hand.
"""

from typing import NamedTuple

from riverlog.cardroom.dealer import deal_of
from riverlog.cardroom.evolve import check_place, evolve_next
from riverlog.cardroom.state import TableHand, TableState
from riverlog.fairness import deck
from riverlog.holdem import Hand, IllegalAction
from riverlog.log import BrokenLog
from riverlog.v1 import events_pb2 as ev
from riverlog.verifier.findings import Findings
from riverlog.verifier.steps import StepCheck

NO_SENSE = (LookupError, ValueError, ArithmeticError, StopIteration)
"""What the rules raise on an event that names things that are not there."""
_SHOWING_CARDS = frozenset(("board_dealt", "cards_shown", "cards_mucked"))
_ABOUT_CARDS = _SHOWING_CARDS | {"hand_started", "hand_settled"}


class _CardEvent(NamedTuple):
    event: ev.Event
    board_before: int
    before_muck: Hand | None
    """The engine as a muck found it."""


class RulesCheck:
    def __init__(self, table_id: str, findings: Findings) -> None:
        self._state: TableState | None = TableState(table_id)
        """None after an event that cannot be applied."""
        self._table_id = table_id
        self._findings = findings
        self._steps = StepCheck()
        self._card_events: list[_CardEvent] = []
        """Those that wait for the secret."""
        self._dealt: deck.Deal[str] | None = None
        """The last hand's cards, once its secret is known."""

    @property
    def broken(self) -> bool:
        return self._state is None

    def check(self, event: ev.Event, secret: bytes | None) -> None:
        """`secret` comes with a `HandSettled`, where the cards are to be checked."""
        if self._state is None:
            return
        try:
            check_place(self._state, event)
        except BrokenLog as error:
            self._findings.add(self._table_id, event.seq, str(error))
            self.give_up()
        self.check_next(event, event.WhichOneof("kind") or "", secret)

    def check_next(self, event: ev.Event, kind: str, secret: bytes | None) -> None:
        """For a caller who knows the event's kind, and that it is this table's next."""
        state = self._state
        if state is None:
            return
        try:
            fault = self._steps.fault(state, event, kind)
        except NO_SENSE as error:
            fault = f"the rules cannot follow: {error!r}"  # `evolve` may say it better.
        if kind in _SHOWING_CARDS and state.hand is not None:
            before_muck = state.hand.engine.copy() if kind == "cards_mucked" else None
            self._card_events.append(_CardEvent(event, state.hand.board_cards, before_muck))
        try:
            evolve_next(state, event, kind)
            state.invitation_hash = b""  # The log has no codes to check against it.
            if fault:
                self._findings.add(self._table_id, event.seq, fault)
            if kind in _ABOUT_CARDS and state.hand is not None:
                self._follow_cards(state.hand, event, kind, secret)
        except BrokenLog as error:
            self._findings.add(self._table_id, event.seq, str(error))
            self.give_up()
        except NO_SENSE as error:
            self._findings.add(self._table_id, event.seq, f"the rules cannot follow: {error!r}")
            self.give_up()

    def give_up(self) -> None:
        if self._state is not None:
            self._findings.skipped[
                "the rules, at a table whose log cannot be replayed further"
            ] += 1
        self._state = None

    def _follow_cards(
        self, hand: TableHand, event: ev.Event, kind: str, secret: bytes | None
    ) -> None:
        match kind:
            case "hand_started":
                self._card_events, self._dealt = [], None
            case "hand_settled" if secret:
                self._dealt = self._open_deck(hand, event, secret)
        if self._dealt is not None:
            for kept in self._card_events:
                if fault := _card_fault(hand, self._dealt, kept):
                    self._findings.add(self._table_id, kept.event.seq, fault)
            self._card_events = []

    def _open_deck(self, hand: TableHand, event: ev.Event, secret: bytes) -> deck.Deal[str] | None:
        # A secret gives a permutation, so a matching commitment proves 52 different cards.
        context = deck.hand_context(self._table_id, event.hand)
        order = deck.hidden_order(secret, context)
        if deck.commitment_of(deck.card_hashes(secret, context, order)) == hand.started.commitment:
            return deal_of(order, hand.started)
        self._findings.add(self._table_id, event.seq, "the secret does not give the commitment")
        return None


def _card_fault(hand: TableHand, dealt: deck.Deal[str], kept: _CardEvent) -> str | None:
    event = kept.event
    if event.HasField("board_dealt"):
        cards = list(event.board_dealt.cards)
        right = (dealt.board + dealt.second_run)[kept.board_before :][: len(cards)] == cards
        return None if right else "the board is not the one that the committed deck gives"
    player = hand.seats.index(event.cards_shown.seat or event.cards_mucked.seat)
    cards = dealt.hole_cards[player]
    if kept.before_muck is None:
        right = cards == list(event.cards_shown.cards)
        return None if right else "the shown cards are not the ones that the committed deck gives"
    try:
        must_show = kept.before_muck.must_show(player, cards)
    except IllegalAction:
        return None  # One of the cards was logged elsewhere, which has its own finding.
    return "a hand that would have won was mucked" if must_show else None
