"""The engine's words in the protos' terms, and back."""

from riverlog.cardroom.options import forced_bets, variant_of
from riverlog.holdem import Hand, MinRaise, Move
from riverlog.v1 import events_pb2 as ev
from riverlog.v1 import game_pb2 as game

MOVES = {
    game.ACTION_KIND_FOLD: Move.FOLD,
    game.ACTION_KIND_CHECK: Move.CHECK,
    game.ACTION_KIND_CALL: Move.CALL,
    game.ACTION_KIND_BET: Move.BET,
    game.ACTION_KIND_RAISE: Move.RAISE,
    game.ACTION_KIND_ALL_IN: Move.ALL_IN,
}
KINDS = {move: kind for kind, move in MOVES.items()}
LEDGER_KINDS = frozenset({"hand_settled", "cashed_out", "buy_in_returned"})


def engine_for(started: ev.HandStarted) -> Hand:
    """The hand with its antes and blinds posted."""
    settings, (antes, blinds) = started.settings, forced_bets(started)
    standard = settings.min_raise == game.MIN_RAISE_STANDARD
    return Hand(
        [player.stack for player in started.players],
        blinds=blinds,
        big_blind=settings.stake,
        variant=variant_of(settings),
        min_raise=MinRaise.STANDARD if standard else MinRaise.DOUBLE,
        antes=antes if any(antes) else None,
        trim_antes=not settings.options.big_blind_ante,
    )


def ledger_number_of(event: ev.Event) -> int:
    """The event's number among those that the wallet applies in order, or 0 if it is not one."""
    return (
        event.hand_settled.ledger_number
        or event.cashed_out.ledger_number
        or event.buy_in_returned.ledger_number
    )


def recovery_of(event: ev.Event) -> game.Recovery:
    """What a `DeckReplaced` says, as views and proofs give it."""
    return game.Recovery(
        id=event.deck_replaced.recovery_id,
        doubt=event.deck_replaced.doubt,
        time_ms=event.time_ms,
        seq=event.seq,
        hand_number=event.hand + 1,
        replaced_commitment=event.deck_replaced.commitment,
    )
