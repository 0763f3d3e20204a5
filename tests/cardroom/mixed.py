"""Seeded hands with every option, in the shapes that real play seldom takes."""

import random

from riverlog.v1 import game_pb2 as game
from tests.cardroom.room import Room


def with_options(stacks, options, *, straddles=(), runs_twice=(), **settings):
    """The first hand is dealt once these seats have made their choices."""
    room = Room({1: stacks[1]}, options=options, **{"min_buy_in": 100, **settings})
    room.rule(pause=True)
    for seat in stacks.keys() - {1}:
        room.sit(seat, stacks[seat])
    for seat in straddles:
        room.send(seat, set_straddle={"on": True})
    for seat in runs_twice:
        room.send(seat, set_run_twice={"on": True})
    room.rule(pause=False)
    return room


def play_out(room, choose):
    """`choose` picks one of a turn's legal actions. A bet or raise is the largest."""
    while not room.view.hand.over:
        if not room.turn.id:
            room.wait(1_000)
            continue
        action = choose(list(room.turn.actions))
        room.act(game.ActionKind.Name(action.kind).removeprefix("ACTION_KIND_"), action.max_amount)
    return room


def mixed_hand(seed):
    dice = random.Random(seed)
    seats = range(1, dice.randint(2, 6) + 1)
    ante = dice.choice((0, 0, 11, 100, 250))
    options = {
        "game": dice.choice((game.GAME_UNSPECIFIED, game.GAME_OMAHA)),
        "ante": ante,
        "big_blind_ante": ante > 0 and dice.random() < 0.4,
        "straddle": True,
        "run_twice": True,
    }
    room = with_options(
        {seat: dice.choice((100, 130, 333, 701, 2_000, 2_000)) for seat in seats},
        options,
        straddles=[seat for seat in seats if dice.random() < 0.6],
        runs_twice=[seat for seat in seats if dice.random() < 0.9],
        seed=seed,
        rake_bp=dice.choice((0, 500)),
        min_raise=dice.choice((game.MIN_RAISE_DOUBLE, game.MIN_RAISE_STANDARD)),
    )
    weights = dice.choice(((3, 5, 1, 0), (1, 9, 1, 0), (1, 4, 3, 2)))
    play_out(room, lambda actions: dice.choices(actions, weights[: len(actions)])[0])
    for seat in room.view.seats:
        if not seat.shown_cards and dice.random() < 0.3:
            room.send(seat.seat, show_cards={"hand_id": room.view.hand.hand_id})
    return room
