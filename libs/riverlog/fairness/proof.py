"""A hand's proof: the 52 card hashes, with the salts of only the cards that one viewer saw."""

from collections.abc import Collection, Mapping, Sequence
from enum import Enum
from itertools import takewhile
from typing import NamedTuple

from riverlog.fairness import deck
from riverlog.holdem import DECK
from riverlog.ids import is_id
from riverlog.v1.events_pb2 import HandStarted
from riverlog.v1.game_pb2 import Recovery
from riverlog.v1.history_pb2 import Proof

_HASH_BYTES = 32
_MAX_SEAT = 9


class Status(Enum):
    VALID = "valid"
    """The cards come from the committed deck, in an order that the seed, if any, helped to set."""
    SEED_TOO_LATE = "seed_too_late"
    """The cards come from the committed deck, but the seed is not among those that counted."""
    SEED_FROM_ELSEWHERE = "seed_from_elsewhere"
    """The cards come from the committed deck, but the seat's seed is not this client's."""
    SEEN_TOO_LATE = "seen_too_late"
    """The deck was replaced, and the player saw the new commitment only after the deal."""
    INVALID = "invalid"


class Verdict(NamedTuple):
    """What a proof shows. `hole_cards` is by seat. An invalid proof shows no cards.

    `replacements` are the recoveries in which a deck for this hand was thrown away, oldest first.
    `second_run` has the cards that only a second run was dealt.
    """

    status: Status
    reason: str
    hole_cards: dict[int, tuple[str, ...]]
    board: tuple[str, ...]
    replacements: tuple[Recovery, ...] = ()
    second_run: tuple[str, ...] = ()


class _Invalid(Exception):
    pass


def build_proof(
    table_id: str, number: int, started: HandStarted, secret: bytes, seen: Collection[str]
) -> Proof:
    context = deck.hand_context(table_id, number)
    order = deck.hidden_order(secret, context)
    proof = Proof(
        table_id=table_id,
        number=number,
        card_hashes=deck.card_hashes(secret, context, order),
        seeds=started.seeds,
        seats=[player.seat for player in started.players],
    )
    for position, card in enumerate(order):
        if card in seen:
            proof.openings.add(
                position=position, card=card, salt=deck.salt(secret, context, position)
            )
    return proof


def check_proof(
    proof: Proof,
    commitment: bytes,
    *,
    seats: Sequence[int],
    hole_cards: Mapping[int, Sequence[str]],
    board: Sequence[str],
    seed: bytes | None = None,
    seat: int | None = None,
    replacements: Sequence[Recovery] = (),
    hole_card_count: int = 2,
    second_run: Sequence[str] = (),
) -> Verdict:
    """Check a proof against what you yourself kept from the hand, with no server.

    `commitment` is the last one that you saw before the deal, and `seed` your answer to it. `seats`
    are those dealt in, clockwise from the left of the button; `hole_cards`, by seat, and `board`
    are the cards that you saw. `replacements` are the values of `TableView.recovery` that named
    this hand, or that undid a commitment which you had seen for it. Nothing that is passed here
    should come from the proof or the hand history. With your `seat`, a seed that another sent for
    it is told from one of yours that came too late. `hole_card_count` is the hand's, and
    `second_run` has the cards that you saw dealt to a second run alone.
    """
    by_id = {each.id: each for each in (*proof.replacements, *replacements)}
    known = tuple(sorted(by_id.values(), key=lambda each: each.time_ms))
    try:
        _check_form(proof)
        _check_replacements(proof, commitment, known)
        if deck.commitment_of(proof.card_hashes) != commitment:
            raise _Invalid("the card hashes do not give the commitment")
        if list(proof.seats) != list(seats):
            raise _Invalid("the proof deals to other seats than the hand did")
        dealt = _deal(proof, commitment, hole_card_count)
        proven_holes = {
            dealt_to: opened
            for dealt_to, cards in zip(seats, dealt.hole_cards, strict=True)
            if len(opened := _leading(cards)) == hole_card_count
        }
        proven_board, proven_run = _leading(dealt.board), _leading(dealt.second_run)
        for shown, cards in hole_cards.items():
            if proven_holes.get(shown) != tuple(cards):
                raise _Invalid(f"the cards of seat {shown} are not the ones that the deck gives it")
        if proven_board[: len(board)] != tuple(board):
            raise _Invalid("the board is not the one that the deck gives")
        if proven_run[: len(second_run)] != tuple(second_run):
            raise _Invalid("the second run is not the one that the deck gives")
    except _Invalid as fault:
        return Verdict(Status.INVALID, str(fault), {}, (), known)
    status, reason = Status.VALID, "the deck is the committed one"
    counted = any(given.value == seed for given in proof.seeds)
    if not counted and any(given.seat == seat for given in proof.seeds):
        status = Status.SEED_FROM_ELSEWHERE
        reason += (
            ", but your seat's seed is not from here: another device of yours sent it,"
            " or, if you had none, the house put a seed in your name"
        )
    elif not counted and seed is not None:
        status = Status.SEED_TOO_LATE
        reason += ", but your seed came too late to shuffle it"
    if known:
        reason += "; an earlier deck for this hand was replaced"
    return Verdict(status, reason, proven_holes, proven_board, known, proven_run)


