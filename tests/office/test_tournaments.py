"""Tournaments as the gateway and the lobby meet them: moves, care, accounts and staff."""

import asyncio
import json
import time
import uuid

import pytest

from riverlog.v1 import tournament_pb2 as pb
from riverlog.v1.errors_pb2 import REASON_MOVED
from riverlog.v1.game_pb2 import ACTION_KIND_FOLD, HALT_BREAK, LEAVE_REASON_MOVED
from riverlog.v1.view_pb2 import SEAT_STATUS_SITTING_OUT
from tests.gateway.visitors import Gateway, bearer
from tests.harness.metrics_port import probe, total
from tests.harness.office import STRONG_PASSWORD, operator_of, refused
from tests.harness.players import WELCOME_GRANT, Game, seat_of
from tests.harness.waiting import eventually

BUY_IN = 1_000
PLAN = {
    "name": "Cup",
    "buy_in": BUY_IN,
    "starting_stack": 200,
    "levels": [{"small_blind": 10, "big_blind": 20, "length_ms": 3_600_000}],
    "pace": {"turn_ms": 120_000, "hand_pause_ms": 100, "street_pause_ms": 0, "call_ms": 0},
}


@pytest.fixture(scope="module")
def stack(start_stack):
    return start_stack()


@pytest.fixture
def players(customer):
    async def arrive(count):
        return [await customer(deposit=0) for _ in range(count)]

    return arrive


def new_id():
    return uuid.uuid4().hex


async def announce(stack, entries, **plan):
    created = await operator_of(stack).CreateTournament(
        command_id=new_id(), plan=PLAN | {"max_entries": entries, "once": True} | plan, why="Fun"
    )
    return created.tournament.listing.tournament_id


async def enter(tournament_id, *players, code=""):
    for player in players:
        await player.api.EnterTournament(
            command_id=new_id(), tournament_id=tournament_id, invitation_code=code
        )


async def place_of(player):
    async def places():
        return (await player.api.GetPlaces()).places.places

    [place] = await eventually(places)
    return place


class TournamentGame(Game):
    """Its seats are drawn at random, and its players can still look once they have left."""

    def __init__(self, table_id, by_seat, code):
        self.id, self.players, self._code = table_id, by_seat, code

    async def until(self, condition):
        async def check():
            table = (await next(iter(self.players.values())).look(self.id, self._code)).table
            return condition(table) and table

        return await eventually(check)


async def game_of(players, code=""):
    """The table at which these players sit."""
    places = [await place_of(player) for player in players]
    [table_id] = {place.table.table_id for place in places}
    by_seat = {place.seat: each for place, each in zip(places, players, strict=True)}
    return TournamentGame(table_id, by_seat, code)


async def entry_becomes(player, tournament_id, status):
    async def reached():
        view = (await player.api.GetTournament(tournament_id=tournament_id)).tournament
        return view.own.status == status and view

    return await eventually(reached)


async def has_available(player, amount):
    async def reached():
        return (await player.api.GetBalance()).balance.available == amount

    await eventually(reached)


async def all_in_until_one_is_out(game):
    """In each hand two players put in all that they can, and the others fold."""
    seats = len((await game.view()).seats)

    async def one_is_out():
        table = await game.view()
        if table.closed or len(table.seats) < seats:
            return True
        if turn := table.hand.turn.id:
            shoved = sum(seat.all_in or seat.bet > table.settings.stake for seat in table.seats)
            kinds = [action.kind for action in table.hand.turn.actions]
            kind = ACTION_KIND_FOLD if shoved >= 2 else kinds[-1]
            await game.players[table.hand.turn.seat].send(game.id, act={"turn": turn, "kind": kind})
        return False

    await eventually(one_is_out)


