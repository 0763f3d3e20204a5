"""What differs between a cash table and a tournament's. A table gets one policy as it opens."""

from dataclasses import dataclass

from riverlog.v1.game_pb2 import TableSettings


@dataclass(frozen=True, slots=True)
class Policy:
    players_seat_themselves: bool
    """Otherwise a tournament's directives seat them, lift them and close the table."""
    moves_money: bool
    """Whether the chips are WIN, so that each hand goes to the ledger."""
    deals_in_any_chip: bool
    """Otherwise a player needs a big blind."""
    stands_up_the_absent: bool
    """Otherwise they are dealt in, and folded at once."""


CASH = Policy(
    players_seat_themselves=True,
    moves_money=True,
    deals_in_any_chip=False,
    stands_up_the_absent=True,
)
TOURNAMENT = Policy(
    players_seat_themselves=False,
    moves_money=False,
    deals_in_any_chip=True,
    stands_up_the_absent=False,
)


def policy_of(settings: TableSettings) -> Policy:
    return TOURNAMENT if settings.HasField("tournament") else CASH
