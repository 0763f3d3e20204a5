"""What the player saw of each hand, from its commitment on, to hold a proof against afterwards.

The first commitment for a hand stands, unless the table announces a recovery. That undoes all that
was seen of the hand that it names and of every later one, as their numbers may come again.
"""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field

from riverlog.client.seeds import SentSeed
from riverlog.fairness import Status, Verdict, check_proof
from riverlog.v1.game_pb2 import Recovery
from riverlog.v1.history_pb2 import Proof
from riverlog.v1.view_pb2 import Update

HANDS_KEPT = 1_000
REPLACEMENTS_KEPT = 16
"""For each hand."""


@dataclass(slots=True)
class _Sighting:
    replacements: list[Recovery] = field(default_factory=list)
    commitment: bytes = b""
    before_deal: bool = False
    """Whether the commitment was seen before the hand began."""
    swapped: bool = False
    seat: int = 0
    seats: list[int] = field(default_factory=list)
    """Empty unless the player was seen to be dealt in."""
    hole_cards: dict[int, list[str]] = field(default_factory=dict)
    board: list[str] = field(default_factory=list)
    second_run: list[str] = field(default_factory=list)

    def see(self, commitment: bytes, *, before_deal: bool) -> None:
        if not self.commitment:
            self.commitment, self.before_deal = commitment, before_deal
        elif commitment != self.commitment:
            self.swapped = True


class Sightings:
    def __init__(self) -> None:
        self._dealt: dict[int, _Sighting] = {}
        # Kept apart, so that watching never pushes out a hand that the player was in.
        self._others: dict[int, _Sighting] = {}
        self._current: _Sighting | None = None
        # A log that has gone back shows an earlier recovery until it has had its new one.
        self._recovery_ids: deque[str] = deque(maxlen=REPLACEMENTS_KEPT)

    def check(self, proof: Proof, seeds: Iterable[SentSeed]) -> Verdict:
        if (seen := self._dealt.get(proof.number)) is None:
            raise LookupError(f"This client did not see the player dealt into hand {proof.number}.")
        verdict = check_proof(
            proof,
            seen.commitment,
            seats=seen.seats,
            hole_cards=seen.hole_cards,
            board=seen.board,
            seed=next((sent.seed for sent in seeds if sent.commitment == seen.commitment), None),
            seat=seen.seat,
            replacements=seen.replacements,
            hole_card_count=len(seen.hole_cards[seen.seat]),
            second_run=seen.second_run,
        )
        if seen.swapped:
            reason = "the table changed its commitment, and announced no recovery"
            return Verdict(Status.INVALID, reason, {}, (), verdict.replacements)
        if not seen.before_deal and verdict.status is not Status.INVALID:
            reason = "the cards match, but you first saw the commitment after the deal"
            if verdict.status is Status.SEED_FROM_ELSEWHERE:
                reason = f"{verdict.reason}; you first saw the commitment after the deal"
            # A newcomer's first hand is often so. A deck drawn again unseen is another matter.
            status = Status.SEEN_TOO_LATE if verdict.replacements else verdict.status
            return verdict._replace(status=status, reason=reason)
        return verdict

    def follow(self, update: Update) -> None:
        table, own = update.table, update.own
        if table.recovery.id and table.recovery.id not in self._recovery_ids:
            self._undo(table.recovery)
        seen = None if update.snapshot else self._current
        if seen is not None:
            _note_cards(seen, update)
        hand = table.hand
        if hand.number:
            self._of(hand.number).see(hand.commitment, before_deal=False)
        if table.next_commitment:
            self._of(hand.number + 1).see(table.next_commitment, before_deal=True)
        self._current = self._dealt.get(hand.number)
        if self._current is None and own.seat and own.cards and not hand.over:
            self._current = self._others.pop(hand.number, _Sighting())
            seats = [seat.seat for seat in table.seats if seat.dealt_in]
            self._current.seats = sorted(seats, key=lambda seat: seat <= hand.button_seat)
            self._current.seat = own.seat
            self._current.hole_cards[own.seat] = list(own.cards)
            _keep(self._dealt, hand.number, self._current)
        if self._current is not None and self._current is not seen:
            self._current.board += hand.board[len(self._current.board) :]
            second_run = [card for card in hand.second_board if card not in hand.board]
            self._current.second_run += second_run[len(self._current.second_run) :]

    def _of(self, number: int) -> _Sighting:
        sighting = self._dealt.get(number) or self._others.get(number)
        return sighting or _keep(self._others, number, _Sighting())

    def _undo(self, announced: Recovery) -> None:
        recovery = Recovery()
        recovery.CopyFrom(announced)  # A part of an update would keep the whole of it in memory.
        self._recovery_ids.append(recovery.id)
        self._current = None
        numbers = {recovery.hand_number, *self._dealt, *self._others}
        for number in sorted(n for n in numbers if n >= recovery.hand_number):
            undone = self._dealt.pop(number, None) or self._others.pop(number, _Sighting())
            replacements = [*undone.replacements, recovery][-REPLACEMENTS_KEPT:]
            _keep(self._others, number, _Sighting(replacements, swapped=undone.swapped))


def _keep(sightings: dict[int, _Sighting], number: int, sighting: _Sighting) -> _Sighting:
    if len(sightings) >= HANDS_KEPT:
        del sightings[next(iter(sightings))]
    sightings[number] = sighting
    return sighting


def _note_cards(seen: _Sighting, update: Update) -> None:
    """With no pauses a hand ends in the update that starts the next, so no picture has its end."""
    for happening in update.happenings:
        kind = happening.WhichOneof("kind")
        if kind == "dealt":
            return
        if kind == "board":
            run = seen.second_run if happening.board.second_run else seen.board
            run += happening.board.cards
        elif kind == "shown":
            seen.hole_cards.setdefault(happening.shown.seat, list(happening.shown.cards))