@pytest.mark.long
async def test_a_stream_follows_its_player_to_a_private_tournaments_final_table(stack, players):
    everybody = await players(4)
    plan = PLAN | {"max_entries": 4, "seats": 3}
    made = await everybody[0].api.CreatePrivateTournament(command_id=new_id(), plan=plan)
    view = made.tournament
    await enter(view.listing.tournament_id, *everybody, code=view.invitation_code)

    async with Gateway(stack.grpc_address) as gateway:
        streams, tables = {}, {}
        for player in everybody:
            table_id = (await place_of(player)).table.table_id
            tables.setdefault(table_id, []).append(player)
            streams[player] = stream = gateway.play(bearer(player.api.token))
            await stream.write(watch={"table_id": table_id})
            await stream.until(lambda stream=stream: stream.updates)
        first, second = [await game_of(seated, view.invitation_code) for seated in tables.values()]
        await all_in_until_one_is_out(first)
        turn = await second.turn()
        await second.players[turn.seat].send(
            second.id, act={"turn": turn.id, "kind": ACTION_KIND_FOLD}
        )

        stream = streams[second.players[turn.seat]]
        [ended] = await stream.until(lambda: stream.seen.watches_ended)
        assert (ended.table_id, ended.error.reason) == (second.id, REASON_MOVED)
        story = [each for update in stream.updates for each in update.happenings]
        assert any(each.HasField("settled") for each in story)
        assert any(each.left.reason == LEAVE_REASON_MOVED for each in story)

        await stream.until(lambda: stream.updates[-1].table_id == ended.moved_to_table_id)
        await stream.until(lambda: stream.updates[-1].own.cards)
        names = {seat.name for seat in stream.updates[-1].table.seats}
        assert len(names) == 3 and names < {player.api.name for player in everybody}


async def test_its_tables_are_places_and_nothing_else_to_the_lobby(stack, players):
    first, second, outsider = await players(3)
    tournament_id, operator = await announce(stack, 2), operator_of(stack)
    await enter(tournament_id, first, second)
    game = await game_of([first, second])
    assert (await place_of(first)).table.settings.tournament.tournament_id == tournament_id
    assert game.id not in [table.table_id for table in (await outsider.api.ListTables()).tables]

    cash_id = await outsider.create_table()
    for player, origin, target, field in (
        (first, game.id, cash_id, "from_table_id"),
        (outsider, cash_id, game.id, "to_table_id"),
    ):
        with refused("TOURNAMENT_TABLE", field=field):
            await player.api.MoveTable(
                command_id=new_id(), from_table_id=origin, to_table_id=target, buy_in=20_000
            )
    closed = await operator.CloseAllTables(why="Night")
    assert closed.closed and not closed.failed_table_ids
    assert not (await game.view()).closed

    with refused("INVALID_FIELD", field="why"):
        await operator.CancelTournament(tournament_id=tournament_id)
    await operator.CancelTournament(tournament_id=tournament_id, why="Enough")
    await game.until(lambda table: table.closed)
    acts = (await operator.ListAdminActions(page_size=3)).actions
    assert [(act.action, act.target, act.why) for act in acts[::2]] == [
        ("cancel tournament", tournament_id, "Enough"),
        ("create tournament", "Cup", "Fun"),
    ]


async def test_a_loss_limit_refuses_an_entry(stack, players):
    [player] = await players(1)
    tournament_id = await announce(stack, 2, fee=100)
    await player.api.SetLimit(kind="LIMIT_KIND_LOSS", period="LIMIT_PERIOD_DAY", amount=BUY_IN + 99)
    with refused("LOSS_LIMIT", limit=BUY_IN + 99):
        await enter(tournament_id, player)
    await has_available(player, WELCOME_GRANT)


