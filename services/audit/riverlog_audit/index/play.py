"""What reports need to know of how a hand was played. Everybody at the table saw all of it."""

from collections.abc import Sequence

from riverlog.v1.events_pb2 import Event, HandSettled
from riverlog.v1.game_pb2 import ACTION_KIND_BET, ACTION_KIND_CALL, ACTION_KIND_RAISE
from riverlog_audit.index.packing import NEW_STREET, PFR, VPIP

_FLAGS = {ACTION_KIND_CALL: VPIP, ACTION_KIND_BET: VPIP | PFR, ACTION_KIND_RAISE: VPIP | PFR}


def summarise_play(seats: list[int], play: Sequence[Event]) -> tuple[bytes, list[int]]:
    """The packed actions, and each player's flags. Raises `ValueError` for a seat not dealt in."""
    actions, flags, before_flop = bytearray(), [0] * len(seats), True
    for event in play:
        acted = event.player_acted
        if kind := acted.kind:
            place = seats.index(acted.seat)
            actions.append(place * 8 + kind % 8)
            if before_flop:
                flags[place] |= _FLAGS.get(kind, 0)
        else:
            actions.append(NEW_STREET)
            before_flop = False
    return bytes(actions), flags


def rake_shares(seats: list[int], settled: HandSettled) -> list[int]:
    """In proportion to the chips put into the pots. Odd chips go by the largest remainder."""
    if not (rake := settled.rake):
        return [0] * len(seats)
    put_in = dict.fromkeys(seats, 0) | {net.seat: -net.net for net in settled.nets}
    for pot in settled.pots:
        for winner in pot.winners:
            put_in[winner.seat] = put_in.get(winner.seat, 0) + winner.amount
    amounts = [put_in[seat] for seat in seats]
    if min(amounts) < 0 or not 0 < rake <= sum(amounts):
        raise ValueError("its rake does not fit its pots")
    shares, remainders = zip(
        *(divmod(rake * amount, sum(amounts)) for amount in amounts), strict=True
    )
    lucky = sorted(range(len(seats)), key=lambda place: -remainders[place])[: rake - sum(shares)]
    return [share + (place in lucky) for place, share in enumerate(shares)]
