"""Creating tables, the list, private tables and places."""

import asyncio

import nats
import pytest

from riverlog.v1 import game_pb2 as game
from riverlog.v1 import view_pb2 as view
from riverlog.v1.table_pb2 import PlayerUpdate
from riverlog_runtime.nats.bus import SEATING_SUBJECT, player_subject
from tests.harness.waiting import eventually
from tests.lobby.visitors import GRANT, own_stake, reason_of, refused, unique


async def test_the_default_rooms(an):
    rooms = (await an.ListRooms()).rooms
    assert [(r.room_id, r.name, r.min_stake, r.max_stake) for r in rooms] == [
        ("binh-dan", "Bình Dân", 500, 50_000),
        ("dai-gia", "Đại Gia", 50_000, 500_000),
        ("vip", "VIP", 500_000, 5_000_000),
    ]
    assert {(r.min_buy_in_stakes, r.max_buy_in_stakes, r.rake_bp) for r in rooms} == {(10, 200, 0)}


async def test_a_new_table_is_listed_and_its_creator_placed_when_the_call_returns(an):
    stake = own_stake()
    created = await an.create(stake, name=" Bàn  vui ", seats=6, no_pauses=True)
    listing = (await an.listed(stake))[created.table_id]
    place = (await an.places())[created.table_id]
    assert (place.table, place.seat, place.status) == (listing, 1, view.SEAT_STATUS_PLAYING)
    assert (listing.free_seats, created.invitation_code) == (5, "")
    assert listing.settings == game.TableSettings(
        name="Bàn vui",
        room_id="binh-dan",
        stake=stake,
        seats=6,
        min_raise=game.MIN_RAISE_DOUBLE,
        min_buy_in=10 * stake,
        max_buy_in=200 * stake,
        timing=game.Timing(
            turn_ms=15_000,
            time_bank_ms=30_000,
            time_bank_refill_ms=1_000,
            top_up_answer_ms=5_000,
            top_up_hold_ms=30_000,
            sit_out_ms=300_000,
            return_ms=1_800_000,
            seat_offer_ms=20_000,
            idle_ms=300_000,
        ),
    )
    assert await an.available() == GRANT - 10 * stake


BAD_TABLES = [
    ({"command_id": ""}, "INVALID_FIELD", "command_id", 64),
    ({"command_id": "a\0"}, "INVALID_FIELD", "command_id", 64),
    ({"room_id": "\0"}, "ROOM_NOT_FOUND", "room_id", 0),
    ({"stake": 498}, "STAKE_OUTSIDE_ROOM", "stake", 500),
    ({"stake": -(2**63)}, "STAKE_OUTSIDE_ROOM", "stake", 500),
    ({"stake": 2**63 - 1}, "STAKE_OUTSIDE_ROOM", "stake", 50_000),
    ({"stake": 501}, "INVALID_FIELD", "stake", 0),
    ({"buy_in": 4_999}, "AMOUNT_TOO_SMALL", "buy_in", 5_000),
    ({"buy_in": -(2**63)}, "AMOUNT_TOO_SMALL", "buy_in", 5_000),
    ({"buy_in": 100_001}, "AMOUNT_TOO_LARGE", "buy_in", 100_000),
    ({"stake": 50_000, "buy_in": GRANT + 1}, "NOT_ENOUGH_WIN", "buy_in", GRANT),
    ({"seats": 1}, "INVALID_FIELD", "seats", 2),
    ({"seats": 2**32 - 1}, "INVALID_FIELD", "seats", 9),
    ({"min_raise": 7}, "INVALID_FIELD", "min_raise", 0),
    ({"name": "a\0b"}, "INVALID_FIELD", "name", 0),
    ({"name": "x" * 41}, "INVALID_FIELD", "name", 40),
]


@pytest.mark.parametrize(("given", "reason", "field", "limit"), BAD_TABLES)
async def test_a_bad_table_is_refused_and_nothing_changes(an, stack, given, reason, field, limit):
    good = {"command_id": "one", "room_id": "binh-dan", "stake": 500, "buy_in": 5_000}
    with refused(reason, field=field, limit=limit):
        await an.CreateTable(**good | given)
    assert not stack.sql("SELECT 1 FROM riverlog_lobby.tables WHERE creator_id = %s", (an.id,))
    assert not stack.sql("SELECT 1 FROM riverlog_lobby.bindings WHERE player_id = %s", (an.id,))
    assert await an.available() == GRANT


