"""What a simulation saw, counted from the updates that the tables sent to its players.

A table's bots all see the same events, each at its own pace. So each counts only its own actions,
and the hands in which it had the button. What a recovery undid later stays counted.
"""

from collections.abc import Callable
from dataclasses import dataclass

from riverlog.v1.view_pb2 import Happening, Update


@dataclass(slots=True)
class Totals:
    hands: int = 0
    actions: int = 0
    side_pots: int = 0
    showdowns: int = 0
    straddles: int = 0
    second_runs: int = 0
    rebuys: int = 0
    players: int = 0
    rake: int = 0
    recoveries: int = 0
    errors: int = 0


class Tally:
    """One bot's share of the totals."""

    def __init__(self, player_id: str, totals: Totals, complain: Callable[[str], None]) -> None:
        self._player_id = player_id
        self._totals = totals
        self._complain = complain
        self._seq = 0
        self._recovery_id = ""
        self._unexplained = ""
        """What to complain of, if play goes on from the last snapshot with no recovery."""
        self._seat = 0
        self._has_button = False

    def count(self, update: Update) -> None:
        self._check_order(update)
        if update.snapshot:
            self._seat = update.own.seat
            self._has_button = (
                bool(update.own.cards) and update.table.hand.button_seat == self._seat
            )
        for happening in update.happenings:
            match happening.WhichOneof("kind"):
                case "acted" if happening.acted.seat == self._seat:
                    self._count_action(update.table_id, happening)
                case "dealt":
                    self._has_button = happening.dealt.seats[-1] == self._seat
                    self._totals.straddles += 0 < happening.dealt.straddle_seat == self._seat
                case "settled" if self._has_button:
                    self._count_hand(happening.settled)
                case "sat" if happening.sat.player_id == self._player_id:
                    self._seat = happening.sat.seat
                case "left" if happening.left.player_id == self._player_id:
                    self._seat = 0

    def _check_order(self, update: Update) -> None:
        """A snapshot may come from a log that has gone back, if a recovery is what happens next."""
        where, recovery_id = f"table {update.table_id}", update.table.recovery.id
        missed = f"A bot at {where} missed events after {self._seq}."
        if update.snapshot and (recovery_id != self._recovery_id or not self._seq):
            self._unexplained = ""
        elif update.snapshot:
            went_back = f"Play at {where} went back to event {update.last_seq} with no recovery."
            self._unexplained = went_back if update.last_seq <= self._seq else missed
        elif update.first_seq != self._seq + 1:
            self._complain(missed)
        elif self._unexplained:
            self._complain(self._unexplained)
            self._unexplained = ""
        self._seq, self._recovery_id = update.last_seq, recovery_id

    def _count_action(self, table_id: str, happening: Happening) -> None:
        self._totals.actions += 1
        if happening.acted.timed_out:
            where = f"seat {self._seat} of table {table_id}"
            self._complain(f"The bot in {where} was timed out, at event {happening.seq}.")

    def _count_hand(self, settled: Happening.Settled) -> None:
        totals, pots = self._totals, settled.pots
        totals.hands += 1
        totals.side_pots += sum(pot.run < 2 for pot in pots) - 1
        totals.second_runs += pots[-1].run == 2
        totals.showdowns += len(pots[0].seats) > 1
        totals.rake += sum(pot.rake for pot in pots)
