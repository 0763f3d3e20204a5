"""What a player sees: the statement, and announcements on NATS."""

import asyncio

import nats
import psycopg
import pytest

from riverlog.v1 import errors_pb2 as errors
from riverlog.v1 import wallet_pb2 as pb
from riverlog.v1.table_pb2 import PlayerUpdate
from riverlog_runtime.nats.bus import player_subject
from riverlog_runtime.rpc.paging import page_token
from riverlog_wallet.store import postgres
from tests.harness.waiting import eventually
from tests.wallet.client import new_id, refusal, released, settled


async def test_the_statement_tells_each_change_newest_first_at_any_page_size(wallet):
    ann, bo = await wallet.player(), await wallet.player(500)
    await wallet.deposit(ann, 1_000, f"in-{ann}")
    table, (a, b) = await wallet.table([ann, bo], 400)
    events = [
        settled(table, 1, {a: 95, b: -100}, rake=5),
        settled(table, 2, {a: 0, b: 0}),
        released(table, 3, ann, a, 45, "buy_in_returned"),
        released(table, 4, ann, a, 450),
    ]
    await wallet.apply({table: events})
    await wallet.withdraw(ann, 95, f"out-{ann}")
    for size in (1, 2, 5, 6, 0):
        assert [
            (e.kind, e.available_change, e.at_tables_change, e.table_id, e.reference)
            for e in await wallet.statement(ann, size)
        ] == [
            (pb.TRANSACTION_KIND_WITHDRAWAL, -95, 0, "", f"out-{ann}"),
            (pb.TRANSACTION_KIND_CASH_OUT, 450, -450, table, a),
            (pb.TRANSACTION_KIND_BUY_IN_RETURN, 45, -45, table, a),
            (pb.TRANSACTION_KIND_SETTLEMENT, 0, 95, table, f"{table}-1"),
            (pb.TRANSACTION_KIND_BUY_IN, -400, 400, table, a),
            (pb.TRANSACTION_KIND_DEPOSIT, 1_000, 0, "", f"in-{ann}"),
        ]
    assert not (await wallet.page(ann, 6)).next_page_token
    assert await wallet.balance(ann) == pb.Balance(available=1_000, version=5)
    assert await wallet.page(new_id()) == pb.GetStatementResponse()


@pytest.mark.parametrize(
    ("size", "token", "field"),
    [(201, "", "page_size"), (2**32 - 1, "", "page_size")]
    + [(1, token, "page_token") for token in ("?", "é", "\0", "AAAA", page_token("other", 5))]
    + [(1, page_token("statement", key), "page_token") for key in (-1, 2**63, "1 OR true")],
)
async def test_a_bad_page_is_refused(wallet, size, token, field):
    error = await refusal(wallet.page(new_id(), size, token))
    assert (error.reason, error.field) == (errors.REASON_INVALID_FIELD, field)


async def test_no_row_appears_behind_one_that_a_player_has_seen(wallet, backends):
    """A settlement is stalled after it has its id; a deposit must not commit ahead of it."""
    ann, bo = await wallet.player(100), await wallet.player(100)
    table, (a, b) = await wallet.table([ann, bo], 100)
    waiting = """SELECT count(*) FROM pg_locks JOIN pg_stat_activity USING (pid)
        WHERE NOT granted AND datname = current_database()"""
    with psycopg.connect(backends.postgres_dsn) as stall:
        stall.execute("SELECT FROM riverlog_wallet.accounts WHERE name = %s FOR UPDATE", (b,))
        hand = asyncio.create_task(wallet.apply({table: [settled(table, 1, {a: 5, b: -5})]}))
        await eventually(lambda: wallet.sql(waiting) == [(1,)])
        deposit = asyncio.create_task(wallet.deposit(ann, 7))
        await eventually(lambda: deposit.done() or wallet.sql(waiting) == [(2,)])
        seen = await wallet.statement(ann)
    await asyncio.gather(hand, deposit)
    assert (await wallet.statement(ann))[2:] == seen


async def test_a_page_reads_no_more_rows_for_a_long_history(wallet, backends):
    def rows_read(plan):
        rows = plan["Actual Rows"] + plan.get("Rows Removed by Filter", 0)
        own = rows * plan["Actual Loops"] if "Relation Name" in plan else 0
        return own + sum(map(rows_read, plan.get("Plans", ())))

    def cost_of_a_page():
        with psycopg.connect(backends.role_dsn("wallet")) as connection:
            connection.execute(postgres._WALK_THE_INDEX)
            explain = "EXPLAIN (ANALYZE, FORMAT JSON) " + postgres._PAGE
            page = {"player": ann, "before": 2**62, "rows": 10}
            return rows_read(connection.execute(explain, page).fetchone()[0][0]["Plan"])

    async def play_at_a_new_table():
        table, (a, b) = await wallet.table([ann, bo], 100)
        await wallet.apply({table: [settled(table, n, {a: 1, b: -1}) for n in range(1, 51)]})

    ann, bo = await wallet.player(10_000), await wallet.player(10_000)
    for _ in range(20):
        await play_at_a_new_table()
    # Statistics decide between plans that read five or six rows for each line.
    assert 0 < cost_of_a_page() <= 60
    wallet.sql(
        "ANALYZE riverlog_wallet.entries, riverlog_wallet.transactions, riverlog_wallet.accounts"
    )
    assert cost_of_a_page() <= 60


async def test_changes_to_available_win_are_announced_and_nothing_else(wallet, backends):
    ann, bo, reference = await wallet.player(), await wallet.player(500), new_id()
    heard = []

    async def hear(message):
        heard.append(PlayerUpdate.FromString(message.data))

    async def is_listening():
        await wallet.deposit(ann, 1)
        return heard

    async def hear_up_to(balance):
        await eventually(lambda: heard[-1].balance == balance)

    async with await nats.connect(backends.nats_url) as client:
        await client.subscribe(player_subject(ann), cb=hear)
        await eventually(is_listening)
        await hear_up_to((await wallet.deposit(ann, 1_000, reference)).balance)
        start = len(heard)

        await wallet.deposit(ann, 1_000, reference)
        await refusal(wallet.withdraw(ann, 10**6))
        await wallet.hold(new_id(), 1, ann, 10**6)
        table, (a, b) = await wallet.table([ann, bo], 400)
        await wallet.apply({table: [settled(table, 1, {a: 50, b: -50})]})
        returned = released(table, 2, ann, a, 50, "buy_in_returned")
        await wallet.apply({table: [returned, released(table, 3, ann, a, 400)]})
        await hear_up_to((await wallet.withdraw(ann, 9)).balance)

    withdrawal, cash_out, back, _hand, buy_in = (await wallet.page(ann, 5)).entries
    news = heard[start:]
    assert [list(u.entries) for u in news] == [[buy_in], [back, cash_out], [withdrawal]]
    first = heard[start - 1].balance
    assert [
        (b.available - first.available, b.at_tables, b.version - first.version)
        for b in (update.balance for update in news)
    ] == [(-400, 400, 1), (50, 0, 3), (41, 0, 4)]
