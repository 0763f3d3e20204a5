"""A stack of the lobby's own: other settings, a second replica, and services that die."""

import asyncio
import re
import signal
from collections import Counter
from contextlib import asynccontextmanager, suppress

import grpc
import nats
import pytest

from riverlog.v1.table_pb2 import PlayerUpdate
from riverlog.v1.view_pb2 import SEAT_STATUS_PLAYING, SEAT_STATUS_SITTING_OUT
from riverlog_cli.local.ports import HOST, free_port
from riverlog_runtime.nats.bus import player_subject
from tests.harness.metrics_port import get, port_of
from tests.harness.stack import RIVERLOG, environment_with
from tests.harness.waiting import eventually
from tests.lobby.visitors import GRANT, Visitor, inside, own_stake, refused, unique

pytestmark = pytest.mark.long

ROOMS = [
    {"room_id": "binh-dan", "name": "Bình Dân", "min_stake": 500, "max_stake": 50_000},
    {
        "room_id": "brief",
        "name": "Brief",
        "min_stake": 2,
        "max_stake": 10,
        "max_buy_in_stakes": 50,
        "rake_bp": 250,
        "rake_cap": 7,
        "timing": {"idle_ms": 1, "hand_pause_ms": 0},
    },
    {
        "room_id": "hasty",
        "name": "Hasty",
        "min_stake": 2,
        "max_stake": 2,
        "timing": {"hand_pause_ms": 0, "street_pause_ms": 0},
    },
]


@pytest.fixture(scope="module")
def stack(start_stack):
    return start_stack(rooms=ROOMS, timing={"turn_ms": 60_000, "hand_pause_ms": 9})


@asynccontextmanager
async def another(stack, name):
    """One more process of a service, which nothing restarts; its address, and its metrics'."""
    address, metrics = (f"{HOST}:{free_port()}" for _ in range(2))
    ports = environment_with(listen_address=address, metrics_address=metrics)
    settings = stack.settings(name) | ports
    process = await asyncio.create_subprocess_exec(*RIVERLOG, "serve", name, env=settings)
    try:
        yield process, address, metrics
    finally:
        process.kill()
        await process.wait()


@pytest.fixture(scope="module")
async def replica(stack):
    """A channel to a second lobby."""
    options = [("grpc.max_reconnect_backoff_ms", 200)]
    async with (
        another(stack, "lobby") as (_, lobby, _),
        grpc.aio.insecure_channel(lobby, options) as channel,
        grpc.aio.insecure_channel(stack.grpc_address) as gateway,
    ):
        await asyncio.wait_for(channel.channel_ready(), 60)
        first = inside(channel, stack, await Visitor(gateway).guest())
        await answered(lambda: first.open_table(command_id="first"))
        yield channel


async def answered(call):
    """The answer, once the service is back."""

    async def attempt():
        with suppress(grpc.aio.AioRpcError):
            return [await call()]

    return (await eventually(attempt))[0]


async def test_a_rooms_terms_reach_its_tables_and_a_closed_one_leaves_the_list(an, stack):
    watch = an.WatchTables(filter={"room_id": "brief"})
    await watch.read()
    table_id = await an.open_table(10, room_id="brief")
    settings = (await watch.read()).tables[0].settings
    assert (settings.max_buy_in, settings.rake_bp, settings.rake_cap) == (500, 250, 7)
    timing = settings.timing
    assert (timing.turn_ms, timing.hand_pause_ms, timing.street_pause_ms) == (60_000, 0, 1_000)
    private = await an.create(10, room_id="brief", private=True)

    for leaving in (table_id, private.table_id):
        await an.send(leaving, leave={})
    while table_id not in (await watch.read()).removed_table_ids:
        pass
    watch.cancel()

    async def closed():
        return (await an.view(private.table_id, invitation_code=private.invitation_code)).closed

    await eventually(closed)
    is_closed = "SELECT FROM riverlog_lobby.tables WHERE table_id = %s AND closed_at IS NOT NULL"
    await eventually(lambda: all(stack.sql(is_closed, [i]) for i in (table_id, private.table_id)))
    assert not await an.listed(10)
    with refused("TABLE_CLOSED"):
        await an.FindInvitation(invitation_code=private.invitation_code)


