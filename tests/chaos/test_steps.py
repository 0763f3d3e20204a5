"""One replica of each service, caught at a chosen step by a proxy."""

import asyncio

import grpc
import psycopg
import pytest

from riverlog.internal.v1 import dealer_pb2
from riverlog.internal.v1.dealer_pb2_grpc import DealerServiceStub
from riverlog.v1 import errors_pb2
from riverlog_cli.local.readiness import CHANNEL_OPTIONS
from riverlog_table.tables.owned_tables import MAX_GATHERED_STEPS
from tests.chaos import checks, epochs
from tests.chaos.appends import append_of
from tests.chaos.cluster import Cluster
from tests.harness.players import WELCOME_GRANT, Game, Player
from tests.harness.proxy import pg_text
from tests.harness.stored_events import events_of
from tests.harness.waiting import eventually

pytestmark = pytest.mark.long

BUY_IN = 20_000
SMALL_BLIND = 250
# What the table logs first, what the wallet then posts, and what the table logs of its answer.
FLOWS = {
    "buy-in": ("buy_in_requested", "buy_in", "bought_in"),
    "settlement": ("hand_settled", "settlement", None),
    "cash-out": ("cashed_out", "cash_out", "paid_out"),
}
# Who dies, on which line, at which of the flow's three records, and how many are committed then.
STEPS = {
    "before the table's commit": ("table-0", "table-postgres", "request", 0, 0),
    "after the table's commit": ("table-0", "table-postgres", "answer", 0, 1),
    "before the wallet is asked": ("table-0", "wallet", "request", 1, 1),
    "before the wallet's commit": ("wallet-0", "wallet-postgres", "request", 1, 1),
    "after the wallet's commit": ("wallet-0", "wallet-postgres", "answer", 1, 2),
    "before the wallet's answer arrives": ("table-0", "wallet", "answer", 1, 2),
    "before that answer is logged": ("table-0", "table-postgres", "request", 2, 2),
    "after that answer is logged": ("table-0", "table-postgres", "answer", 2, 3),
}
CASES = [(flow, step) for flow in FLOWS for step in STEPS if FLOWS[flow][STEPS[step][3]]]
POSTED = "SELECT kind FROM riverlog_wallet.transactions WHERE table_id = %s"


@pytest.fixture(scope="module")
async def cluster(tmp_path_factory):
    timing = {"turn_ms": 3_600_000, "hand_pause_ms": 3_600_000, "idle_ms": 3_600_000}
    async with Cluster(tmp_path_factory.mktemp("steps"), {}, timing=timing) as cluster:
        yield cluster


@pytest.fixture
async def players(cluster):
    players = [Player(cluster), Player(cluster)]
    yield players
    for proxy in cluster.proxies.values():
        proxy.traps.clear()
    for player in players:
        await player.close()


async def open_table(cluster, players):
    await cluster.start()
    for player in players:
        await player.sign_up("")
        await eventually(lambda player=player: granted(player))
    return Game(await players[0].create_table(buy_in=BUY_IN), players)


async def granted(player):
    return (await player.balance()).available


def count_records(cluster, game, kinds):
    found = [event.WhichOneof("kind") for event in events_of(cluster, game.id)]
    found += [kind for (kind,) in cluster.sql(POSTED, (game.id,))]
    return [found.count(kind) for kind in kinds if kind]


async def test_services_start_before_all_that_they_need(cluster, players):
    await cluster.end_all()
    waves = (["gateway-0", "audit-0"], ["lobby-0", "tournament-0", "table-0"], ["wallet-0"])
    for wave in waves:
        starts = {name: cluster.log(name).count('"listening"') for name in wave}
        for name in wave:
            cluster.launch(name)
        for name, before in starts.items():
            await eventually(lambda n=name, b=before: cluster.log(n).count('"listening"') > b, 90)
            assert not await cluster.is_ready(name)
    await cluster.start("nats")
    await cluster.start("postgres")
    await cluster.ready()

    game = await open_table(cluster, players)
    await players[1].send(game.id, take_seat={"buy_in": BUY_IN})
    await game.finish_hand()
    assert await game.cash_out() == 2 * WELCOME_GRANT
    await eventually(lambda: count_records(cluster, game, ["paid_out"]) == [2])


@pytest.mark.parametrize(("flow", "step"), CASES)
async def test_money_moves_once_whatever_step_a_crash_comes_at(cluster, players, flow, step):
    game = await open_table(cluster, players)
    moves = {
        "buy-in": lambda: players[1].send(game.id, take_seat={"seat": 2, "buy_in": BUY_IN}),
        "settlement": lambda: game.act("FOLD"),
        "cash-out": lambda: players[1].send(game.id, leave={}),
    }
    for name, move in moves.items():
        if name == flow:
            await crash_during(move, cluster, game, FLOWS[flow], *STEPS[step])
        else:
            await make(move, cluster, game, FLOWS[name])
    await make(lambda: players[0].send(game.id, leave={}), cluster, game, FLOWS["cash-out"])

    counts = {name: count_records(cluster, game, kinds) for name, kinds in FLOWS.items()}
    assert counts == {"buy-in": [2, 2, 2], "settlement": [1, 1], "cash-out": [2, 2, 2]}
    [folded] = [event.player_acted.seat for event in events_of(cluster, game.id, "player_acted")]
    for seat, player in game.players.items():
        net = -SMALL_BLIND if seat == folded else SMALL_BLIND
        assert await player.paid_out() == WELCOME_GRANT + net
    assert not list(checks.no_tracebacks(cluster))