async def test_a_retry_gets_the_same_table_although_the_wallet_is_now_empty(an, binh):
    asked = {"stake": 50_000, "buy_in": GRANT, "private": True, "command_id": "same"}
    answers = await asyncio.gather(*(an.create(**asked) for _ in range(5)))
    assert answers == [await an.create(**asked)] * 5
    assert await an.buy_ins() == 1
    with refused("ID_REUSED", field="command_id"):
        await an.create(**asked | {"seats": 3})
    with refused("ID_REUSED"):
        await an.quick(500, command_id="same")
    assert (await binh.create(**asked)).table_id != answers[0].table_id


async def test_one_wallet_racing_to_create_tables_lists_only_those_it_paid_for(an):
    stake = own_stake() + 20_000
    racers = [an.open_table(stake, buy_in=300_000) for _ in range(10)]
    outcomes = await asyncio.gather(*racers, return_exceptions=True)
    opened = {outcome for outcome in outcomes if not reason_of(outcome)}
    assert len(opened) == 3
    assert set(map(reason_of, outcomes)) == {None, "NOT_ENOUGH_WIN"}

    async def only_those():
        return set(await an.listed(stake)) == set(await an.places()) == opened

    await eventually(only_those)


async def test_a_creator_may_have_100_open_tables(an):
    for _ in range(4):
        await asyncio.gather(*(an.open_table(private=True) for _ in range(24)))
    last = await asyncio.gather(
        *(an.create(private=True) for _ in range(6)), return_exceptions=True
    )
    assert sorted(map(str, map(reason_of, last))) == ["None"] * 4 + ["TOO_MANY_TABLES"] * 2
    assert len(await an.places()) == 100


async def test_the_list_is_paged_by_stake_and_filtered(an):
    low, high = own_stake(), own_stake()
    made = [(stake, await an.open_table(stake, seats=3)) for stake in (high, low, high, low)]
    roomy = await an.open_table(high)
    wanted, token, pages = {"min_stake": low, "max_stake": high}, "", []
    while not pages or token:
        page = await an.ListTables(filter=wanted, page_size=2, page_token=token)
        pages.append([(table.settings.stake, table.table_id) for table in page.tables])
        token = page.next_page_token
    everything = sorted([*made, (high, roomy)])
    assert pages == [everything[:2], everything[2:4], everything[4:]]
    assert set(await an.listed(high, min_free_seats=3)) == {roomy}
    assert len(await an.listed(high, min_free_seats=2, room_id="binh-dan")) == 3
    assert not await an.listed(high, room_id="vip")
    assert not await an.listed(2**63 - 1)


@pytest.mark.parametrize(
    ("wanted", "reason"),
    [
        ({"room_id": "\0"}, "ROOM_NOT_FOUND"),
        ({"min_stake": -1}, "INVALID_FIELD"),
        ({"max_stake": -1}, "INVALID_FIELD"),
        ({"min_stake": 4, "max_stake": 2}, "INVALID_FIELD"),
        ({"min_free_seats": 2**32 - 1}, "INVALID_FIELD"),
    ],
)
async def test_a_bad_filter_is_refused(an, wanted, reason):
    with refused(reason):
        await an.ListTables(filter=wanted)
    with refused(reason):
        await an.WatchTables(filter=wanted).read()


@pytest.mark.parametrize(
    "page", [{"page_size": 201}, {"page_token": "\0é"}, {"page_token": "AA=="}]
)
async def test_a_bad_page_is_refused(an, page):
    with refused("INVALID_FIELD", field=next(iter(page))):
        await an.ListTables(**page)


async def test_the_list_can_be_watched(an, binh):
    stake = own_stake()
    watch = an.WatchTables(filter={"min_stake": stake, "max_stake": stake, "min_free_seats": 1})
    assert not (await watch.read()).ListFields()
    await an.create(stake, private=True)
    table_id = await an.open_table(stake, seats=2)
    assert [(t.table_id, t.free_seats) for t in (await watch.read()).tables] == [(table_id, 1)]
    await binh.quick(stake)
    assert (await watch.read()).removed_table_ids == [table_id]
    late = binh.WatchTables(filter={"min_stake": stake, "max_stake": stake})
    assert [(t.table_id, t.free_seats) for t in (await late.read()).tables] == [(table_id, 0)]
    watch.cancel()
    late.cancel()


