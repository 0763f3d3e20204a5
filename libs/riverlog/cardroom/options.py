"""A table's options: what they may be, and what they make of a hand's game and forced bets."""

from typing import Literal, NamedTuple

from google.protobuf.unknown_fields import UnknownFieldSet

from riverlog.errors import check_amount, invalid
from riverlog.holdem import HOLDEM, OMAHA, Variant
from riverlog.v1 import game_pb2 as game
from riverlog.v1.events_pb2 import HandStarted

MAX_ANTE_STAKES = 5
STRADDLE_STAKES = 2

VARIANTS = {game.GAME_UNSPECIFIED: HOLDEM, game.GAME_OMAHA: OMAHA}


def variant_of(settings: game.TableSettings) -> Variant:
    return VARIANTS[settings.options.game]


def small_blind_of(settings: game.TableSettings) -> int:
    return settings.tournament.small_blind or settings.stake // 2


def are_known(options: game.TableOptions) -> bool:
    """False for those of a newer release, which this one would deal wrongly."""
    return options.game in VARIANTS and not len(UnknownFieldSet(options))


def plain_form(asked: game.TableOptions, field: str = "options") -> game.TableOptions:
    """The options as a table's settings have them, so that equal options have equal bytes."""
    options = game.TableOptions()
    options.CopyFrom(asked)
    if options.game == game.GAME_HOLDEM:
        options.game = game.GAME_UNSPECIFIED
    if not are_known(options):
        raise invalid(field, "The options name a game or a rule that this card room does not know.")
    return options


def check_ante(options: game.TableOptions, stake: int) -> None:
    if options.ante or options.big_blind_ante:
        check_amount("options.ante", "An ante", options.ante, 1, MAX_ANTE_STAKES * stake)


def names_of(options: game.TableOptions) -> list[str]:
    """Those that are on, as a room forbids them."""
    flags = {"ante": options.ante, "straddle": options.straddle, "run_twice": options.run_twice}
    own = options.game in (game.GAME_UNSPECIFIED, game.GAME_HOLDEM)
    games = [] if own else [game.Game.Name(options.game).removeprefix("GAME_").lower()]
    return games + [name for name, on in flags.items() if on]


class ForcedBets(NamedTuple):
    """By player, counting from the left of the button."""

    antes: list[int]
    """As posted."""
    blinds: list[int]
    """With any straddle, and in full even if the stack that is left falls short."""


def forced_bets(started: HandStarted) -> ForcedBets:
    settings, players = started.settings, list(started.players)
    stake, options, big = settings.stake, settings.options, started.big_blind_seat
    owed = {
        started.straddle_seat: STRADDLE_STAKES * stake,
        started.small_blind_seat: small_blind_of(settings),
        big: stake,
    }
    blinds, ante = [owed.get(player.seat, 0) for player in players], options.ante
    if not ante:
        return ForcedBets([0] * len(players), blinds)
    if options.big_blind_ante:
        antes = [min(ante, max(p.stack - stake, 0)) if p.seat == big else 0 for p in players]
        return ForcedBets(antes, blinds)
    matched = sorted(player.stack for player in players)[-2]
    return ForcedBets([min(ante, player.stack, matched) for player in players], blinds)


def may_straddle(settings: game.TableSettings, stack: int) -> bool:
    ante = 0 if settings.options.big_blind_ante else settings.options.ante
    return stack - ante > STRADDLE_STAKES * settings.stake


class Post(NamedTuple):
    seat: int
    kind: Literal["ante", "small blind", "big blind", "straddle"]
    amount: int
    all_in: bool


def posts_of(started: HandStarted) -> list[Post]:
    """What was really posted before the deal, in the order that hand histories have it."""
    antes, blinds = forced_bets(started)
    left = {player.seat: player.stack for player in started.players}
    owed = dict(zip(left, blinds, strict=True))
    due = [Post(seat, "ante", ante, False) for seat, ante in zip(left, antes, strict=True)]
    due.append(Post(started.small_blind_seat, "small blind", owed[started.small_blind_seat], False))
    due.append(Post(started.big_blind_seat, "big blind", owed[started.big_blind_seat], False))
    if started.straddle_seat:
        due.append(Post(started.straddle_seat, "straddle", owed[started.straddle_seat], False))
    posts = []
    for seat, kind, amount, _ in due:
        if paid := min(amount, left[seat]):
            left[seat] -= paid
            posts.append(Post(seat, kind, paid, not left[seat]))
    return posts
