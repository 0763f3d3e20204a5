"""Quick seat and moving."""

import asyncio
from collections import Counter

import pytest

from riverlog.v1 import game_pb2 as game
from riverlog.v1 import view_pb2 as view
from tests.harness.waiting import eventually
from tests.lobby.visitors import GRANT, own_stake, reason_of, refused


async def test_quick_seat_opens_a_table_and_then_fills_the_fullest(anonymous, an, binh):
    stake = own_stake()
    first = await an.quick(stake)
    assert (await an.listed(stake))[first].free_seats == 8
    second = await an.quick(stake)
    assert second != first
    await binh.send(second, take_seat={"buy_in": 10 * stake})
    await eventually(binh.places)
    chi = await anonymous.guest()
    assert await chi.quick(stake) == second
    assert set(await chi.places()) == {second}


async def seat_some(anonymous, stake, *, playing, sitting_out):
    players = await asyncio.gather(
        *(anonymous.guest() for _ in range(max(1, playing + sitting_out)))
    )
    table_id = await players[0].open_table(stake)
    for number, player in enumerate(players):
        if number:
            await player.send(table_id, take_seat={"buy_in": 10 * stake})
        if number < sitting_out:
            await player.send(table_id, sit_out={})
    if not playing + sitting_out:
        await players[0].send(table_id, leave={})
    return table_id


async def test_a_quick_seat_goes_where_most_are_playing(anonymous, an, binh):
    stake = own_stake()
    worst_first = [(0, 0), (0, 5), (1, 3), (2, 1), (3, 0)]
    tables = [await seat_some(anonymous, stake, playing=p, sitting_out=s) for p, s in worst_first]

    async def all_are_listed():
        listed = await an.listed(stake)
        seated = [(listed[i].playing, 9 - listed[i].free_seats - listed[i].playing) for i in tables]
        return seated == worst_first

    await eventually(all_are_listed)
    assert [await an.quick(stake) for _ in tables] == tables[::-1]
    assert await binh.move(await binh.open_table(stake), "", 10 * stake) == tables[-1]


async def test_a_listing_tells_how_many_are_playing(anonymous, an):
    stake = own_stake()
    table_id = await seat_some(anonymous, stake, playing=2, sitting_out=1)
    await an.quick(stake)
    watch = an.WatchTables(filter={"min_stake": stake, "max_stake": stake})
    (watched,) = (await watch.read()).tables
    watch.cancel()
    assert (watched.free_seats, watched.playing) == (5, 3)
    assert watched == (await an.listed(stake))[table_id] == (await an.places())[table_id].table


async def test_racing_players_all_get_seats_together(anonymous):
    stake = own_stake()
    players = await asyncio.gather(*(anonymous.guest() for _ in range(22)))
    tables = Counter(await asyncio.gather(*(player.quick(stake) for player in players)))
    assert sorted(tables.values()) == [4, 9, 9]
    assert {i: 9 - t.free_seats for i, t in (await players[0].listed(stake)).items()} == tables


async def test_one_player_racing_gets_a_table_for_each_command(an):
    stake = own_stake()
    assert len(set(await asyncio.gather(*(an.quick(stake) for _ in range(4))))) == 4


async def test_a_quick_seat_buys_in_once_even_after_the_player_has_left(an):
    stake = own_stake()
    (table_id,) = set(await asyncio.gather(*(an.quick(stake, command_id="q") for _ in range(5))))
    await an.send(table_id, leave={})
    await eventually(an.is_paid_out)
    assert await an.quick(stake, command_id="q") == table_id
    assert (await an.buy_ins(), await an.places()) == (1, {})
    with refused("ID_REUSED"):
        await an.quick(stake, command_id="q", buy_in=11 * stake)


async def test_an_unanswered_quick_seat_is_recognised_after_the_table_forgot_it(an, stack):
    stake = own_stake()
    table_id = await an.quick(stake, command_id="q")
    for kind in ("sit_out", "sit_in") * 17:
        await an.send(table_id, **{kind: {}})
    await an.send(table_id, leave={})
    # As if the lobby had died just before recording the table's answer.
    stack.sql("UPDATE riverlog_lobby.bindings SET seated = false WHERE player_id = %s", (an.id,))
    assert await an.quick(stake, command_id="q") == table_id
    assert await an.buy_ins() == 1


async def test_quick_seat_looks_on_when_a_table_refuses(an):
    stake = own_stake()
    table_id = await an.open_table(stake, buy_in=100 * stake)
    await an.send(table_id, leave={})
    await eventually(an.is_paid_out)
    assert await an.quick(stake) != table_id  # There the player would have to bring more.
    assert await an.available() == GRANT - 10 * stake


