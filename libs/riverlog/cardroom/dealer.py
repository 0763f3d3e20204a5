"""The only part of a table that sees hidden cards. Keys and entropy come from outside."""

from collections.abc import Callable, Sequence
from typing import Protocol

from riverlog.cardroom.options import variant_of
from riverlog.fairness import deck
from riverlog.ids import hand_id_of
from riverlog.v1 import events_pb2 as ev


class SecretSeal(Protocol):
    def seal(self, hand_id: str, secret: bytes) -> ev.Sealed: ...
    def open(self, hand_id: str, sealed: ev.Sealed) -> bytes: ...


class CardSeal(Protocol):
    def seal(self, hand_id: str, seat: int, player_id: str, cards: Sequence[str]) -> ev.Sealed: ...


class Cards(Protocol):
    """What the rules ask of a dealer. The verifier answers from the log."""

    def draw(self, choices: int) -> int: ...
    def commit(self, number: int) -> ev.DeckCommitted: ...
    def seal_hole_cards(self, started: ev.HandStarted, number: int) -> None: ...
    def hole_cards(self, started: ev.HandStarted, number: int, player: int) -> list[str]: ...
    def board(self, started: ev.HandStarted, number: int) -> list[str]:
        """The five cards of the board, and then those for a second run."""


def deal_of(order: Sequence[str], started: ev.HandStarted) -> deck.Deal[str]:
    """A hidden order, as it is dealt in that hand."""
    seeds = [(seed.seat, seed.value) for seed in started.seeds]
    players, each = len(started.players), variant_of(started.settings).hole_cards
    return deck.deal(order, started.commitment, seeds, players=players, hole_cards=each)


class Dealer:
    """One table's decks. What it remembers is a cache: the log holds every secret, sealed."""

    def __init__(
        self, table_id: str, entropy: Callable[[int], bytes], secrets: SecretSeal, cards: CardSeal
    ) -> None:
        self._table_id = table_id
        self._entropy = entropy
        self._secrets = secrets
        self._cards = cards
        self._committed: tuple[bytes, list[str]] = (b"", [])
        self._dealt: tuple[bytes, deck.Deal[str]] = (b"", deck.Deal([], [], []))

    def draw(self, choices: int) -> int:
        """A number below `choices`; the bias is under one part in 2**120."""
        return int.from_bytes(self._entropy(16)) % choices

    def commit(self, number: int) -> ev.DeckCommitted:
        secret = self._entropy(deck.SECRET_BYTES)
        context = deck.hand_context(self._table_id, number)
        order = deck.hidden_order(secret, context)
        commitment = deck.commitment_of(deck.card_hashes(secret, context, order))
        self._committed = (commitment, order)
        sealed = self._secrets.seal(hand_id_of(self._table_id, number), secret)
        return ev.DeckCommitted(commitment=commitment, secret=sealed)

    def check_secret(self, number: int, committed: ev.DeckCommitted) -> None:
        self._secrets.open(hand_id_of(self._table_id, number), committed.secret)

    def seal_hole_cards(self, started: ev.HandStarted, number: int) -> None:
        """Complete a `HandStarted` with each player's cards."""
        hand_id, dealt = started.hand_id, self._deal(started, number).hole_cards
        for player, cards in zip(started.players, dealt, strict=True):
            player.cards.CopyFrom(self._cards.seal(hand_id, player.seat, player.player_id, cards))

    def hole_cards(self, started: ev.HandStarted, number: int, player: int) -> list[str]:
        return list(self._deal(started, number).hole_cards[player])

    def board(self, started: ev.HandStarted, number: int) -> list[str]:
        dealt = self._deal(started, number)
        return dealt.board + dealt.second_run

    def _deal(self, started: ev.HandStarted, number: int) -> deck.Deal[str]:
        if self._dealt[0] != started.commitment:
            commitment, order = self._committed
            if commitment != started.commitment:
                secret = self._secrets.open(started.hand_id, started.secret)
                order = deck.hidden_order(secret, deck.hand_context(self._table_id, number))
            self._dealt = (started.commitment, deal_of(order, started))
        return self._dealt[1]
