"""A finished hand as one table of a `.phhs` file."""

from collections.abc import Iterator, Mapping
from datetime import UTC, datetime

import tomli_w

from riverlog.cardroom.hand_replay import FinishedHand
from riverlog.cardroom.options import forced_bets
from riverlog.history.export.money import Money
from riverlog.history.phh.fields import CODES
from riverlog.v1 import events_pb2 as ev
from riverlog.v1 import game_pb2 as game
from riverlog.v1.account_pb2 import Profile

_FOLD = game.ACTION_KIND_FOLD
_LATER = " # shown after the hand"
_NOTES = {
    ev.ORIGIN_TIME_OUT: " # time-out",
    ev.ORIGIN_LEAVING: " # leaving",
    ev.ORIGIN_OPERATOR: " # operator",
    ev.ORIGIN_ABSENT: " # absent",
}


def write_phh(hand: FinishedHand, profiles: Mapping[str, Profile], index: int, money: Money) -> str:
    """`index` counts the hands of the file from 1."""
    players, settings = hand.started.players, hand.started.settings
    began = datetime.fromtimestamp(hand.started_ms // 1000, UTC)
    antes, blinds = forced_bets(hand.started)
    order = -1 if len(players) == 2 else 1  # Heads-up, the format has the small blind first.
    # PHH has no notation for a second run, and its readers would stop at more board cards.
    second_run = [_deal(e.board_dealt) for e in hand.events if e.board_dealt.second_run]
    fields = {
        "variant": CODES[hand.variant],
        **({"ante_trimming_status": True} if all(antes) else {}),
        "antes": antes[::order],
        "blinds_or_straddles": blinds[::order],
        "min_bet": settings.stake,
        "starting_stacks": [player.stack for player in players],
        "actions": list(_actions(hand)),
        "finishing_stacks": [
            player.stack + net.net for player, net in zip(players, hand.settled.nets, strict=True)
        ],
        "players": [profiles.get(p.player_id, Profile()).name or p.player_id for p in players],
        "seats": [player.seat for player in players],
        "seat_count": settings.seats,
        "venue": "Riverlog",
        **_setting(settings, money),
        "hand": hand.number,
        "year": began.year,
        "month": began.month,
        "day": began.day,
        "time_zone": "UTC",
        "_hand_id": hand.started.hand_id,
        "_player_ids": [player.player_id for player in players],
        "_min_raise": "standard" if settings.min_raise == game.MIN_RAISE_STANDARD else "double",
        "_rake": hand.settled.rake,
        **({"_second_run": second_run} if second_run else {}),
        "time": began.time(),
    }
    return tomli_w.dumps({str(index): fields}) + "\n"


def _setting(settings: game.TableSettings, money: Money) -> dict[str, str | int]:
    """Where the hand was played, and for what. A tournament's chips have no currency."""
    if not settings.HasField("tournament"):
        return {"table": settings.name, **({"currency": money.currency} if money.currency else {})}
    return {
        "event": settings.name,
        "level": settings.tournament.level,
        "table": settings.tournament.number,
        "_tournament_id": settings.tournament.tournament_id,
    }


def _actions(hand: FinishedHand) -> Iterator[str]:
    names = {player.seat: f"p{index}" for index, player in enumerate(hand.started.players, 1)}
    by_choice = {e.cards_shown.seat for e in hand.events if e.cards_shown.by_choice}
    folded = {e.player_acted.seat for e in hand.events if e.player_acted.kind == _FOLD}
    for seat, name in names.items():
        yield f"d dh {name} {''.join(hand.hole_cards.get(seat, ['??'] * hand.variant.hole_cards))}"
    for event in hand.events:
        match event.WhichOneof("kind"):
            case "player_acted":
                acted = event.player_acted
                yield f"{names[acted.seat]} {_move(acted)}{_NOTES.get(acted.origin, '')}"
            case "board_dealt" if not event.board_dealt.second_run:
                yield _deal(event.board_dealt)
            case "cards_shown" if not event.cards_shown.by_choice:
                yield f"{names[event.cards_shown.seat]} sm {''.join(event.cards_shown.cards)}"
            case "cards_mucked":
                seat = event.cards_mucked.seat
                # pokerkit takes no show after a muck. A mucked hand was beaten, so it loses anyway.
                cards = f" {''.join(hand.hole_cards[seat])}{_LATER}" if seat in by_choice else ""
                by_choice.discard(seat)
                yield f"{names[seat]} sm{cards}"
            case "cards_shown" if (seat := event.cards_shown.seat) in by_choice:
                show = f"{names[seat]} sm {''.join(event.cards_shown.cards)}"
                # Nor does it take one after a fold, so that is a comment. The deal has the cards.
                yield f"{'# ' if seat in folded else ''}{show}{_LATER}"


def _deal(dealt: ev.BoardDealt) -> str:
    return f"d db {''.join(dealt.cards)}"


def _move(acted: ev.PlayerActed) -> str:
    if acted.kind == _FOLD:
        return "f"
    if acted.kind in (game.ACTION_KIND_CHECK, game.ACTION_KIND_CALL):
        return "cc"
    return f"cbr {acted.to}"