async def test_in_a_room_without_pauses_quick_seats_still_meet(an, binh):
    assert await an.quick(2, room_id="hasty") == await binh.quick(2, room_id="hasty")


async def test_signing_up_works_without_the_wallet_and_the_grant_follows(anonymous, stack):
    stack.kill("wallet")
    stack.kill("wallet", signal.SIGSTOP)
    try:
        guest = await anonymous.guest()
        query = "SELECT wallet_open FROM riverlog_lobby.players WHERE player_id = %s"
        assert stack.sql(query, (guest.id,)) == [(False,)]
    finally:
        stack.kill("wallet", signal.SIGCONT)
    await eventually(lambda: stack.sql(query, (guest.id,)) == [(True,)])
    assert await answered(guest.available) == GRANT
    stack.wait_ready()


async def test_a_restarted_lobby_catches_up_and_sweeps(an, binh, stack):
    stake = own_stake()
    kept, left = await an.open_table(stake, command_id="kept"), await an.open_table(stake)
    unopened = await binh.open_table(stake, command_id="never")
    # As if this command had been bound an hour ago to a table that never got its order.
    stack.sql(
        """
        WITH planned AS (
            INSERT INTO riverlog_lobby.tables (table_id, creator_id, settings, room_id, stake,
                seats, min_buy_in, max_buy_in, private, free_seats, created_at)
            SELECT 'aaaaaaaaaaaaaaaa', creator_id, settings, room_id, stake, seats, min_buy_in,
                max_buy_in, private, seats, now() - interval '1 hour'
            FROM riverlog_lobby.tables WHERE table_id = %s RETURNING *
        )
        UPDATE riverlog_lobby.bindings b
        SET table_id = planned.table_id, seated = false, touched_at = planned.created_at
        FROM planned WHERE player_id = planned.creator_id
        """,
        (unopened,),
    )
    assert set(await an.listed(stake)) == {kept, left, unopened}
    stack.kill("lobby", signal.SIGSTOP)
    await an.send(left, leave={})
    stack.kill("lobby")
    stack.wait_ready()

    async def caught_up():
        return set(await answered(an.places)) == {kept}

    await eventually(caught_up)
    assert await an.open_table(stake, command_id="kept") == kept
    planned = "SELECT 1 FROM riverlog_lobby.tables WHERE seq = 0"
    await eventually(lambda: not stack.sql(planned))
    assert not stack.sql("SELECT 1 FROM riverlog_lobby.bindings WHERE player_id = %s", (binh.id,))


async def test_a_lobby_killed_during_a_buy_in_does_not_buy_in_again(an, stack):
    stake = own_stake()
    bound = "SELECT table_id FROM riverlog_lobby.bindings WHERE player_id = %s AND NOT seated"
    stack.kill("table", signal.SIGSTOP)
    try:
        first = asyncio.ensure_future(an.quick(stake, command_id="q"))
        ((table_id,),) = await eventually(lambda: stack.sql(bound, (an.id,)))
        stack.kill("lobby")
    finally:
        stack.kill("table", signal.SIGCONT)
    with refused("UNAVAILABLE"):
        await first
    assert await answered(lambda: an.quick(stake, command_id="q")) == table_id
    assert await an.buy_ins() == 1
    stack.wait_ready()


def measured(metrics_address, name):
    found = re.search(rf"^riverlog_lobby_{name} (.+)$", get(metrics_address, "/metrics")[1], re.M)
    return float(found[1]) if found else 0


