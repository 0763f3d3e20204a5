"""The database fails over, or goes back in time, under a hand whose cards have been seen."""

import asyncio
import signal

import grpc
import pytest

from riverlog.internal.v1 import escrow_pb2
from riverlog.internal.v1.escrow_pb2_grpc import EscrowServiceStub
from riverlog.v1 import account_pb2, errors_pb2, game_pb2, lobby_pb2, table_pb2
from riverlog.v1.account_pb2_grpc import AccountServiceStub
from riverlog_cli.local.readiness import CHANNEL_OPTIONS
from tests.chaos import checks
from tests.chaos.cluster import Cluster
from tests.chaos.faults import Scene
from tests.gateway.visitors import error_of, reason
from tests.harness.players import WELCOME_GRANT, Game, Player
from tests.harness.stored_events import events_of
from tests.harness.waiting import eventually

pytestmark = [pytest.mark.long, pytest.mark.timeout(400)]

TABLES = ("table-0", "table-1")
TOP_UP = 700
OWNER = """
    SELECT address FROM riverlog_table.tables
    JOIN riverlog_table.leases USING (partition) JOIN riverlog_table.replicas USING (replica_id)
    WHERE table_id = %s
"""


@pytest.fixture(scope="module")
async def cluster(tmp_path_factory):
    timing = {"turn_ms": 3_600_000, "hand_pause_ms": 0}
    async with Cluster(tmp_path_factory.mktemp("back"), {"table": 2}, timing=timing) as cluster:
        yield cluster
        assert await checks.audit_findings(cluster) == []
        assert list(checks.no_tracebacks(cluster)) == []


@pytest.fixture
async def players(cluster):
    await cluster.start()
    await Scene(cluster, None).balanced()  # A table that is being handed over has no witness.
    # Or else a loss would be taken for that of the test before.
    await cluster.fetch("UPDATE riverlog_table.eras SET began_at = began_at - interval '1 hour'")
    players = [Player(cluster) for _ in range(3)]
    for player in players:
        await player.sign_up("")
        await eventually(lambda player=player: granted(player))
    yield players
    for player in players:
        await player.close()


@pytest.fixture
async def game(cluster, players):
    """A hand before the flop. In the end everybody leaves with what they came with."""
    game = await Game.start(players[:2])
    await game.turn()
    yield game
    await game.cash_out()
    assert sum([await player.paid_out() for player in players]) == 3 * WELCOME_GRANT
    assert list(checks.no_escrow(cluster)) == []


async def granted(player):
    return (await player.balance()).available


async def latest_restore(cluster):
    query = "SELECT id FROM riverlog_table.latest_restore WHERE NOT undecided"
    return (await eventually(lambda: cluster.fetch(query)))[0][0]


async def play_on(game):
    """See the flop, end the hand, and see the next one's cards. Returns both commitments."""
    first = (await game.view()).hand
    await game.act("CALL")
    await game.act("CHECK")
    await game.act("FOLD")
    second = (await game.until(lambda table: table.hand.number > first.number)).hand
    return [first.commitment, second.commitment]


async def check_recovered(cluster, game, seen, doubt):
    table = await game.until(lambda table: table.recovery.id and table.hand.turn.id)
    assert (table.recovery.doubt, table.recovery.replaced_commitment) == (doubt, seen[1])
    assert table.hand.commitment not in seen
    [voided] = events_of(cluster, game.id, "hand_voided")
    assert voided.hand_voided.doubt == doubt
    *_, started = events_of(cluster, game.id, "hand_started")
    # The gateway sends an unanswered top-up again.
    assert {player.stack for player in started.hand_started.players} <= {20_000, 20_000 + TOP_UP}
    await game.finish_hand()


async def check_unharmed(cluster, game, before):
    await game.act("CALL")
    after = await game.players[1].look(game.id)
    assert after.table.hand.commitment == before.table.hand.commitment
    assert after.own.cards == before.own.cards and not after.table.HasField("recovery")
    assert not events_of(cluster, game.id, "hand_voided")


def endings(player):
    frames = map(table_pb2.PlayResponse.FromString, player.frames)
    return [ended for frame in frames for ended in frame.watches_ended]


async def test_a_synchronous_failover_goes_on_with_the_same_hand(cluster, game):
    restore, before = await latest_restore(cluster), await game.players[1].look(game.id)
    await game.players[1].record(game.id)
    async with cluster.databases.standby(synchronous=True):
        await cluster.databases.fail_over(lossy=False)

    await check_unharmed(cluster, game, before)
    assert await latest_restore(cluster) == restore
    await eventually(lambda: game.players[1].updates()[-1].table.hand.turn.id > before.last_seq)
    assert not endings(game.players[1])


