"""What everybody may see of a table. This is an allow-list: a field that is not named here reaches
no player."""

from collections.abc import Iterable

from riverlog.cardroom.rules.blinds import anybody_waits
from riverlog.cardroom.state import Prompt, Seat, TableHand, TableState, Turn
from riverlog.v1 import game_pb2 as game
from riverlog.v1 import view_pb2 as view
from riverlog.v1.stream_pb2 import TableBatch

_BETTING = frozenset(("player_acted", "turn_started", "bet_returned", "board_dealt", "seed_given"))


def picture_of(state: TableState) -> TableBatch:
    """The table's public view now, with no happenings."""
    batch = TableBatch(invitation_hash=state.invitation_hash)
    batch.update.table_id = state.table_id
    batch.update.last_seq = state.seq
    _draw_table(state, batch.update.table)
    return batch


def picture_after(state: TableState, last_picture: bytes, kinds: Iterable[str]) -> TableBatch:
    """The same, for less work, given a serialised earlier one and the kinds of all events since."""
    hand = state.live_hand
    if hand is None or not _BETTING.issuperset(kinds):
        return picture_of(state)
    batch = TableBatch.FromString(last_picture)
    update = batch.update
    update.last_seq = state.seq
    del update.happenings[:]
    table = update.table
    table.pause_until_ms = state.pause_until_ms
    for drawn in table.seats[:]:
        if drawn.dealt_in:
            seat = state.seats[drawn.seat]
            drawn.time_bank_ms = seat.time_bank_ms
            _draw_stake(hand, hand.players[seat.sitting_id], drawn)
    drawn_hand = table.hand
    for field in ("board", "second_board", "pots", "turn"):
        drawn_hand.ClearField(field)
    _draw_play(hand, drawn_hand)
    return batch


def sealed_cards_of(state: TableState) -> bytes:
    """The latest hand's hole cards, as a serialised batch. Protobuf merges it into a picture."""
    batch = TableBatch()
    for player in state.hand.started.players if state.hand else ():
        batch.cards.add(seat=player.seat, player_id=player.player_id, cards=player.cards)
    return batch.SerializeToString()


def _draw_table(state: TableState, table: view.TableView) -> None:
    table.settings.CopyFrom(state.settings)
    table.creator_id = state.creator_id
    table.closed = state.closed
    table.paused = state.is_stopped
    table.closing = state.closing
    table.pause_until_ms = state.pause_until_ms
    if state.next_deck is not None:
        table.next_commitment = state.next_deck.commitment
    if state.hosting is not None:
        table.hosting.CopyFrom(state.hosting)
    if state.direction is not None:
        table.halt = state.direction.terms.halt
    if state.recovery is not None:
        table.recovery.CopyFrom(state.recovery)
    for number in sorted(state.seats):
        _draw_seat(state, state.seats[number], table.seats.add())
    if state.waiting:
        table.waiting_list.extend(state.waiting)
        for player_id, waiter in state.waiting.items():
            if waiter.offered_seat:
                table.seats.add(
                    seat=waiter.offered_seat,
                    player_id=player_id,
                    status=view.SEAT_STATUS_OFFERED,
                    deadline_ms=waiter.deadline_ms,
                )
        table.seats.sort(key=lambda seat: seat.seat)
    if state.hand is not None:
        _draw_hand(state.hand, state.hands, table.hand)
        table.hand.voided = table.hand.hand_id == state.voided_hand_id


def _draw_seat(state: TableState, seat: Seat, drawn: view.SeatView) -> None:
    drawn.seat = seat.number
    drawn.player_id = seat.player_id
    waits = bool(seat.wait_reason) and anybody_waits(state)
    drawn.status, drawn.deadline_ms = _status_of(seat, waits)
    if waits:
        drawn.wait_reason = seat.wait_reason
    drawn.stack = seat.stack
    drawn.incoming = seat.incoming
    drawn.time_bank_ms = seat.time_bank_ms
    drawn.auto_top_up_to = seat.auto_top_up_to
    if seat.straddles or seat.runs_twice or seat.removed:
        drawn.straddles, drawn.runs_twice = seat.straddles, seat.runs_twice
        drawn.removed = seat.removed
    hand = state.hand
    player = hand.players.get(seat.sitting_id) if hand else None
    if hand is None or player is None:
        return
    engine = hand.engine
    drawn.dealt_in = True
    if shown := engine.shown[player] or hand.shown_by_choice.get(player):
        drawn.shown_cards.extend(shown)
    _draw_stake(hand, player, drawn)