async def test_a_private_table_is_found_by_its_code_alone(an, binh):
    stake = own_stake()
    created = await an.create(stake, private=True)
    table_id, code = created.table_id, created.invitation_code
    assert not await an.listed(stake)
    assert await binh.quick(stake) != table_id
    found = await binh.FindInvitation(invitation_code=f" {code.upper()}\n")
    assert found.table.table_id == table_id
    for wrong in (table_id, "\0", "x" * 5_000):
        with refused("TABLE_NOT_FOUND", field="invitation_code"):
            await binh.FindInvitation(invitation_code=wrong)
    with refused("INVITATION_REQUIRED"):
        await binh.send(table_id, take_seat={"buy_in": 10 * stake})
    await binh.send(table_id, take_seat={"buy_in": 10 * stake, "invitation_code": code})

    async def place():
        return (await binh.places()).get(table_id)

    assert (await eventually(place)).invitation_code == code


async def test_a_player_is_told_of_waiting_an_offer_and_leaving(anonymous, an, binh, stack):
    stake, chi, dung = own_stake(), await anonymous.guest(), await anonymous.guest()
    table_id = await an.open_table(stake, seats=2)
    await an.send(table_id, sit_out={})
    await binh.quick(stake)
    told = []

    async def receive(message):
        update = PlayerUpdate.FromString(message.data)
        if update.HasField("places"):
            told.append([(p.seat, p.status, p.waiting_position) for p in update.places.places])

    async with await nats.connect(stack.nats_url) as bus:
        await bus.subscribe(player_subject(dung.id), cb=receive)
        await bus.flush()
        await bus.flush()
        await chi.send(table_id, join_waiting_list={})
        steps = [
            (dung, "join_waiting_list", [(0, view.SEAT_STATUS_UNSPECIFIED, 2)]),
            (chi, "leave_waiting_list", [(0, view.SEAT_STATUS_UNSPECIFIED, 1)]),
            (binh, "leave", [(2, view.SEAT_STATUS_OFFERED, 1)]),
        ]
        for visitor, kind, places in steps:
            await visitor.send(table_id, **{kind: {}})
            await eventually(lambda places=places: told[-1:] == [places])
        listing = (await an.listed(stake))[table_id]
        assert (listing.free_seats, listing.waiting) == (0, 1)
        assert (await dung.places())[table_id].deadline_ms > 0
        with refused("ACCOUNT_IN_USE"):
            await dung.DeleteAccount()
        await dung.send(table_id, leave_waiting_list={})
        await eventually(lambda: told[-1] == [])
    await dung.DeleteAccount()


async def test_play_is_neither_announced_to_the_lobby_nor_written_by_it(an, binh, stack):
    stake = own_stake()
    table_id = await an.open_table(stake, no_pauses=True)
    await binh.send(table_id, take_seat={"buy_in": 10 * stake})

    async def both_play():
        return (await an.listed(stake))[table_id].playing == 2

    await eventually(both_play)
    query = "SELECT seq, xmin::text FROM riverlog_lobby.tables WHERE table_id = %s"
    before = stack.sql(query, (table_id,))
    announced = []

    async def receive(message):
        announced.append(view.Update.FromString(message.data).table_id)

    async with await nats.connect(stack.nats_url) as bus:
        await bus.subscribe(SEATING_SUBJECT, cb=receive)
        await bus.flush()
        await bus.flush()
        for _ in range(4):
            turn = (await an.view(table_id)).hand.turn
            player = an if turn.seat == 1 else binh
            await player.send(table_id, act={"turn": turn.id, "kind": game.ACTION_KIND_FOLD})
        # Seating is announced in order, so anything that the play had caused comes before this.
        other = await an.open_table(name=unique())
        await eventually(lambda: other in announced)
    assert table_id not in announced
    assert stack.sql(query, (table_id,)) == before