async def test_quick_seat_does_not_look_on_while_a_copy_is_unanswered(an, stack):
    stake = own_stake()
    table_id = await an.quick(stake, command_id="q")
    await an.send(table_id, leave={})
    await an.send(table_id, take_seat={"buy_in": 10 * stake})
    # As if its one copy were still on the way to this table, which now has no seat to give.
    stack.sql(
        "UPDATE riverlog_lobby.bindings SET seated = false, take_seat_id = 'lost', after_seq = %s"
        " WHERE player_id = %s",
        ((await an.GetTable(table_id=table_id)).update.last_seq, an.id),
    )
    with refused("ALREADY_SEATED"):
        await an.quick(stake, command_id="q")
    assert set(await an.listed(stake)) == {table_id}


async def test_a_binding_from_a_lost_stretch_of_the_log_is_not_too_old_to_retry(an, stack):
    stake = own_stake()
    table_id = await an.quick(stake, command_id="q")
    stack.sql(
        "UPDATE riverlog_lobby.bindings SET seated = false, after_recovery_ms = 1, after_seq = 900"
        " WHERE player_id = %s",
        (an.id,),
    )
    await an.send(table_id, leave={})
    assert await an.quick(stake, command_id="q") == table_id
    assert await an.buy_ins() == 1


async def test_no_table_without_pauses_is_picked(an, binh):
    stake = own_stake()
    for_bots = await an.open_table(stake, no_pauses=True)
    first = await binh.quick(stake)
    assert for_bots not in (first, await binh.move(first, "", 10 * stake))


async def test_a_paused_table_is_picked_only_once_it_is_resumed(anonymous, an, binh, stack):
    stake, operator = own_stake(), anonymous.staff(stack)
    table_id = await an.open_table(stake)
    await operator.SetPaused(table_id=table_id, paused=True, why="a test")

    async def listed_as_paused():
        return (await an.listed(stake))[table_id].paused

    await eventually(listed_as_paused)
    first = await binh.quick(stake)
    second = await binh.move(first, "", 10 * stake)
    assert table_id not in (first, second)
    await operator.SetPaused(table_id=table_id, paused=False, why="a test")
    assert await binh.move(second, "", 10 * stake) == table_id


async def test_quick_seat_passes_over_a_closing_table(anonymous, an, binh, stack):
    stake = own_stake()
    table_id = await an.open_table(stake)
    await binh.quick(stake)
    await anonymous.staff(stack).CloseTable(table_id=table_id, why="a test")
    assert not (await an.view(table_id)).closed
    chi = await anonymous.guest()
    other = await chi.quick(stake)
    with refused("TABLE_CLOSED"):
        await chi.move(other, table_id, 10 * stake)
    assert set(await chi.places()) == {other} != {table_id}


@pytest.mark.parametrize("role", ["operator", "auditor"])
async def test_staff_get_no_seat(anonymous, an, stack, role):
    staff, table_id = anonymous.staff(stack, role), await an.open_table()
    for asking in (staff.create, lambda: staff.quick(500), lambda: staff.move(table_id, "", 5_000)):
        with refused("FORBIDDEN"):
            await asking()


async def test_a_token_from_before_a_promotion_gets_no_seat(anonymous, stack):
    player = await anonymous.register()
    stack.sql("UPDATE riverlog_lobby.players SET role = 2 WHERE player_id = %s", (player.id,))
    with refused("FORBIDDEN"):
        await player.quick(own_stake())


async def test_with_no_stake_the_buy_in_decides(an, binh):
    table_id = await an.quick(0, room_id="dai-gia", buy_in=500_000)
    assert (await an.places())[table_id].table.settings.stake == 50_000
    assert await binh.quick(0, room_id="dai-gia", buy_in=600_000) == table_id


@pytest.mark.parametrize(
    ("given", "reason"),
    [
        ({"room_id": "a\0"}, "ROOM_NOT_FOUND"),
        ({"command_id": "x" * 65}, "INVALID_FIELD"),
        ({"stake": -2}, "STAKE_OUTSIDE_ROOM"),
        ({"stake": 503, "buy_in": 6_000}, "INVALID_FIELD"),
        ({"buy_in": 4_999}, "AMOUNT_TOO_SMALL"),
        ({"buy_in": -(2**63)}, "AMOUNT_TOO_SMALL"),
        ({"buy_in": 2**63 - 1}, "AMOUNT_TOO_LARGE"),
        ({"buy_in": GRANT + 1}, "NOT_ENOUGH_WIN"),
    ],
)
async def test_a_bad_quick_seat_is_refused(an, given, reason):
    with refused(reason):
        await an.quick(**{"stake": 0, "buy_in": 5_000} | given)
    assert not await an.places()


