"""Holding a record's finishing stacks against what the engine pays, or could pay."""

from collections.abc import Sequence

from riverlog.history.amounts import UNKNOWN_STACK, Chip, as_text
from riverlog.history.record import Record
from riverlog.history.unknown_cards import Showdown
from riverlog.history.verdict import Status, Unreadable, Unsupported, Verdict
from riverlog.holdem import Hand
from riverlog.holdem.hand import WHOLE_BP
from riverlog.holdem.pots import Pot, spread_rake


class Result:
    """Reads the hand as it stands at each call."""

    def __init__(self, record: Record, chip: Chip, hand: Hand) -> None:
        self._record = record
        self._chip = chip
        self._hand = hand

    def pots_at_stake(self) -> list[Pot]:
        """After rake, each with the players who can still win it."""
        pots = self._hand.pots()
        raked = zip(pots, spread_rake(self._rake(), pots), strict=True)
        return [Pot(pot.amount - rake, self._claimants(pot)) for pot, rake in raked]

    def could_pay(self, showdown: Showdown) -> bool:
        chip, recorded = self._chip, self._record.finishing_stacks
        if recorded is None:
            return True
        winnings = [
            None if start is None or end is None else chip.count_exactly(end) - behind
            for start, end, behind in zip(
                self._record.stacks, recorded, self._hand.stacks, strict=True
            )
        ]
        return showdown.could_pay(winnings)

    def unexplained(self, showdown: Showdown) -> Verdict:
        """A mismatch in which the stacks that unknown cards would decide stay unknown."""
        stacks = [
            UNKNOWN_STACK if p in showdown.contenders else behind + showdown.certain_winnings(p)
            for p, behind in enumerate(self._hand.stacks)
        ]
        return self._mismatch(stacks, ["no hidden cards could give the recorded stacks"])

    def judge_payout(self) -> Verdict:
        """The hand must be over."""
        stacks = self._hand.settle(WHOLE_BP, rake_cap=self._rake()).stacks
        if self.differences(stacks):
            return self._mismatch(stacks, [])
        amounts = tuple(map(self._chip.known_amount, stacks))
        return Verdict(status=Status.OK, finishing_stacks=amounts)

    def _mismatch(self, stacks: Sequence[int], faults: list[str]) -> Verdict:
        error = "; ".join([*faults, *self.differences(stacks), *self._imbalance()])
        amounts = tuple(map(self._chip.known_amount, stacks))
        return Verdict(status=Status.MISMATCH, finishing_stacks=amounts, error=error)

    def differences(self, stacks: Sequence[int]) -> list[str]:
        chip, recorded = self._chip, self._record.finishing_stacks or ()
        return [
            f"{self._record.names[player]} finishes with {as_text(ours)}, not {as_text(theirs)}"
            for player, (chips, theirs) in enumerate(zip(stacks, recorded, strict=False))
            if (ours := chip.known_amount(chips)) is not None
            and theirs is not None
            and not chip.is_within_one(chips, theirs)
        ]

    def _imbalance(self) -> list[str]:
        record = self._record
        ends = [end for end in record.finishing_stacks or () if end is not None]
        if None in record.stacks or len(ends) < len(record.stacks):
            return []
        chip = Chip([*ends, self._chip.amount(1)])
        before = chip.count(self._chip.amount(self._hand.chips)) - chip.count(record.rake)
        missing = before - sum(map(chip.count, ends))
        amount = as_text(chip.amount(abs(missing)))
        if missing > 0:
            return [f"the recorded stacks are {amount} short: if that is rake, record it in _rake"]
        return [f"the recorded stacks hold {amount} too much"] if missing else []

    def _rake(self) -> int:
        rake = self._chip.count(self._record.rake)
        if rake > sum(self._hand.paid):
            raise Unreadable("_rake is more than the pots hold")
        if rake and not self._hand.board:
            raise Unsupported("rake is taken from a hand without a flop")
        return rake

    def _claimants(self, pot: Pot) -> tuple[int, ...]:
        """If all of a pot's players have mucked, the last of them had already won it."""
        kept = tuple(player for player in pot.players if not self._hand.mucked[player])
        return kept or (max(pot.players, key=self._hand.muck_order.index),)