async def test_a_break_withdraws_what_has_not_started_and_a_prize_is_kept(stack, players):
    excluded, *_ = everybody = await players(4)
    running, waiting = await announce(stack, 4), await announce(stack, 2)
    await enter(waiting, excluded)
    await enter(running, *everybody)
    game = await game_of(everybody)
    await game.turn()
    [seat] = (number for number, each in game.players.items() if each is excluded)

    await excluded.api.TakeBreak(hours=24)
    await has_available(excluded, WELCOME_GRANT - BUY_IN)
    with refused("ON_A_BREAK"):
        await enter(waiting, excluded)

    # The hand in play is theirs to finish.
    async def is_absent():
        table = await game.view()
        if seat_of(table, seat).status == SEAT_STATUS_SITTING_OUT and table.hand.number > 1:
            return True
        if turn := table.hand.turn.id:
            act = {"turn": turn, "kind": ACTION_KIND_FOLD}
            await game.players[table.hand.turn.seat].send(game.id, act=act)
        return False

    await eventually(is_absent)
    await excluded.refused(game.id, "ON_A_BREAK", sit_in={})
    while len((await game.view()).seats) > 2:
        await all_in_until_one_is_out(game)
    with refused("ACCOUNT_IN_USE"):
        await excluded.api.DeleteAccount(password=STRONG_PASSWORD)
    await all_in_until_one_is_out(game)
    # Blinds that put them all-in reach the showdown, so they can even win.
    place = (await entry_becomes(excluded, running, pb.ENTRY_STATUS_PLACED)).own.place
    prize = {1: 2_600, 2: 1_400}[place]
    await has_available(excluded, WELCOME_GRANT - BUY_IN + prize)

    async def downloaded():
        text = "".join(piece.text for piece in await excluded.api.DownloadData())
        entries = [each["entry"] for each in json.loads(text)["tournament_entries"]]
        return [(each["tournament_id"], each["place"], each["prize"]) for each in entries] == [
            (running, place, str(prize))
        ]

    await eventually(downloaded)


@pytest.mark.long
async def test_an_entry_without_a_final_place_keeps_its_account_as_it_is(stack, players):
    everybody, operator = await players(3), operator_of(stack)
    late_entry = {"starts_ms": time.time_ns() // 10**6 + 4_000, "late_entry_levels": 1}
    tournament_id = await announce(stack, 9, **late_entry)
    await enter(tournament_id, *everybody)
    game = await game_of(everybody)
    await all_in_until_one_is_out(game)
    seated = {seat.player_id for seat in (await game.view()).seats}
    [out] = (player for player in everybody if player.id not in seated)

    async def has_no_place():
        return not (await out.api.GetPlaces()).places.places

    await eventually(has_no_place)
    with refused("ACCOUNT_IN_USE", "in tournaments are settled"):
        await out.api.DeleteAccount(password=STRONG_PASSWORD)
    with refused("ACCOUNT_IN_USE", "not settled"):
        await operator.SetRole(player_id=out.id, role="ROLE_SUPPORT", why="Hired")

    await operator.CancelTournament(tournament_id=tournament_id, why="Enough")

    async def is_settled():
        return not (await out.api.ListEntries(unsettled=True)).entries

    await eventually(is_settled)
    await out.api.DeleteAccount(password=STRONG_PASSWORD)


@pytest.mark.long
async def test_maintenance_that_begins_in_a_break_holds_the_table_after_it(stack, players):
    everybody, operator = await players(2), operator_of(stack)
    levels = [PLAN["levels"][0] | {"length_ms": 1_000, "break_ms": 4_000}, PLAN["levels"][0]]
    await enter(await announce(stack, 2, levels=levels), *everybody)
    game = await game_of(everybody)
    await game.until(lambda table: table.halt == HALT_BREAK)
    await game.act("FOLD")
    await operator.StartMaintenance(why="Disks")
    try:
        await asyncio.sleep(6)  # The outage outlasts the break.
        table = await game.view()
        assert (table.paused, table.hand.number, table.hand.over) == (True, 1, True)
    finally:
        await operator.EndMaintenance(why="Done")
    await game.until(lambda table: table.hand.number == 2)


@pytest.mark.long
async def test_without_the_service_cash_games_go_on_and_a_withdrawal_waits(stack, players):
    entrant, *others = await players(3)
    await enter(await announce(stack, 2), entrant)

    def is_reached():
        return total(stack, "gateway", "riverlog_gateway_reaches", upstream="tournament")

    assert is_reached()
    with stack.frozen("tournament"):
        await eventually(lambda: not is_reached())
        await entrant.api.TakeBreak(hours=1)
        await (await Game.start(others)).act("FOLD")
        assert probe(stack, "gateway", "/readyz") == probe(stack, "lobby", "/readyz") == 200
        await has_available(entrant, WELCOME_GRANT - BUY_IN)
        stack.kill("lobby")
    stack.wait_ready()
    await has_available(entrant, WELCOME_GRANT)
    await eventually(is_reached)
