"""Options, standing tables and hosts, through the SDK and two lobby replicas."""

import asyncio
import json
from contextlib import AsyncExitStack

import pytest
from pydantic import ValidationError

from riverlog.client import Client, Refusal
from riverlog.fairness import Status
from riverlog.v1 import game_pb2 as game
from riverlog.v1.errors_pb2 import Reason
from riverlog.v1.game_pb2 import GAME_HOLDEM, GAME_OMAHA, HostOrder, TableOptions
from riverlog.v1.view_pb2 import SEAT_STATUS_LEAVING
from riverlog_lobby.settings import RoomSettings
from tests.browser.staging import hand_in_play, play_last_hand, seat
from tests.harness.waiting import eventually

OMAHA = TableOptions(game=GAME_OMAHA)
STAKES = {"min_stake": 100, "max_stake": 1_000}
STANDING = [{"stake": 100, "seats": 2}, {"stake": 200, "game": "omaha", "ante": 20}]
ROOMS = [
    {"room_id": "free", "name": "Free", **STAKES, "rake_bp": 300},
    {"room_id": "strict", "name": "Strict", **STAKES, "forbidden_options": ["straddle"]},
    {
        "room_id": "house",
        "name": "House",
        **STAKES,
        "standing_tables": STANDING,
        "timing": {"idle_ms": 500},
    },
]


@pytest.fixture(scope="module")
def room(start_stack):
    timing = {"turn_ms": 600_000, "hand_pause_ms": 0, "street_pause_ms": 0}
    return start_stack("--lobby-replicas", 2, rooms=ROOMS, timing=timing)


@pytest.fixture
async def guests(room):
    async with AsyncExitStack() as clients:
        made = [await clients.enter_async_context(Client(room.grpc_address)) for _ in range(4)]
        await asyncio.gather(*(c.create_guest(f"Guest {n}") for n, c in enumerate(made)))
        yield made


async def why_refused(call):
    with pytest.raises(Refusal) as refused:
        await call
    return Reason.Name(refused.value.reason).removeprefix("REASON_")


async def test_nobody_is_seated_at_a_game_that_they_did_not_ask_for(guests):
    an, binh, chi, dung = guests
    omaha = await an.create_table("free", 300, 5_000, options=OMAHA)
    plain = await binh.quick_seat("free", 5_000, stake=300)
    assert not plain.view.settings.HasField("options")
    more = TableOptions(game=GAME_OMAHA, straddle=True)
    third = await chi.quick_seat("free", 5_000, stake=300, options=more)
    assert third.id != omaha.id and third.view.settings.options == more

    assert await why_refused(binh.move(plain, 5_000, to_table_id=omaha.id)) == "OPTION_NOT_ALLOWED"
    plain = await binh.move(plain, 5_000)
    assert not plain.view.settings.HasField("options")
    assert (await chi.move(third, 5_000)).view.settings.options == more
    await binh.move(plain, 5_000, to_table_id=omaha.id, options=OMAHA)
    assert (await dung.quick_seat("free", 5_000, stake=300, options=OMAHA)).id == omaha.id


async def test_the_list_is_filtered_by_game_and_by_options(guests):
    an = guests[0]
    asked = [TableOptions(game=GAME_HOLDEM), TableOptions(ante=5), OMAHA]
    plain, ante, omaha = [
        (await an.create_table("strict", 400, 5_000, options=o)).id for o in asked
    ]

    async def listed(**wanted):
        return {table.table_id for table in await an.tables("strict", **wanted)}

    assert await listed() == {plain, ante, omaha}
    assert await listed(game=GAME_HOLDEM) == {plain, ante}
    assert await listed(game=GAME_OMAHA) == {omaha}
    assert await listed(options=asked[0]) == await listed(options=TableOptions()) == {plain}


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"straddle": True}, "OPTION_NOT_ALLOWED"),
        ({"ante": 501}, "AMOUNT_TOO_LARGE"),
        ({"ante": -1}, "AMOUNT_TOO_SMALL"),
        ({"big_blind_ante": True}, "AMOUNT_TOO_SMALL"),
        ({"game": 9}, "INVALID_FIELD"),
    ],
)
async def test_options_that_the_room_does_not_allow_are_refused(guests, options, reason):
    asked = TableOptions(**options)
    assert await why_refused(guests[0].create_table("strict", 100, 5_000, options=asked)) == reason
    assert (
        await why_refused(guests[0].quick_seat("strict", 5_000, stake=100, options=asked)) == reason
    )


@pytest.mark.parametrize(
    ("table", "cause"),
    [({"stake": 50}, "Stakes in"), ({"stake": 100, "straddle": True}, "the option straddle")],
)
def test_a_standing_table_that_its_room_does_not_allow_stops_the_start(table, cause):
    with pytest.raises(ValidationError, match=f"standing_tables.0: .*{cause}"):
        RoomSettings(**ROOMS[1], standing_tables=[table])


