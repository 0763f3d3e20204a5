"""The player's part in each shuffle, and the record that a proof of the deal is checked against."""

from collections import deque
from random import Random
from typing import NamedTuple

from riverlog.v1 import view_pb2 as view
from riverlog.v1.table_pb2 import Seed

SEED_BYTES = 16
SEEDS_KEPT = 1_000

_DEALT_IN_SOON = (view.SEAT_STATUS_PLAYING, view.SEAT_STATUS_WAITING_FOR_BIG_BLIND)


class SentSeed(NamedTuple):
    """A seed, with the commitment that the player had seen before choosing it."""

    hand_number: int
    commitment: bytes
    seed: bytes


class Seeds:
    """One table's seeds. The same one is offered until a command that carries it is accepted."""

    def __init__(self, dice: Random) -> None:
        self._dice = dice
        self.sent: deque[SentSeed] = deque(maxlen=SEEDS_KEPT)
        self._latest = Seed()
        self._accepted = False

    def offer(self, table: view.TableView, *, new_seat: bool = False) -> Seed | None:
        """The seed for the next command to carry, if one is owed. A seed goes with its seat."""
        commitment = table.next_commitment
        if commitment and commitment != self._latest.commitment:
            self._latest = Seed(commitment=commitment, value=self._dice.randbytes(SEED_BYTES))
            self._accepted = False
            self.sent.append(SentSeed(table.hand.number + 1, commitment, self._latest.value))
        return self._latest if commitment and (new_seat or not self._accepted) else None

    def accept(self, seed: Seed) -> None:
        self._accepted = self._accepted or seed.commitment == self._latest.commitment

    def would_miss(self, update: view.Update) -> bool:
        """Whether the player has offered no seed yet, and has no turn left to carry one."""
        table = update.table
        if table.next_commitment in (b"", self._latest.commitment):
            return False
        number = update.own.seat
        for seat in table.seats:
            if seat.seat == number:
                may_act = seat.dealt_in and not (table.hand.over or seat.folded or seat.all_in)
                return seat.status in _DEALT_IN_SOON and not may_act
        return False