async def make(move, cluster, game, kinds):
    """Make the move, and wait until its flow has run to the end."""
    after = [count + 1 for count in count_records(cluster, game, kinds)]
    await move()
    await eventually(lambda: count_records(cluster, game, kinds) == after)


async def crash_during(move, cluster, game, kinds, victim, line, keeps, record, committed):
    markers = {
        "table-postgres": [append_of(kinds[record])],
        "wallet": [f"{game.id}-".encode()],
        "wallet-postgres": [pg_text(kinds[record]), b"COMMIT"],
    }
    before = count_records(cluster, game, kinds)
    at_the_step = [count + (place < committed) for place, count in enumerate(before)]
    trap = cluster.proxies[line].trap(*markers[line], keeps=keeps)
    moving = asyncio.create_task(make(move, cluster, game, kinds))
    await eventually(trap.sprung.is_set)
    await eventually(lambda: count_records(cluster, game, kinds) == at_the_step)

    await cluster.end(victim)
    trap.cut()
    assert count_records(cluster, game, kinds) == at_the_step
    await cluster.start(victim)
    await moving


async def test_a_dead_owners_append_cannot_land_after_its_successor_has_loaded(cluster, players):
    game, line = await open_table(cluster, players), cluster.proxies["table-postgres"]
    stale = line.trap(append_of("sat_out"), keeps="request")
    sending = asyncio.create_task(players[0].send(game.id, sit_out={}))
    await eventually(stale.sprung.is_set)
    await cluster.end("table-0")
    # The successor's own append is kept back, so that only the fence is in the old one's way.
    fresh = line.trap(append_of("sat_out"), keeps="request")
    await cluster.start("table-0")
    await eventually(fresh.sprung.is_set)

    await stale.deliver_late()
    landed = events_of(cluster, game.id, "sat_out")
    fresh.release()

    assert not landed
    assert [await sending] == [event.seq for event in events_of(cluster, game.id, "sat_out")]
    assert not list(checks.no_stale_rows(cluster))


async def test_a_row_under_a_stale_epoch_would_be_noticed(cluster, players):
    game = await open_table(cluster, players)
    with psycopg.connect(cluster.postgres_dsn) as connection:
        connection.execute("UPDATE riverlog_table.leases SET epoch = epoch + 1")
        assert not connection.execute(epochs.STALE_ROWS).fetchall()
        planted = connection.execute(
            """
            INSERT INTO riverlog_table.events
                (seq, hand, time, epoch, table_id, type, payload, hash)
            SELECT seq + 1, hand, time, epoch, table_id, type, payload, hash
            FROM riverlog_table.events WHERE table_id = %s ORDER BY seq DESC LIMIT 1
            RETURNING table_id, seq, epoch
            """,
            (game.id,),
        ).fetchall()
        assert connection.execute(epochs.STALE_ROWS).fetchall() == planted
        connection.rollback()


async def test_a_stalled_log_has_commands_refused_at_once_but_actions_taken(cluster, players):
    game = await open_table(cluster, players)
    await players[1].send(game.id, take_seat={"seat": 2, "buy_in": BUY_IN})
    turn = await game.turn()
    # Only the first is logged, but each answer waits in a step behind it.
    kinds = [{"set_auto_top_up": {"to": BUY_IN}}] * (MAX_GATHERED_STEPS + 100)
    kinds.append({"act": {"turn": turn.id, "kind": "ACTION_KIND_CALL"}})
    orders = [
        dealer_pb2.Order(
            tag=tag,
            player_id=game.players[turn.seat].id,
            command={"id": f"flood-{tag}", "table_id": game.id, **kind},
        )
        for tag, kind in enumerate(kinds)
    ]
    token = cluster.secrets["RIVERLOG_SERVICE_TOKEN"]
    metadata = (("riverlog-token", token), ("riverlog-service", "lobby"))
    trap = cluster.proxies["table-postgres"].trap(append_of("auto_top_up_set"), keeps="request")

    async with grpc.aio.insecure_channel(cluster.address_of("table-0"), CHANNEL_OPTIONS) as channel:
        link = DealerServiceStub(channel).Link(metadata=metadata)
        await link.write(dealer_pb2.LinkRequest(orders=orders[:1]))
        await eventually(trap.sprung.is_set)
        for start in range(1, len(orders), 200):
            await link.write(dealer_pb2.LinkRequest(orders=orders[start : start + 200]))
        early = await read_results(link, lambda results: len(orders) - 2 in results)
        trap.release()
        late = await read_results(link, lambda results: len(early) + len(results) == len(orders))

    errors = {(result.error.reason, result.error.retryable) for result in early.values()}
    assert errors == {(errors_pb2.REASON_UNAVAILABLE, True)}
    # The tables' own steps, such as fresh clocks, take a few of the places.
    assert MAX_GATHERED_STEPS - 100 < min(early) <= 1 + MAX_GATHERED_STEPS
    assert all(result.seq for result in late.values())
    logged = {event.cause.command_id: event.seq for event in events_of(cluster, game.id)}
    assert logged[orders[-1].command.id] == late[orders[-1].tag].seq


async def read_results(link, enough):
    results = {}
    while not enough(results):
        results |= {reply.tag: reply.result for reply in (await link.read()).replies}
    return results