def _check_replacements(proof: Proof, commitment: bytes, known: Sequence[Recovery]) -> None:
    if any(each.hand_number != proof.number for each in proof.replacements):
        raise _Invalid("the proof lists a replacement of another hand's deck")
    listed = {(each.id, each.replaced_commitment) for each in proof.replacements}
    for index, each in enumerate(known):
        if each.replaced_commitment == commitment:
            raise _Invalid("the commitment is to a deck that was thrown away")
        # The log cannot list a recovery that it lost when it went back once more.
        lost = any(later.seq <= each.seq for later in known[index + 1 :])
        owed = each.hand_number == proof.number and not lost
        if owed and (each.id, each.replaced_commitment) not in listed:
            raise _Invalid("the proof leaves out a replacement of the deck")


def _check_form(proof: Proof) -> None:
    if not is_id(proof.table_id):
        raise _Invalid("the table's id is malformed")
    if [len(digest) for digest in proof.card_hashes] != [_HASH_BYTES] * len(DECK):
        raise _Invalid("there are not 52 card hashes")
    for seats in (list(proof.seats), [seed.seat for seed in proof.seeds]):
        if len(set(seats)) != len(seats) or not all(1 <= seat <= _MAX_SEAT for seat in seats):
            raise _Invalid("a seat is repeated, or does not exist")
    if any(not deck.MIN_SEED_BYTES <= len(s.value) <= deck.MAX_SEED_BYTES for s in proof.seeds):
        raise _Invalid("a seed has the wrong length")


def _open(proof: Proof) -> dict[int, str]:
    context = deck.hand_context(proof.table_id, proof.number)
    opened: dict[int, str] = {}
    for opening in proof.openings:
        position, card = opening.position, opening.card
        if position >= len(DECK) or card not in DECK or len(opening.salt) != _HASH_BYTES:
            raise _Invalid("an opening is malformed")
        if card in opened.values():
            raise _Invalid(f"{card} is in the deck twice")
        if deck.card_hash(context, position, card, opening.salt) != proof.card_hashes[position]:
            raise _Invalid(f"{card} is not the card that was committed at position {position}")
        opened[position] = card
    return opened


def _deal(proof: Proof, commitment: bytes, hole_cards: int) -> deck.Deal[str]:
    """A card that the proof does not open is empty."""
    opened = _open(proof)
    seeds = [(seed.seat, seed.value) for seed in proof.seeds]
    order = [opened.get(position, "") for position in range(len(DECK))]
    return deck.deal(order, commitment, seeds, players=len(proof.seats), hole_cards=hole_cards)


def _leading(cards: Sequence[str]) -> tuple[str, ...]:
    """Up to the first that is not opened."""
    return tuple(takewhile(bool, cards))
