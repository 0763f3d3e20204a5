"""How a prize pool is shared."""

from collections.abc import Sequence
from functools import lru_cache
from math import lcm

from riverlog.v1.tournament_pb2 import TournamentPlan

_PERCENTAGES = ((3, (100,)), (6, (65, 35)), (20, (50, 30, 20)))
"""For up to so many entries."""
_PAID_PERCENT = 15


def pool_of(plan: TournamentPlan, entries: int) -> int:
    return max(plan.buy_in * entries, plan.guarantee)


def prizes_for(plan: TournamentPlan, entries: int, left: int) -> tuple[int, ...]:
    """The winner's first, if entry closed now. They add up to the pool."""
    pool, own = pool_of(plan, entries), tuple(plan.prizes_bp)
    return _cut(pool, own or _house_shares(pool, plan.buy_in, entries), max(left, 1))


def share_out(total: int, weights: Sequence[int]) -> list[int]:
    """In proportion. What is left over goes one WIN each to the first."""
    whole = sum(weights)
    shares = [total * weight // whole for weight in weights]
    odd = total - sum(shares)
    return [share + (place < odd) for place, share in enumerate(shares)]


@lru_cache(maxsize=256)
def _house_shares(pool: int, buy_in: int, entries: int) -> tuple[int, ...]:
    for most, percentages in _PERCENTAGES:
        if entries <= most:
            return percentages
    places = range(1, -(-entries * _PAID_PERCENT // 100) + 1)
    least, common = buy_in * 3 // 2, lcm(*places)
    on_top = _scaled(pool - least * len(places), [common // place for place in places])
    return tuple(least + amount for amount in on_top)


def _cut(pool: int, shares: Sequence[int], places: int) -> tuple[int, ...]:
    return tuple(_scaled(pool, shares[:places]))


def _scaled(total: int, shares: Sequence[int]) -> list[int]:
    """Each rounded down, with what is left over going to the first."""
    whole = sum(shares)
    amounts = [total * share // whole for share in shares]
    amounts[0] += total - sum(amounts)
    return amounts
