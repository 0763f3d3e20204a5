"""Holding what a record's pots paid against what the engine pays.

Sites place odd chips in their own ways. So each share may be as low as it is with no odd chip, and
as high as it is with all of them, as long as the wins add up exactly.
"""

from riverlog.history.amounts import Chip, as_text
from riverlog.history.record import Record, Wins
from riverlog.history.verdict import Status, Verdict
from riverlog.holdem import Hand, PotAward
from riverlog.holdem.pots import spread_rake


def judge_wins(record: Record, wins: Wins, chip: Chip, hand: Hand) -> Verdict:
    """The hand must be over."""

    def told(chips: int) -> str:
        return as_text(chip.amount(chips))

    pots, recorded = hand.pots(), [chip.count(won) for won in wins.by_player]
    rakes, in_pots = [chip.count(rake) for rake in wins.rakes], sum(hand.paid)
    paid_out = sum(recorded) + sum(rakes)
    if len(rakes) != len(pots) or any(r > pot.amount for r, pot in zip(rakes, pots, strict=True)):
        rakes = spread_rake(min(sum(rakes), in_pots), pots)  # The record merges or cuts pots.
    settlement = hand.settle_raked(rakes)
    runs = [settlement.pots[index :: len(pots)] for index in range(len(pots))]
    faults = []
    for player, name in enumerate(record.names):
        shares = [_bounds(halves, player) for halves in runs]
        if not sum(least for least, _ in shares) <= recorded[player] <= sum(m for _, m in shares):
            ours = settlement.stacks[player] - hand.stacks[player]
            faults.append(f"{name} wins {told(ours)}, not {told(recorded[player])}")
    if paid_out != in_pots:
        faults.append(f"the pots hold {told(in_pots)}, but wins and rake come to {told(paid_out)}")
    return Verdict(
        status=Status.MISMATCH if faults else Status.OK,
        finishing_stacks=tuple(map(chip.amount, settlement.stacks)),
        error="; ".join(faults) or None,
    )


def _bounds(runs: tuple[PotAward, ...], player: int) -> tuple[int, int]:
    """The least and the most of one pot, whichever run and whichever winner get the odd chips."""
    parts = [run.amount - run.rake for run in runs]
    bounds = []
    for order in (parts, parts[::-1]):
        least = odd = 0
        for run, part in zip(runs, order, strict=True):
            if any(winner == player for winner, _ in run.shares):
                least += part // len(run.shares)
                odd += part % len(run.shares)
        bounds += [least, least + odd]
    return min(bounds), max(bounds)