async def test_the_house_keeps_one_free_table_of_each_kind(room, guests):
    an, binh = guests[:2]

    async def listing_is(*expected):
        async def matches():
            found = [(table.settings.stake, table.free_seats) for table in await an.tables("house")]
            return sorted(found) == list(expected)

        await eventually(matches, timeout_s=60)

    await listing_is((100, 2), (200, 9))
    tables = [await guest.quick_seat("house", 5_000, stake=100) for guest in (an, binh)]
    assert tables[0].id == tables[1].id and tables[0].view.creator_id == ""
    await listing_is((100, 0), (100, 2), (200, 9))
    await hand_in_play(tables[0])
    await next(table for table in tables if table.turn or table is tables[1]).leave()
    await listing_is((100, 1), (200, 9))
    assert room.sql("SELECT count(*) FROM riverlog_lobby.tables WHERE creator_id = ''") == [(3,)]


async def test_a_host_runs_the_table(guests):
    host, binh, chi, dung = guests
    table = await host.create_table("free", 100, 5_000, private=True)
    old_code = table.invitation_code
    binhs, watching = await seat(binh, table, 4_000), await chi.watch(table.id, old_code)
    assert await why_refused(binh.change_invitation(binhs)) == "FORBIDDEN"
    assert await why_refused(chi.scores(table.id)) == "FORBIDDEN"

    code = await host.change_invitation(table)
    assert await why_refused(dung.watch(table.id, old_code)) == "INVITATION_REQUIRED"
    assert await why_refused(dung.find_invitation(old_code)) == "TABLE_NOT_FOUND"
    assert (await dung.find_invitation(code)).table_id == table.id
    assert [place.invitation_code for place in await binh.places()] == [code]

    await table.host(HostOrder(no_spectators=True))
    assert await why_refused(watching.until(lambda _: False)) == "NO_SPECTATORS"
    assert await why_refused(dung.watch(table.id, code)) == "NO_SPECTATORS"
    await table.host(HostOrder(pause=True))
    assert (await dung.sit_down(table.id, 3_000, code)).seat.stack == 3_000

    await table.host(HostOrder(bar_player_id=binh.player_id))
    assert binhs.seat.dealt_in
    ended = asyncio.create_task(why_refused(binhs.until(lambda _: False)))
    await play_last_hand([table, binhs], game.ACTION_KIND_FOLD)
    assert await ended == "BARRED"
    assert await why_refused(binh.sit_down(table.id, 5_000, code)) == "BARRED"
    scores = {score.name: score for score in await dung.scores(table.id)}
    assert (scores["Guest 1"].brought, abs(scores["Guest 1"].net)) == (4_000, 50)

    async def is_paid():
        return (await binh.balance()).available == 1_000_000 + scores["Guest 1"].net

    await eventually(is_paid)
    await table.host(HostOrder(close=True))
    assert table.view.closed


async def test_a_new_code_reaches_neither_a_removed_player_nor_one_who_is_moving_in(guests):
    host, removed, mover, other = guests
    table = await host.create_table("free", 100, 5_000, private=True)
    await seat(removed, table, 5_000)
    origin = await mover.create_table("free", 100, 5_000, private=True)
    others = await seat(other, origin, 5_000)
    await hand_in_play(origin)
    if origin.turn:
        await origin.act(game.ACTION_KIND_CALL)
    move = mover.move(origin, 5_000, to_table_id=table.id, invitation_code=table.invitation_code)
    refused = asyncio.create_task(why_refused(move))
    await origin.until(lambda origin: origin.seat.status == SEAT_STATUS_LEAVING)

    await table.host(HostOrder(remove_player_id=removed.player_id))
    await host.change_invitation(table)
    assert [place.invitation_code for place in await removed.places()] == [""]
    await others.until(lambda others: others.turn)
    await others.act(game.ACTION_KIND_FOLD)
    assert await refused == "INVITATION_REQUIRED"


async def test_a_player_checks_four_cards_and_both_runs(guests):
    options = TableOptions(game=GAME_OMAHA, run_twice=True)
    first = await guests[0].create_table("free", 100, 1_000, private=True, options=options)
    await first.host(HostOrder(pause=True))
    tables = [first, await seat(guests[1], first, 1_000)]
    await asyncio.gather(*(table.set_run_twice(True) for table in tables))
    await first.host(HostOrder(pause=False))
    await first.host(HostOrder(pause=True))
    while not first.view.hand.over:
        await asyncio.gather(
            *(table.until(lambda t: t.seq >= max(e.seq for e in tables)) for table in tables)
        )
        for table in (table for table in tables if table.turn):
            most = table.turn.actions[-1]
            await table.act(most.kind, most.max_amount)
            break
    verdict = first.check_deal(await guests[0].proof(first.view.hand.hand_id))
    assert verdict.status is Status.VALID
    assert [len(cards) for cards in verdict.hole_cards.values()] == [4, 4]
    assert list(verdict.second_run) == first.view.hand.second_board != []


def test_simulated_hands_of_mixed_options_verify_and_replay(room, tmp_path):
    played = room.cli(
        "simulate", "--tables", 2, "--hands", 60, "--options", "mixed", "--seed", 1, "--json"
    )
    assert (played.returncode, played.stderr) == (0, "")
    for name in ("phh", "ohh"):
        table_id = json.loads(played.stdout)["table_ids"][0]
        (tmp_path / name).write_text(
            room.cli("audit", "export", "--format", name, "--table", table_id).stdout
        )
        replayed = room.cli("replay", tmp_path / name, "--json")
        assert {json.loads(line)["status"] for line in replayed.stdout.splitlines()} == {"ok"}
    verified = room.cli("audit", "verify")
    assert verified.returncode == 0, verified.stdout
