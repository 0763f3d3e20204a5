"""The blinds as time goes on, and the structures that are built in."""

from riverlog.v1.tournament_pb2 import Level, Structure, TournamentPlan

_HIGHEST = 10**14
"""More than all the chips that a tournament can have, so the doubling can stop there."""
_MOST_DOUBLINGS = _HIGHEST.bit_length()

_MINUTE_MS = 60_000
_BIG_BLINDS = (
    *(20, 30, 50, 80, 100, 150, 200, 300, 400, 600),
    *(800, 1_000, 1_500, 2_000, 3_000, 4_000, 6_000, 8_000, 10_000, 15_000),
)
_FIRST_WITH_ANTE = 100
_BREAK_MINUTES, _PLAY_MINUTES = 5, 60


def level_at(plan: TournamentPlan, number: int) -> Level:
    """From 1. After the last that is listed, each doubles the one before."""
    if number <= len(plan.levels):
        return plan.levels[number - 1]
    last, doublings = plan.levels[-1], min(number - len(plan.levels), _MOST_DOUBLINGS)
    small, big, ante = (
        min(chips << doublings, _HIGHEST) for chips in (last.small_blind, last.big_blind, last.ante)
    )
    return Level(small_blind=small, big_blind=big, ante=ante, length_ms=last.length_ms)


def _structure(name: str, starting_stack: int, minutes: int) -> Structure:
    levels = [
        Level(
            small_blind=big // 2,
            big_blind=big,
            ante=big if big >= _FIRST_WITH_ANTE else 0,
            length_ms=minutes * _MINUTE_MS,
            break_ms=0 if number * minutes % _PLAY_MINUTES else _BREAK_MINUTES * _MINUTE_MS,
        )
        for number, big in enumerate(_BIG_BLINDS, 1)
    ]
    return Structure(name=name, starting_stack=starting_stack, levels=levels)


STRUCTURES = {
    structure.name: structure
    for structure in (
        _structure("deep", 10_000, 15),
        _structure("regular", 3_000, 10),
        _structure("turbo", 1_500, 4),
        _structure("hyper", 500, 2),
    )
}
