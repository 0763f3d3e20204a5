"""Cutting the chips into pots, raking them, and sharing each among its winners."""

from collections.abc import Sequence
from typing import NamedTuple


class Pot(NamedTuple):
    """Chips, and the players who paid into them in full and have not folded."""

    amount: int
    players: tuple[int, ...]


class PotAward(NamedTuple):
    """A pot paid out. `amount` is before rake, and `shares` holds (winner, chips).

    With two runs it is half a pot, and `run` is 1 or 2. The first half bears all the rake.
    """

    amount: int
    rake: int
    players: tuple[int, ...]
    shares: tuple[tuple[int, int], ...]
    run: int = 0


class Settlement(NamedTuple):
    """The end of a hand: its pots, by run and main pot first, the rake, and the last stacks."""

    pots: tuple[PotAward, ...]
    rake: int
    stacks: tuple[int, ...]


def cut_pots(
    staked: Sequence[int], dead: int, live: Sequence[int], all_in: Sequence[int]
) -> list[Pot]:
    """Cut what each player has `staked` at every live all-in. `dead` chips join the main pot."""
    pots: list[Pot] = []
    players = tuple(live)
    taken = 0
    for level in sorted({staked[player] for player in all_in}):
        others = tuple(p for p in players if p not in all_in or staked[p] > level)
        if not others:
            break
        reached = dead + sum(min(chips, level) for chips in staked)
        if reached > taken:
            pots.append(Pot(reached - taken, players))
        players, taken = others, reached
    if rest := dead + sum(staked) - taken:
        pots.append(Pot(rest, players))
    return pots


def spread_rake(rake: int, pots: Sequence[Pot]) -> list[int]:
    """Each pot's part of the rake, in proportion.

    Chips left by rounding down come from the pots with the largest remainders, the earlier first.
    """
    if not rake:
        return [0] * len(pots)
    total = sum(pot.amount for pot in pots)
    parts = [rake * pot.amount // total for pot in pots]
    by_remainder = sorted(range(len(pots)), key=lambda index: -(rake * pots[index].amount % total))
    for index in by_remainder[: rake - sum(parts)]:
        parts[index] += 1
    return parts


def split(amount: int, winners: Sequence[int]) -> tuple[tuple[int, int], ...]:
    """Equal shares. Odd chips go one each to the winners, who are listed from the button's left."""
    share, odd = divmod(amount, len(winners))
    return tuple([(winner, share + (place < odd)) for place, winner in enumerate(winners)])
