"""Runs the rules again over one table's events, with the code that dealt them.

`evolve` refuses what is illegal. This adds what is legal but not what the table would have done:
the wrong players dealt in, a pot to the wrong hand, a card that the committed deck does not hold.
"""

from riverlog.cardroom.blinds import next_lineup
from riverlog.cardroom.dealer import dealt_cards
from riverlog.cardroom.dealing import settlement_of
from riverlog.cardroom.evolve import evolve
from riverlog.cardroom.seating import due_for_seats
from riverlog.cardroom.state import TableHand, TableState
from riverlog.fairness import deck
from riverlog.holdem import Phase, evaluate
from riverlog.ids import hand_id_of
from riverlog.log import BrokenLog
from riverlog.v1 import events_pb2 as ev
from riverlog.v1 import game_pb2 as game
from riverlog.verifier.findings import Findings


class RulesCheck:
    def __init__(self, table_id: str, findings: Findings) -> None:
        self._state: TableState | None = TableState(table_id)
        """None after an event that cannot be applied."""
        self._table_id = table_id
        self._findings = findings
        self._card_events: list[ev.Event] = []
        self._dealt: list[str] | None = None
        """The last hand's deck, once its secret is known."""

    def check(self, event: ev.Event, secret: bytes | None) -> None:
        """`secret` comes with a `HandSettled`, where the cards are to be checked."""
        state = self._state
        if state is None:
            return
        try:
            fault = _fault_before(state, event)
            evolve(state, event)
            if fault:
                self._findings.add(self._table_id, event.seq, fault)
            if state.hand is not None:
                self._follow_cards(state.hand, event, secret)
        except BrokenLog as error:
            self._findings.add(self._table_id, event.seq, str(error))
            self.give_up()
        except (LookupError, ValueError, ArithmeticError, StopIteration) as error:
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


def _fault_before(state: TableState, event: ev.Event) -> str | None:
    """What is wrong with an event, judged by the state that it finds."""
    kind, hand = event.WhichOneof("kind"), state.live_hand
    if event.hand != state.hands + (kind == "hand_started"):
        return "the event names the wrong hand"
    if kind == "hand_started":
        return _start_fault(state, event.hand_started)
    if kind in ("buy_in_requested", "cashed_out"):
        return _consent_fault(state, event)
    if hand is None:
        return None
    if kind in ("turn_started", "clock_restarted"):
        return _clock_fault(state, hand, event)
    if kind == "player_acted":
        return _action_fault(state, hand, event)
    if kind == "hand_settled" and hand.engine.phase is Phase.OVER:
        right = settlement_of(hand, event.hand_settled.ledger_number)
        return None if event.hand_settled == right else "the payout is not what the rules give"
    return None


def _start_fault(state: TableState, started: ev.HandStarted) -> str | None:
    if started.settings != state.settings:
        return "the hand's settings are not the table's"
    if started.hand_id != hand_id_of(state.table_id, state.hands + 1):
        return "the hand has the wrong id"
    seeds = [(seat.number, seat.seed) for seat in state.clockwise_from(0) if seat.seed]
    if [(seed.seat, seed.value) for seed in started.seeds] != seeds:
        return "the hand's seeds are not the ones that the players gave"
    logged = (
        [(player.seat, player.player_id) for player in started.players],
        started.small_blind_seat,
        started.big_blind_seat,
    )
    # A table's first big blind is drawn, so then any draw will do.
    for drawn in range(1 if state.hands else len(state.seats)):
        lineup = next_lineup(state, drawn.__mod__)
        if lineup and logged == (
            [(seat.number, seat.player_id) for seat in lineup.seats],
            lineup.small_blind.number,
            lineup.big_blind.number,
        ):
            return None
    return "the players or the blinds are not the ones that the rules give"


def _consent_fault(state: TableState, event: ev.Event) -> str | None:
    """Chips come to a seat or leave it at its player's word, or because a rule says so now."""
    kind = event.WhichOneof("kind") or ""
    moved = getattr(event, kind)
    if event.HasField("cause"):
        seat = state.seats.get(moved.seat)
        right = event.cause.player_id == moved.player_id == (seat or moved).player_id
    else:
        right = moved == getattr(
            due_for_seats(state, event.time_ms, event.time_ms) or ev.Event(), kind
        )
    return None if right else "the player did not ask for this move of chips, and no rule did"


def _clock_fault(state: TableState, hand: TableHand, event: ev.Event) -> str | None:
    if hand.engine.to_act is None:
        return "a clock runs with nobody to act"
    seat = state.seats[hand.seats[hand.engine.to_act]]
    clock = event.turn_started if event.HasField("turn_started") else event.clock_restarted
    deadline_ms = event.time_ms + state.settings.timing.turn_ms
    if (clock.deadline_ms, clock.bank_deadline_ms) != (
        deadline_ms,
        deadline_ms + seat.time_bank_ms,
    ):
        return "the clock is not the one that the table's settings give"
    return None


def _action_fault(state: TableState, hand: TableHand, event: ev.Event) -> str | None:
    acted, turn = event.player_acted, hand.turn
    if turn is None or turn.seat != acted.seat:
        return "the player acted with no turn"
    used_ms = min(event.time_ms, turn.bank_deadline_ms) - turn.deadline_ms
    if acted.time_bank_used_ms != max(used_ms, 0):
        return "the time bank was charged for time that was not used"
    seat = state.seats[acted.seat]
    folded = acted.kind == game.ACTION_KIND_FOLD
    match acted.origin:
        case ev.ORIGIN_PLAYER | ev.ORIGIN_ADVANCE:
            own = event.cause.player_id == seat.player_id
            return None if own else "the action did not come from the seat's player"
        case ev.ORIGIN_TIME_OUT:
            if event.time_ms < turn.bank_deadline_ms:
                return "the player was timed out before the deadline"
            if acted.paid or folded != bool(hand.to_call(hand.seats.index(acted.seat))):
                return "a time-out did not check or fold as the rules say"
            return None
        case ev.ORIGIN_LEAVING if seat.leaving and folded:
            return None
    return "the table acted for a player without cause"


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
