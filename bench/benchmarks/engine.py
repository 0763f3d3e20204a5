"""`engine` and `omaha`: the same six-handed hands through our engine and through pokerkit."""

import random
import time
from collections.abc import Callable
from typing import NamedTuple

from pokerkit import Automation, Mode, NoLimitTexasHoldem, PotLimitOmahaHoldem

from bench.figures import Figures, ratio
from bench.stack import Failed
from riverlog.cardroom.proto_mapping import KINDS
from riverlog.holdem import DECK, HOLDEM, OMAHA, Hand, MinRaise, Move, Phase, Variant
from riverlog.v1 import events_pb2 as ev

_ROUNDS = 3
_STAKE = 120
"""Any pot of whole small blinds splits evenly, so the rules for odd chips cannot differ."""
_STACKS = [100 * _STAKE] * 6
_BLINDS = [_STAKE // 2, _STAKE, 0, 0, 0, 0]
_PEERS = {HOLDEM: NoLimitTexasHoldem.create_state, OMAHA: PotLimitOmahaHoldem.create_state}
_DEALING = (Automation.HOLE_DEALING, Automation.BOARD_DEALING, Automation.CARD_BURNING)
_AUTOMATIONS = tuple(step for step in Automation if step not in _DEALING)


class Script(NamedTuple):
    variant: Variant
    holes: list[list[str]]
    streets: list[list[str]]
    moves: list[tuple[int, Move, int]]


def _new_hand(variant: Variant) -> Hand:
    return Hand(
        _STACKS, blinds=_BLINDS, big_blind=_STAKE, variant=variant, min_raise=MinRaise.STANDARD
    )


def _script(variant: Variant, chance: random.Random) -> Script:
    each = variant.hole_cards
    cards = chance.sample(DECK, 5 + len(_STACKS) * each)
    holes = [cards[at : at + each] for at in range(5, len(cards), each)]
    script = Script(variant, holes, [cards[:3], cards[3:4], cards[4:5]], [])
    hand = _new_hand(variant)
    streets = iter(script.streets)
    while hand.phase in (Phase.BETTING, Phase.DEALING):
        if (player := hand.to_act) is None:
            hand.deal(next(streets))
            continue
        (call, least, _), draw = hand.options(), chance.random()
        move, amount = Move.CALL if call else Move.CHECK, 0
        if call and draw < 0.45:
            move = Move.FOLD
        elif least and draw > 0.88:
            move, amount = Move.RAISE, least
        hand.act(player, move, amount)
        script.moves.append((player, move, amount))
    return script


def _ours(script: Script) -> list[int]:
    hand, moves, streets = _new_hand(script.variant), iter(script.moves), iter(script.streets)
    started = ev.HandStarted()
    for seat, stack in enumerate(_STACKS):
        started.players.add(seat=seat, stack=stack)
    events = [ev.Event(hand_started=started)]
    while hand.phase is not Phase.OVER:
        if (player := hand.to_act) is None:
            hand.deal(cards := next(streets))
            events.append(ev.Event(board_dealt=ev.BoardDealt(cards=cards)))
        elif hand.phase is Phase.BETTING:
            move, paid, to, all_in = hand.act(*next(moves))
            acted = ev.PlayerActed(seat=player, kind=KINDS[move], paid=paid, to=to, all_in=all_in)
            events.append(ev.Event(player_acted=acted))
        elif hand.must_show(player, cards := script.holes[player]):
            hand.show(player, cards)
            events.append(ev.Event(cards_shown=ev.CardsShown(seat=player, cards=cards)))
        else:
            hand.muck(player)
            events.append(ev.Event(cards_mucked=ev.CardsMucked(seat=player)))
    stacks, settled = list(hand.settle().stacks), ev.HandSettled()
    for seat, stack in enumerate(stacks):
        settled.nets.add(seat=seat, net=stack - _STACKS[seat])
    events.append(ev.Event(hand_settled=settled))
    return stacks


def _pokerkit(script: Script) -> list[int]:
    state = _PEERS[script.variant](
        _AUTOMATIONS, True, 0, _BLINDS, _STAKE, _STACKS, len(_STACKS), mode=Mode.CASH_GAME
    )
    for cards in script.holes:
        state.deal_hole("".join(cards))
    moves, streets = iter(script.moves), iter(script.streets)
    while state.status:
        if state.actor_index is None:
            state.burn_card("??")
            state.deal_board("".join(next(streets)))
            continue
        _, move, amount = next(moves)
        if move is Move.FOLD:
            state.fold()
        elif move is Move.RAISE:
            state.complete_bet_or_raise_to(amount)
        else:
            state.check_or_call()
    return state.stacks


def _timed(play: Callable[[Script], list[int]], scripts: list[Script]) -> float:
    started = time.perf_counter()
    for script in scripts:
        play(script)
    return time.perf_counter() - started


async def run(variant: Variant, scale: float) -> Figures:
    chance = random.Random(1)
    scripts = [_script(variant, chance) for _ in range(round(1_000 * scale))]
    if any(_ours(script) != _pokerkit(script) for script in scripts):
        raise Failed("The two engines paid a hand differently.")
    actions = sum(len(script.moves) for script in scripts)
    rounds = [(_timed(_ours, scripts), _timed(_pokerkit, scripts)) for _ in range(_ROUNDS)]
    ours_s, peer_s = map(min, zip(*rounds, strict=True))
    return ratio(actions / ours_s, actions / peer_s)