def _draw_stake(hand: TableHand, player: int, drawn: view.SeatView) -> None:
    engine = hand.engine
    drawn.folded = engine.folded[player] or engine.mucked[player]
    if hand.settled is None:
        drawn.stack = stack = engine.stacks[player]
        drawn.bet = engine.bets[player]
        drawn.to_call = hand.to_call(player)
        drawn.all_in = not stack


def _status_of(seat: Seat, waits: bool) -> tuple[view.SeatStatus.ValueType, int]:
    if seat.leaving:
        return view.SEAT_STATUS_LEAVING, 0
    if not seat.funded:
        return view.SEAT_STATUS_BUYING_IN, 0
    if seat.prompt is Prompt.ASKED:
        return view.SEAT_STATUS_ASKED_TO_TOP_UP, seat.prompt_deadline_ms
    if seat.prompt is Prompt.ACCEPTED:
        return view.SEAT_STATUS_TOPPING_UP, seat.prompt_deadline_ms
    if seat.sit_out_deadline_ms or seat.absent:
        return view.SEAT_STATUS_SITTING_OUT, seat.sit_out_deadline_ms
    if waits:
        return view.SEAT_STATUS_WAITING_FOR_BIG_BLIND, 0
    return view.SEAT_STATUS_PLAYING, 0


def _draw_hand(hand: TableHand, number: int, drawn: view.HandView) -> None:
    started = hand.started
    drawn.hand_id = started.hand_id
    drawn.number = number
    drawn.commitment = started.commitment
    drawn.button_seat = hand.seats[-1]
    drawn.small_blind_seat = started.small_blind_seat
    drawn.big_blind_seat = started.big_blind_seat
    drawn.straddle_seat = started.straddle_seat
    drawn.hole_card_count = hand.engine.variant.hole_cards
    _draw_play(hand, drawn)


def _draw_play(hand: TableHand, drawn: view.HandView) -> None:
    engine = hand.engine
    drawn.street = hand.street
    drawn.board.extend(engine.board)
    if engine.second_board is not None:
        drawn.run_twice = True
        drawn.second_board.extend(engine.second_board)
    drawn.total_pot = sum(engine.paid)
    if hand.settled is not None:
        drawn.over = True
        drawn.results.extend(hand.settled.pots)
        return
    for pot in engine.pots():
        drawn.pots.add(amount=pot.amount, seats=[hand.seats[player] for player in pot.players])
    if hand.turn is not None:
        _draw_turn(hand, hand.turn, drawn.turn)


def _draw_turn(hand: TableHand, turn: Turn, drawn: view.Turn) -> None:
    drawn.id = turn.id
    drawn.seat = turn.seat
    drawn.deadline_ms = turn.deadline_ms
    drawn.bank_deadline_ms = turn.bank_deadline_ms
    engine, player = hand.engine, hand.seats.index(turn.seat)
    call, least, most = engine.options()
    drawn.actions.add(kind=game.ACTION_KIND_FOLD)
    if call:
        drawn.actions.add(kind=game.ACTION_KIND_CALL, min_amount=call, max_amount=call)
    else:
        drawn.actions.add(kind=game.ACTION_KIND_CHECK)
    if least is not None and most is not None:
        kind = game.ACTION_KIND_RAISE if engine.bet else game.ACTION_KIND_BET
        drawn.actions.add(kind=kind, min_amount=least, max_amount=most)
    whole = engine.bets[player] + engine.stacks[player]
    if most == whole or call == engine.stacks[player]:
        drawn.actions.add(kind=game.ACTION_KIND_ALL_IN, min_amount=whole, max_amount=whole)
