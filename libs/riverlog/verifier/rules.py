"""Runs the rules again over one table's events, with the code that dealt them.

`evolve` refuses what is illegal, and `StepCheck` what is legal but not what the table would have
done. This adds the cards: a board or a shown hand that the committed deck does not hold.
"""

from riverlog.cardroom.dealer import dealt_cards
from riverlog.cardroom.evolve import evolve
from riverlog.cardroom.state import TableHand, TableState
from riverlog.fairness import deck
from riverlog.holdem import evaluate
from riverlog.log import BrokenLog
from riverlog.v1 import events_pb2 as ev
from riverlog.v1 import game_pb2 as game
from riverlog.verifier.findings import Findings
from riverlog.verifier.steps import StepCheck

_NO_SENSE = (LookupError, ValueError, ArithmeticError, StopIteration)
"""What the rules raise on an event that names things that are not there."""


class RulesCheck:
    def __init__(self, table_id: str, findings: Findings) -> None:
        self._state: TableState | None = TableState(table_id)
        """None after an event that cannot be applied."""
        self._table_id = table_id
        self._findings = findings
        self._steps = StepCheck()
        self._card_events: list[ev.Event] = []
        self._dealt: list[str] | None = None
        """The last hand's deck, once its secret is known."""

    @property
    def broken(self) -> bool:
        return self._state is None

    def check(self, event: ev.Event, secret: bytes | None) -> None:
        """`secret` comes with a `HandSettled`, where the cards are to be checked."""
        state = self._state
        if state is None:
            return
        try:
            fault = self._steps.fault(state, event)
        except _NO_SENSE as error:
            fault = f"the rules cannot follow: {error!r}"  # `evolve` may say it better.
        try:
            evolve(state, event)
            state.invitation_hash = b""  # The log has no codes to check against it.
            if fault:
                self._findings.add(self._table_id, event.seq, fault)
            if state.hand is not None:
                self._follow_cards(state.hand, event, secret)
        except BrokenLog as error:
            self._findings.add(self._table_id, event.seq, str(error))
            self.give_up()
        except _NO_SENSE as error:
            self._findings.add(self._table_id, event.seq, f"the rules cannot follow: {error!r}")
            self.give_up()

    def give_up(self) -> None:
        if self._state is not None:
            self._findings.skipped[
                "the rules, at a table whose log cannot be replayed further"
            ] += 1
        self._state = None

    def _follow_cards(self, hand: TableHand, event: ev.Event, secret: bytes | None) -> None:
        match event.WhichOneof("kind"):
            case "hand_started":
                self._card_events, self._dealt = [], None
            case "board_dealt" | "cards_shown" | "cards_mucked":
                self._card_events.append(event)
            case "hand_settled" if secret:
                self._dealt = self._open_deck(hand, event, secret)
            case _:
                return
        if self._dealt is not None:
            for shown in self._card_events:
                if fault := _card_fault(hand, self._dealt, shown):
                    self._findings.add(self._table_id, shown.seq, fault)
            self._card_events = []

    def _open_deck(self, hand: TableHand, event: ev.Event, secret: bytes) -> list[str] | None:
        # A secret gives a permutation, so a matching commitment proves 52 different cards.
        context = deck.hand_context(self._table_id, event.hand)
        order = deck.hidden_order(secret, context)
        if deck.commitment_of(deck.card_hashes(secret, context, order)) == hand.started.commitment:
            return dealt_cards(order, hand.started)
        self._findings.add(self._table_id, event.seq, "the secret does not give the commitment")
        return None


def _card_fault(hand: TableHand, dealt: list[str], event: ev.Event) -> str | None:
    count, engine = len(hand.seats), hand.engine
    if event.HasField("board_dealt"):
        board = [dealt[slot] for slot in deck.board_slots(count)]
        streets = {game.STREET_FLOP: board[:3], game.STREET_TURN: board[3:4]}
        right = streets.get(event.board_dealt.street, board[4:]) == list(event.board_dealt.cards)
        return None if right else "the board is not the one that the committed deck gives"
    player = hand.seats.index(event.cards_shown.seat or event.cards_mucked.seat)
    cards = [dealt[slot] for slot in deck.hole_slots(player, count)]
    if event.HasField("cards_shown"):
        right = cards == list(event.cards_shown.cards)
        return None if right else "the shown cards are not the ones that the committed deck gives"
    if set(cards) & set(engine.board):
        return None  # The board is false, and has its own finding.
    strength = evaluate([*cards, *engine.board])
    for pot in engine.pots():
        rivals = [shown for rival in pot.players if (shown := engine.shown[rival])]
        if player in pot.players and all(evaluate([*r, *engine.board]) <= strength for r in rivals):
            return "a hand that would have won was mucked"
    return None