async def test_a_lagging_standby_is_promoted_under_an_owner_that_lives(cluster, players, game):
    restore, watcher = await latest_restore(cluster), game.players[1]
    await watcher.record(game.id)
    async with cluster.databases.standby(synchronous=False) as line:
        line.lose_answers()
        lost_table_id = await players[2].create_table()
        await players[2].record(lost_table_id)
        # The wallet hears of this settlement and this buy-in only once the log has lost them.
        cluster.send("wallet-0", signal.SIGSTOP)
        seen = await play_on(game)
        ahead = await watcher.look(game.id)
        asking = asyncio.create_task(watcher.send(game.id, top_up={"amount": TOP_UP}))
        await eventually(lambda: len(events_of(cluster, game.id, "buy_in_requested")) == 3)
        asking.cancel()
        for name in TABLES:
            cluster.send(name, signal.SIGSTOP)
        await cluster.databases.fail_over(lossy=True)
    cluster.send("wallet-0", signal.SIGCONT)
    await cluster.ready("wallet-0")
    for name in TABLES:
        cluster.send(name, signal.SIGCONT)

    await check_recovered(cluster, game, seen, game_pb2.DOUBT_COMMITS_LOST)
    assert await latest_restore(cluster) != restore
    for player in (watcher, players[2]):
        [ended] = await eventually(lambda player=player: endings(player))
        assert reason(ended.error) == "CANNOT_RESUME"
    # The log has since passed that number again.
    assert (await watcher.look(game.id)).last_seq > ahead.last_seq
    for named in ({}, {"recovery_id": ""}):
        request = table_pb2.WatchRequest(table_id=game.id, after_seq=ahead.last_seq, **named)
        with pytest.raises(grpc.aio.AioRpcError) as refused:
            await watcher.tables.Watch(request, metadata=watcher.metadata).read()
        assert reason(error_of(refused.value)) == "CANNOT_RESUME"
    await players[2].refused(lost_table_id, "TABLE_NOT_FOUND", leave={})


async def test_an_asynchronous_failover_that_every_replica_outlives_may_lose_nothing(cluster, game):
    restore, before = await latest_restore(cluster), await game.players[1].look(game.id)
    async with cluster.databases.standby(synchronous=False):
        await fail_over_when_caught_up(cluster)
    for name in TABLES:
        cluster.send(name, signal.SIGCONT)

    await check_unharmed(cluster, game, before)
    assert await latest_restore(cluster) == restore


async def test_nobody_vouches_while_a_replica_that_may_have_played_on_is_silent(cluster, game):
    table = await game.view()
    [(owner,)] = await cluster.fetch(OWNER, (game.id,))
    [other] = [name for name in TABLES if cluster.proxies[name].address != owner]
    async with cluster.databases.standby(synchronous=False):
        await fail_over_when_caught_up(cluster)
    await cluster.end(other)
    cluster.send(*set(TABLES) - {other}, signal.SIGCONT)
    await cluster.start(other)

    seen = [table.hand.commitment, table.next_commitment]
    await check_recovered(cluster, game, seen, game_pb2.DOUBT_OTHER_DATABASE)
    # As would happen by itself within 15 seconds, which the next test waits for.
    assert await cluster.fetch(
        "UPDATE riverlog_table.eras SET lost = true WHERE lost IS NULL RETURNING 1"
    )


async def fail_over_when_caught_up(cluster):
    """The table replicas are left stopped."""
    for name in TABLES:
        cluster.send(name, signal.SIGSTOP)
    served = "SELECT served_at FROM riverlog_table.serving"
    last = await cluster.fetch(served)

    async def caught_up():
        return await cluster.databases.spare.sql(served) >= last

    await eventually(caught_up)
    await cluster.databases.fail_over(lossy=False)


async def test_a_new_timeline_with_no_witness_is_taken_for_a_restore(cluster, game):
    restore = await latest_restore(cluster)
    async with cluster.databases.standby(synchronous=False) as line:
        line.lose_answers()
        seen = await play_on(game)
        for name in (*TABLES, "nats"):
            await cluster.end(name)
        cluster.wipe_nats()
        await cluster.databases.fail_over(lossy=True)
    await cluster.start()

    await check_recovered(cluster, game, seen, game_pb2.DOUBT_OTHER_DATABASE)
    assert await latest_restore(cluster) != restore


@pytest.mark.parametrize("witness", ["the owner", "the stream", "the stream, later"])
async def test_a_disk_that_is_rolled_back_in_place_is_noticed_by(cluster, game, witness):
    restore = await latest_restore(cluster)
    await cluster.databases.take_snapshot()
    seen = await play_on(game)
    published = "SELECT true FROM riverlog_table.tables WHERE table_id = %s AND published_seq >= %s"
    seq = (await game.players[1].look(game.id)).last_seq
    await eventually(lambda: cluster.fetch(published, (game.id, seq)))
    if witness == "the owner":
        await cluster.end("nats")
        cluster.wipe_nats()
    else:
        for name in TABLES:
            await cluster.end(name)
    if witness == "the stream, later":
        await cluster.end("nats", signal.SIGTERM)
    await cluster.databases.roll_back()
    if witness == "the stream, later":
        for name in TABLES:
            cluster.launch(name)
        await eventually(lambda: events_of(cluster, game.id)[-1].HasField("clock_restarted"))
    await cluster.start()

    await check_recovered(cluster, game, seen, game_pb2.DOUBT_COMMITS_LOST)
    assert await latest_restore(cluster) != restore


