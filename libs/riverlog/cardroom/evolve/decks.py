"""The next hand's deck: its commitment, its seeds, and its replacement in a recovery."""

from riverlog.cardroom.evolve.checks import Evolver, require
from riverlog.cardroom.proto_mapping import recovery_of
from riverlog.cardroom.state import (
    TableState,
)
from riverlog.v1.events_pb2 import Event


def _deck_replaced(state: TableState, event: Event) -> None:
    replaced, deck = event.deck_replaced, state.next_deck
    require(replaced.doubt and replaced.recovery_id, "a deck was replaced with no doubt named")
    require(state.live_hand is None, "a hand went on from a log in doubt")
    require(
        deck is not None and deck.commitment == replaced.commitment,
        "the replaced deck is not the committed one",
    )
    state.next_deck = None
    for seat in state.seats.values():
        seat.seed = b""
    state.recovery = recovery_of(event)


def _deck_committed(state: TableState, event: Event) -> None:
    require(state.next_deck is None, "a committed deck was replaced")
    state.next_deck = event.deck_committed


def _seed_given(state: TableState, event: Event) -> None:
    given = event.seed_given
    seat = state.seats[given.seat]
    require(not seat.seed, "a player's seed was replaced")
    seat.seed = given.value


EVOLVERS: dict[str, Evolver] = {
    "deck_replaced": _deck_replaced,
    "deck_committed": _deck_committed,
    "seed_given": _seed_given,
}
