"""Which game and options each of a simulation's tables gets."""

from collections.abc import Iterator
from itertools import count
from random import Random

from riverlog.cardroom.options import names_of
from riverlog.v1 import game_pb2 as game
from riverlog.v1.lobby_pb2 import Room

_GAMES = (game.GAME_OMAHA, game.GAME_HOLDEM)


def mixed_options(
    dice: Random, room: Room, only: game.Game.ValueType
) -> Iterator[game.TableOptions]:
    """The first table has every option that the room allows, and the others some of them.

    The games take turns, unless `only` names one.
    """

    def allows(name: str) -> bool:
        return name not in room.forbidden_options

    games = [only] if only else [g for g in _GAMES if all(map(allows, _names(g)))]
    stake = room.min_stake
    for number in count():
        on = {
            name: allows(name) and (not number or dice.random() < 0.6)
            for name in ("ante", "straddle", "run_twice")
        }
        yield game.TableOptions(
            game=games[number % len(games)],
            # One above the big blind can put a short stack all-in for a part of it.
            ante=dice.choice((stake // 10 + 1, stake, 2 * stake + 1)) if on["ante"] else 0,
            big_blind_ante=on["ante"] and dice.random() < 0.4,
            straddle=on["straddle"],
            run_twice=on["run_twice"],
        )


def _names(played: game.Game.ValueType) -> list[str]:
    return names_of(game.TableOptions(game=played))
