"""The tournament service's calls, on a real stack with two replicas of it."""

import time
import uuid

import grpc
import nats
import pytest

from riverlog.log import FIRST_HASH, link
from riverlog.v1 import errors_pb2 as reasons
from riverlog.v1 import game_pb2 as game
from riverlog.v1 import tournament_pb2 as pb
from riverlog.v1.tournament_events_pb2 import TournamentBatch, TournamentEvent
from tests.gateway.visitors import error_of
from tests.harness.office import new_player, operator_of
from tests.harness.waiting import eventually

PLAN = {"name": "Test", "buy_in": 100, "max_entries": 2, "pace": {"call_ms": 0}}


@pytest.fixture(scope="module")
def room(start_stack):
    return start_stack("--tournament-replicas", 2)


def new_id():
    return {"command_id": uuid.uuid4().hex}


async def refusal_of(call):
    with pytest.raises(grpc.aio.AioRpcError) as refused:
        await call
    return error_of(refused.value)


async def create(room, **plan):
    answer = await operator_of(room).CreateTournament(**new_id(), plan=PLAN | plan, why="A test")
    return {"tournament_id": answer.tournament.listing.tournament_id}


async def look(caller, tournament):
    return (await caller.GetTournament(**tournament)).tournament


async def until(caller, tournament, holds):
    async def check():
        return view if holds(view := await look(caller, tournament)) else None

    return await eventually(check)


async def test_a_sit_and_go_starts_opens_the_next_pauses_and_is_shared_out(room):
    operator, players = operator_of(room), [await new_player(room) for _ in range(3)]
    before = (await players[0].GetBalance()).balance.available
    first = await create(room, fee=10)
    for player in players[:2]:
        await player.EnterTournament(**new_id(), **first)
    late = await refusal_of(players[2].EnterTournament(**new_id(), **first))
    assert late.reason == reasons.REASON_ENTRY_CLOSED

    view = await until(players[0], first, lambda v: v.own.table_id and v.next_tournament_id)
    following = {"tournament_id": view.next_tournament_id}
    assert (await look(players[2], following)).may_enter
    [table] = (await players[2].ListTournamentTables(**first)).tables
    assert (table.table_id, table.players) == (view.own.table_id, 2)
    standings = (await players[2].ListStandings(**first, page_size=1)).entries
    assert standings[0].name in (players[0].name, players[1].name)

    await operator.PauseTournament(**first, paused=True, why="A test")
    view = await look(players[0], first)
    assert (view.halt, view.level_ends_ms) == (game.HALT_PAUSE, 0)
    for tournament in (first, following):
        await operator.CancelTournament(**tournament, why="A test")
        await until(players[0], tournament, lambda view: view.paid_out)
    assert not (await look(players[0], following)).next_tournament_id
    assert (await players[0].GetBalance()).balance.available == before

    async def results():
        return [e for e in (await players[0].ListEntries()).entries if e.entry.final]

    [result] = await eventually(results)
    assert (result.entry.status, result.entry.prize) == (pb.ENTRY_STATUS_SHARED_OUT, 100)


async def test_a_guarantee_that_the_house_cannot_cover_is_refused_and_not_listed(room):
    error = await refusal_of(create(room, guarantee=10**12, name="Too much"))
    assert (error.reason, error.field) == (reasons.REASON_GUARANTEE_NOT_COVERED, "plan.guarantee")
    for ended in (False, True):
        listed = (await operator_of(room).ListTournaments(ended=ended)).tournaments
        assert "Too much" not in [each.plan.name for each in listed]


async def test_a_scheduled_one_with_too_few_is_called_off_and_repeats(room):
    starts_ms = int(time.time() * 1000) + 1_500
    first = await create(room, starts_ms=starts_ms, repeat_ms=3_600_000)
    view = await until(operator_of(room), first, lambda view: view.next_tournament_id)
    assert view.listing.cancellation == pb.CANCELLATION_TOO_FEW_ENTRIES
    following = await look(operator_of(room), {"tournament_id": view.next_tournament_id})
    assert following.listing.plan.starts_ms == starts_ms + 3_600_000


async def test_a_private_one_needs_its_code_and_a_player_has_only_five(room):
    host, guest = await new_player(room), await new_player(room)
    request = new_id() | {"plan": PLAN}
    view = (await host.CreatePrivateTournament(**request)).tournament
    own, code = {"tournament_id": view.listing.tournament_id}, view.invitation_code
    assert (await host.CreatePrivateTournament(**request)).tournament.invitation_code == code
    other = request | {"plan": PLAN | {"buy_in": 5}}
    assert (await refusal_of(host.CreatePrivateTournament(**other))).field == "command_id"

    for call in (guest.GetTournament, guest.ListStandings, guest.ListTournamentTables):
        assert (await refusal_of(call(**own))).reason == reasons.REASON_INVITATION_REQUIRED
    found = await look(guest, {"invitation_code": f" {code.upper()} "})
    assert found.listing.tournament_id == own["tournament_id"]
    listed = (await guest.ListTournaments()).tournaments
    assert own["tournament_id"] not in [each.tournament_id for each in listed]
    not_host = await refusal_of(guest.CancelPrivateTournament(**own))
    assert not_host.reason == reasons.REASON_FORBIDDEN

    for _ in range(4):
        await host.CreatePrivateTournament(**new_id(), plan=PLAN)
    sixth = await refusal_of(host.CreatePrivateTournament(**new_id(), plan=PLAN))
    assert (sixth.reason, sixth.limit) == (reasons.REASON_TOO_MANY, 5)
    await host.CancelPrivateTournament(**own)


async def test_its_events_reach_outside_subscribers_as_a_chain(room):
    tournament = await create(room)
    await operator_of(room).CancelTournament(**tournament, why="A test")
    client = await nats.connect(room.nats_url)
    subject = f"riverlog.tournament.{tournament['tournament_id']}"
    messages = await client.jetstream().subscribe(subject, ordered_consumer=True)
    digest, kinds = FIRST_HASH, []
    while "ended" not in kinds:
        for stored in TournamentBatch.FromString((await messages.next_msg(30)).data).events:
            assert stored.hash == (digest := link(digest, stored.payload))
            kinds.append(TournamentEvent.FromString(stored.payload).WhichOneof("kind"))
    await client.close()
    assert kinds == ["announced", "cancel_ordered", "ended"]
