"""How a bot plays: loosely, by a rough guess at its hand, and only with the actions on offer.

The aim is variety, not profit. Uneven stacks and frequent all-ins are what make side pots.
"""

from collections.abc import Sequence
from itertools import combinations
from random import Random

from riverlog.holdem import HOLDEM, Variant, rank_of
from riverlog.v1 import game_pb2 as game
from riverlog.v1.view_pb2 import HandView, LegalAction

_VALUES = "23456789TJQKA"
_BUY_IN_STAKES = (10, 12, 15, 20, 30, 40, 60, 100, 200)
_POT_SHARES = (0.0, 0.5, 0.75, 1.0)
_STRENGTH_BY_RANK = (0.15, 0.5, 0.7, 0.8)
_MADE_HAND_STRENGTH = 0.95


def choose_buy_in(dice: Random, settings: game.TableSettings) -> int:
    """Seldom a round number, so that pots also split unevenly."""
    wanted = dice.choice(_BUY_IN_STAKES) * settings.stake + dice.randrange(settings.stake)
    return max(settings.min_buy_in, min(wanted, settings.max_buy_in))


def choose_action(
    dice: Random, hand: HandView, cards: Sequence[str], boldness: float, variant: Variant = HOLDEM
) -> tuple[game.ActionKind.ValueType, int]:
    """`boldness` is the chance of going all-in, or to the pot limit, with a fair hand."""
    legal = {action.kind: action for action in hand.turn.actions}
    mood = _strength(variant, cards, hand.board) + dice.uniform(-0.25, 0.25)
    wager = legal.get(game.ACTION_KIND_BET) or legal.get(game.ACTION_KIND_RAISE)
    may_go_all_in = game.ACTION_KIND_ALL_IN in legal
    if (may_go_all_in or wager is not None) and mood > 0.5 and dice.random() < boldness:
        if may_go_all_in or wager is None:
            return game.ACTION_KIND_ALL_IN, 0
        return wager.kind, wager.max_amount
    if wager is not None and mood > 0.72:
        return wager.kind, _size(dice, wager, hand.total_pot)
    if game.ACTION_KIND_CHECK in legal:
        return game.ACTION_KIND_CHECK, 0
    price = legal[game.ACTION_KIND_CALL].min_amount
    if mood > 0.25 + 0.6 * price / (hand.total_pot + price):
        return game.ACTION_KIND_CALL, 0
    return game.ACTION_KIND_FOLD, 0


def _strength(variant: Variant, cards: Sequence[str], board: Sequence[str]) -> float:
    """From 0 to 1."""
    if board:
        rank = rank_of(variant.strength(cards, board))
        made = rank > len(_STRENGTH_BY_RANK)
        return _MADE_HAND_STRENGTH if made else _STRENGTH_BY_RANK[rank - 1]
    return max(map(_strength_of_two, combinations(cards, 2)))


def _strength_of_two(cards: Sequence[str]) -> float:
    low, high = sorted(_VALUES.index(card[0]) for card in cards)
    if low == high:
        return 0.55 + high / 30
    return 0.1 + (2 * high + low) / 65 + 0.05 * (cards[0][1] == cards[1][1])


def _size(dice: Random, wager: LegalAction, pot: int) -> int:
    return min(wager.max_amount, wager.min_amount + int(dice.choice(_POT_SHARES) * pot / 2))