async def test_two_replicas_share_the_tables_and_the_death_of_one_loses_nothing(an, stack):
    stake, survivor, told = own_stake(), port_of(stack, "lobby"), []

    async def receive(message):
        if (update := PlayerUpdate.FromString(message.data)).HasField("places"):
            told[:] = [place.status for place in update.places.places]

    async with await nats.connect(stack.nats_url) as bus:
        await bus.subscribe(player_subject(an.id), cb=receive)
        async with another(stack, "lobby") as (process, _, doomed):
            ports = survivor, doomed
            await eventually(lambda: [measured(port, "partitions") for port in ports] == [128] * 2)
            before = measured(survivor, "seating_changes_total")
            tables = await asyncio.gather(*(an.open_table(stake) for _ in range(24)))
            await eventually(lambda: measured(survivor, "seating_changes_total") > before)
            await eventually(lambda: measured(doomed, "seating_changes_total"))
            await eventually(lambda: told == [SEAT_STATUS_PLAYING] * 24)

            # It dies with its share of these changes heard, and none of them written.
            process.send_signal(signal.SIGSTOP)
            await asyncio.gather(*(an.send(table_id, sit_out={}) for table_id in tables))
        await eventually(lambda: told == [SEAT_STATUS_SITTING_OUT] * 24)

    assert measured(survivor, "partitions") == 256
    assert [place.status for place in (await an.places()).values()] == told
    watch = an.WatchTables(filter={"min_stake": stake, "max_stake": stake})
    for listings in ((await an.listed(stake)).values(), (await watch.read()).tables):
        assert {table.table_id: table.playing for table in listings} == dict.fromkeys(tables, 0)
    watch.cancel()


async def test_two_replicas_seat_racers_together_and_each_once(anonymous, stack, replica):
    stake = own_stake()
    here = await asyncio.gather(*(anonymous.guest() for _ in range(12)))
    there = [inside(replica, stack, player) for player in here]
    tables = await asyncio.gather(*(p.quick(stake, command_id="q") for p in (*here, *there)))
    assert tables[:12] == tables[12:]
    assert sorted(Counter(tables[:12]).values()) == [3, 9]
    assert await asyncio.gather(*(player.buy_ins() for player in here)) == [1] * 12


async def test_two_replicas_agree_on_the_next_table_after_a_refusal(an, stack, replica):
    stake = own_stake()
    refusing = await an.open_table(stake, buy_in=100 * stake)
    await an.send(refusing, leave={})
    await eventually(an.is_paid_out)
    copies = (an, inside(replica, stack, an))
    (table_id,) = set(await asyncio.gather(*(c.quick(stake, command_id="q") for c in copies)))
    assert (set(await an.places()), await an.buy_ins()) == ({table_id}, 2)
    target = await an.open_table(stake)
    await an.send(target, leave={})
    asked = table_id, target, 10 * stake
    assert await asyncio.gather(*(c.move(*asked, command_id="m") for c in copies)) == [target] * 2
    assert await an.buy_ins() == 4


async def test_a_stale_row_is_mended(an, stack, replica):
    stake = own_stake()
    table_id = await inside(replica, stack, an).open_table(stake, name=unique())
    assert table_id in await an.places()
    stack.sql(
        "WITH lost AS (DELETE FROM riverlog_lobby.places WHERE table_id = %(id)s)"
        " UPDATE riverlog_lobby.tables SET seq = 1, digest = '', free_seats = 0"
        " WHERE table_id = %(id)s",
        {"id": table_id},
    )
    await eventually(an.places)
    assert (await an.listed(stake))[table_id].free_seats == 8


async def test_places_follow_a_log_that_has_lost_its_tail(anonymous, an, binh, stack):
    stake, chi = own_stake(), await anonymous.guest()
    table_id = await an.open_table(stake)
    await chi.send(table_id, join_waiting_list={})
    await eventually(chi.places)
    kept = (await an.GetTable(table_id=table_id)).update.last_seq
    for kind in ("sit_out", "sit_in") * 10:  # More events than a recovery makes.
        await an.send(table_id, **{kind: {}})
    await chi.send(table_id, leave_waiting_list={})
    await binh.send(table_id, join_waiting_list={})
    await eventually(binh.places)
    stack.sql(
        """
        WITH events AS (
            DELETE FROM riverlog_table.events WHERE table_id = %(id)s AND seq > %(kept)s
        ), marks AS (
            UPDATE riverlog_table.tables SET published_seq = 0 WHERE table_id = %(id)s
        )
        SELECT riverlog_table.report_loss()
        """,
        {"id": table_id, "kept": kept},
    )

    async def recovered():
        return await answered(chi.places) and not await binh.places()

    await eventually(recovered)
    assert (await an.view(table_id)).recovery.seq == kept + 1