async def test_a_move_brings_the_chips_along_once(an, binh):
    old = await an.open_table(50_000, buy_in=GRANT, private=True)
    new = await binh.create(50_000, private=True)
    asked = {"command_id": "x" * 64, "invitation_code": new.invitation_code}
    moves = await asyncio.gather(*(an.move(old, new.table_id, GRANT, **asked) for _ in range(3)))
    assert set(await an.places()) == set(moves) == {new.table_id}
    assert await an.move(old, new.table_id, GRANT, **asked) == new.table_id
    assert (await an.buy_ins(), await an.available()) == (2, 0)
    with refused("ID_REUSED"):
        await an.move(old, "", GRANT, **asked)


async def test_moves_at_once_with_different_ids_buy_one_seat(an, binh):
    stake = own_stake()
    old = await an.open_table(stake)
    targets = [await binh.open_table(stake), await binh.open_table(stake), "", ""]
    moves = (an.move(old, target, 10 * stake) for target in targets)
    outcomes = await asyncio.gather(*moves, return_exceptions=True)
    (new,) = (outcome for outcome in outcomes if not reason_of(outcome))
    assert (set(await an.places()), await an.buy_ins()) == ({new}, 2)
    assert set(map(reason_of, outcomes)) == {None, "NOT_SEATED"}


async def test_a_seat_taken_again_can_be_moved_from_again(an):
    stake = own_stake()
    home = await an.open_table(stake)
    for _ in range(2):
        await an.move(await an.move(home, "", 10 * stake), home, 10 * stake)
    assert set(await an.places()) == {home}


async def test_a_move_to_anywhere_keeps_the_stake_and_never_comes_back(an, binh):
    stake = own_stake()
    first = await an.open_table(stake)
    second = await an.move(first, "", 10 * stake)
    assert second != first
    assert (await an.places())[second].table.settings.stake == stake
    assert await binh.move(await binh.open_table(stake), "", 10 * stake) == second


async def test_a_move_that_cannot_work_costs_no_seat(anonymous, an, binh):
    old, also = await an.open_table(), await an.open_table()
    public, private = await binh.open_table(), await binh.open_table(private=True)
    rich, full = await binh.open_table(50_000), await binh.open_table(seats=2)
    await (await anonymous.guest()).send(full, take_seat={"buy_in": 5_000})
    cases = [
        ((old, old, 5_000), "INVALID_FIELD", {"field": "to_table_id"}),
        (("", public, 5_000), "INVALID_FIELD", {"field": "from_table_id"}),
        (("a.>\0", public, 5_000), "TABLE_NOT_FOUND", {"field": "from_table_id"}),
        ((old, "a" * 16, 5_000), "TABLE_NOT_FOUND", {"field": "to_table_id"}),
        ((public, old, 5_000), "NOT_SEATED", {}),
        ((old, also, 5_000), "ALREADY_SEATED", {}),
        ((old, private, 5_000), "INVITATION_REQUIRED", {}),
        ((old, full, 5_000), "TABLE_FULL", {"limit": 2}),
        ((old, public, -1), "AMOUNT_TOO_SMALL", {"limit": 5_000}),
        ((old, "", 2**63 - 1), "AMOUNT_TOO_LARGE", {"limit": 100_000}),
        ((old, rich, GRANT), "NOT_ENOUGH_WIN", {"limit": GRANT - 5_000}),
    ]
    for arguments, reason, fields in cases:
        with refused(reason, **fields):
            await an.move(*arguments, command_id="again")
    assert (await an.view(old)).seats[0].status == view.SEAT_STATUS_PLAYING


async def test_a_move_in_a_hand_is_pending_until_the_hand_ends(an, binh):
    stake = own_stake()
    old = await an.open_table(stake)
    await binh.quick(stake)
    turn = (await an.view(old)).hand.turn
    thinker, mover = (an, binh) if turn.seat == 1 else (binh, an)
    moves = (mover.move(old, "", 10 * stake, command_id=name) for name in ("given-up", "m"))
    outcomes = await asyncio.gather(*moves, return_exceptions=True)
    assert list(map(reason_of, outcomes)) == ["PAYOUT_PENDING"] * 2
    assert (await mover.places())[old].status == view.SEAT_STATUS_LEAVING
    await thinker.send(old, act={"turn": turn.id, "kind": game.ACTION_KIND_FOLD})
    new = await mover.move(old, "", 10 * stake, command_id="m")
    with refused("NOT_SEATED"):
        await mover.move(old, "", 10 * stake, command_id="given-up")
    assert set(await mover.places()) == {new} != {old}
    assert await mover.available() == GRANT - 10 * stake + stake // 2