async def test_an_append_does_not_follow_a_hole_that_nothing_else_shows(cluster, game):
    before = await game.players[1].look(game.id)
    await game.act("CALL")
    forget = "DELETE FROM riverlog_table.events WHERE table_id = %s AND seq > %s"
    await cluster.fetch(forget, (game.id, before.last_seq))
    await game.players[1].send(game.id, set_auto_top_up={"to": 5_000})

    seen = [before.table.hand.commitment, before.table.next_commitment]
    await check_recovered(cluster, game, seen, game_pb2.DOUBT_COMMITS_LOST)


async def test_after_a_long_stop_the_hand_is_voided_but_nothing_is_taken_for_lost(cluster, game):
    restore, table = await latest_restore(cluster), await game.view()
    for name in TABLES:
        await cluster.end(name, signal.SIGTERM)
    cluster.sql("UPDATE riverlog_table.serving SET served_at = now() - interval '301 seconds'")
    await cluster.start()

    seen = [table.hand.commitment, table.next_commitment]
    await check_recovered(cluster, game, seen, game_pb2.DOUBT_LONG_STOP)
    assert await latest_restore(cluster) == restore
    # That recovery has answered the doubt for good.
    await game.turn()
    for name in TABLES:
        await cluster.end(name, signal.SIGTERM)
    await cluster.start()
    await game.act("CALL")
    assert len(events_of(cluster, game.id, "deck_replaced")) == 1


async def test_a_request_that_the_lobby_recorded_in_a_lost_stretch_buys_one_seat(cluster, players):
    async with cluster.databases.standby(synchronous=False) as line:
        line.lose_answers()
        trap = [cluster.proxies[name].trap(b"asked-once", keeps="request") for name in TABLES]
        request = lobby_pb2.CreateTableRequest(
            command_id="asked-once", room_id="binh-dan", stake=500, buy_in=20_000
        )
        opening = asyncio.create_task(players[0].call(players[0].lobby.CreateTable, request))
        await eventually(lambda: any(each.sprung.is_set() for each in trap))
        await cluster.databases.fail_over(lossy=True)
    await cluster.ready()
    for name in TABLES:
        cluster.proxies[name].traps.clear()
        cluster.proxies[name].cut()

    table_id = (await opening).table_id
    assert (await players[0].balance()).at_tables == 20_000
    await players[0].send(table_id, leave={})
    assert await players[0].paid_out() == WELCOME_GRANT


async def open_wallet(cluster, player_id):
    """Straight at the wallet, with no gateway's deadline to end the call. Returns the reason."""
    token = cluster.secrets["RIVERLOG_SERVICE_TOKEN"]
    metadata = (("riverlog-token", token), ("riverlog-service", "lobby"))
    request = escrow_pb2.OpenWalletRequest(player_id=player_id)
    async with grpc.aio.insecure_channel(cluster.address_of("wallet-0"), CHANNEL_OPTIONS) as line:
        try:
            await EscrowServiceStub(line).OpenWallet(request, metadata=metadata)
        except grpc.aio.AioRpcError as failure:
            return error_of(failure).reason
    return errors_pb2.REASON_UNSPECIFIED


@pytest.mark.parametrize("fault", ["silent", "read_only"])
async def test_calls_are_refused_and_the_hand_goes_on_after_postgres_was(cluster, game, fault):
    before, player = await game.players[1].look(game.id), game.players[1]
    async with getattr(cluster.databases, fault)():
        guest = AccountServiceStub(player.channel).CreateGuest(account_pb2.CreateGuestRequest())
        # Each has its own player, as a refused call can land later and leave nothing to write.
        assert await open_wallet(cluster, fault[0] * 16) == errors_pb2.REASON_UNAVAILABLE
        with pytest.raises(grpc.aio.AioRpcError) as refused:
            await guest
        assert error_of(refused.value).retryable
    cluster.check_running()
    await check_unharmed(cluster, game, before)


async def test_a_commit_that_its_standby_lacks_is_not_acknowledged(cluster, players):
    waiting = """
        SELECT pg_cancel_backend(pid) FROM pg_stat_activity
        WHERE wait_event = 'SyncRep' AND usename = 'riverlog_wallet'
    """
    opened = "SELECT true FROM riverlog_wallet.accounts WHERE name = %s"
    player_id = "u" * 16
    async with cluster.databases.standby(synchronous=True) as line:
        line.lose_answers()
        for _ in range(2):  # The second finds the work done, and must not say so either.
            opening = asyncio.create_task(open_wallet(cluster, player_id))
            while not opening.done():
                await cluster.fetch(waiting)
            assert await opening == errors_pb2.REASON_UNAVAILABLE
            assert await cluster.fetch(opened, (player_id,))
        assert not await cluster.databases.spare.sql(opened, (player_id,))
        line.cut()
        while await open_wallet(cluster, player_id):
            pass
        await eventually(lambda: cluster.databases.spare.sql(opened, (player_id,)))
