"""A finished hand in Open Hand History: one object on one line, and a blank line after it."""

import json
from collections.abc import Mapping
from datetime import UTC, datetime
from itertools import count
from typing import Any

from riverlog.cardroom.hand_replay import FinishedHand
from riverlog.cardroom.options import posts_of, small_blind_of
from riverlog.history.export.money import Money
from riverlog.history.ohh.fields import GAMES
from riverlog.v1 import game_pb2 as game
from riverlog.v1.account_pb2 import Profile

_SPEC_VERSION = "1.4.6"
_NO_CURRENCY = "XXX"
_POSTS = {
    "ante": "Post Ante",
    "small blind": "Post SB",
    "big blind": "Post BB",
    "straddle": "Straddle",
}
_STREETS = {game.STREET_FLOP: "Flop", game.STREET_TURN: "Turn", game.STREET_RIVER: "River"}

_Object = dict[str, Any]


def write_ohh(
    hand: FinishedHand, profiles: Mapping[str, Profile], _index: int, money: Money
) -> str:
    """A player's id in the record is their seat."""
    started, settings = hand.started, hand.started.settings
    game_type, bet_type = GAMES[hand.variant]
    currency, in_tournament = money.currency or _NO_CURRENCY, settings.HasField("tournament")
    hero = next((p.seat for p in started.players if p.player_id == hand.viewer), None)
    flags = {"Run_It_Twice": bool(hand.second_run), "Observed": hero is None}
    fields = {
        "spec_version": _SPEC_VERSION,
        "site_name": "Riverlog",
        "network_name": "Riverlog",
        "internal_version": "1",
        "tournament": in_tournament,
        **({"tournament_info": _tournament_info(settings, currency)} if in_tournament else {}),
        "game_number": started.hand_id,
        "start_date_utc": _date(hand.started_ms),
        "table_name": str(settings.tournament.number) if in_tournament else settings.name,
        "table_handle": hand.table_id,
        "game_type": game_type,
        "bet_limit": {"bet_type": bet_type, "bet_cap": 0},
        "table_size": settings.seats,
        "currency": _NO_CURRENCY if in_tournament else currency,
        "dealer_seat": started.players[-1].seat,
        "small_blind_amount": small_blind_of(settings),
        "big_blind_amount": settings.stake,
        "ante_amount": settings.options.ante,
        "hero_player_id": hero,
        "flags": [flag for flag, is_set in flags.items() if is_set],
        "players": [
            {
                "id": player.seat,
                "seat": player.seat,
                "name": player.player_id,
                "display": profiles.get(player.player_id, Profile()).name or player.player_id,
                "starting_stack": player.stack,
            }
            for player in sorted(started.players, key=lambda player: player.seat)
        ],
        "rounds": _rounds(hand),
        "pots": _pots(hand),
        "_min_raise": "standard" if settings.min_raise == game.MIN_RAISE_STANDARD else "double",
    }
    return json.dumps({"ohh": fields}) + "\n\n"


def _date(time_ms: int) -> str:
    return f"{datetime.fromtimestamp(time_ms // 1000, UTC):%Y-%m-%dT%H:%M:%SZ}"


def _tournament_info(settings: game.TableSettings, currency: str) -> _Object:
    """A hand does not know the field's size or the levels' length: `type` and `speed` need them."""
    tournament = settings.tournament
    return {
        "tournament_number": tournament.tournament_id,
        "name": settings.name,
        "start_date_utc": _date(tournament.started_ms),
        "currency": currency,
        "buyin_amount": tournament.buy_in,
        "fee_amount": tournament.fee,
        "bounty_fee_amount": 0,
        "initial_stack": tournament.starting_stack,
        "flags": [],
    }


def _rounds(hand: FinishedHand) -> list[_Object]:
    rounds: list[_Object] = []
    numbers = count(1)

    def begin(street: str, **more: object) -> None:
        rounds.append({"id": len(rounds), "street": street, **more, "actions": []})

    def add(seat: int, action: str, **more: object) -> None:
        head = {"action_number": next(numbers), "player_id": seat, "action": action}
        rounds[-1]["actions"].append(head | more)

    begin("Preflop")
    for post in posts_of(hand.started):
        add(post.seat, _POSTS[post.kind], amount=post.amount, is_allin=post.all_in)
    for player in hand.started.players:
        if hand.viewer in (None, player.player_id):
            add(player.seat, "Dealt Cards", cards=hand.hole_cards[player.seat])
    # Readers expect one showdown, after the last street, even when an all-in turned the cards up.
    showdown: dict[int, tuple[str, _Object]] = {}
    for event in hand.events:
        match event.WhichOneof("kind"):
            case "player_acted":
                acted = event.player_acted
                name = game.ActionKind.Name(acted.kind).removeprefix("ACTION_KIND_").capitalize()
                add(acted.seat, name, amount=acted.paid, is_allin=acted.all_in)
            case "board_dealt":
                begin(_STREETS[event.board_dealt.street], cards=list(event.board_dealt.cards))
            case "cards_shown":  # One that comes after a muck takes its place.
                shown = event.cards_shown
                showdown[shown.seat] = "Shows Cards", {"cards": list(shown.cards)}
            case "cards_mucked":
                showdown[event.cards_mucked.seat] = "Mucks Cards", {}
    if showdown:
        begin("Showdown")
    for seat, (action, more) in showdown.items():
        add(seat, action, **more)
    return rounds


def _pots(hand: FinishedHand) -> list[_Object]:
    """The two halves of a pot that was run twice are one pot here."""
    results = hand.settled.pots
    pot_count, pots = len(results) // len(hand.boards), []
    for number in range(pot_count):
        halves, won = results[number::pot_count], dict[int, int]()
        for winner in (winner for half in halves for winner in half.winners):
            won[winner.seat] = won.get(winner.seat, 0) + winner.amount
        pots.append(
            {
                "number": number,
                "amount": sum(half.amount for half in halves),
                "rake": sum(half.rake for half in halves),
                "player_wins": [{"player_id": s, "win_amount": chips} for s, chips in won.items()],
            }
        )
    return pots
