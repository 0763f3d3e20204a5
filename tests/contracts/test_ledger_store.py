"""The wallet's store, in Postgres and in memory."""

from contextlib import AsyncExitStack
from random import Random
from types import SimpleNamespace

import pytest
from pydantic import SecretStr

from riverlog.clock import SystemClock
from riverlog.errors import Refusal
from riverlog.ledger import FIRST_HASH
from riverlog.v1 import account_pb2, errors_pb2
from riverlog.v1.wallet_pb2 import Balance
from riverlog_runtime.postgres.database import Database
from riverlog_runtime.postgres.restores import DATABASE_INSTANCE
from riverlog_wallet.ledger.accounts import lock_outside
from riverlog_wallet.store.postgres import PostgresLedgerStore
from riverlog_wallet.store.protocol import ConstraintViolation
from riverlog_wallet.store.rows import (
    Answer,
    ChainHead,
    Cursor,
    Hold,
    NewAccount,
    PlayerStatus,
    StoredLimit,
    Transaction,
)
from tests.simulator.stores.wallet import MemoryLedgerStore
from tests.simulator.world.database import MemoryDatabase, Session
from tests.wallet.client import new_id

_EMPTY = """
    SET search_path = riverlog_wallet;
    TRUNCATE transactions, entries, holds, answers, chain, cursors, mode, reconciled;
    DELETE FROM accounts WHERE kind <> 'outside';
    UPDATE accounts SET balance = 0;
    RESET search_path
"""
_ADD_PLAYER = """
    INSERT INTO riverlog_lobby.players
        (player_id, name, name_key, password_hash, role, suspended, bot)
    VALUES (%(id)s, %(id)s, %(id)s, %(hash)s, %(role)s, %(suspended)s, false)
"""


class InPostgres:
    def __init__(self, backends, resources):
        host = SimpleNamespace(name="wallet", resources=resources, spawn=id, ready_when=id)
        self.store = PostgresLedgerStore(Database(SecretStr(backends.role_dsn("wallet")), host))
        self._sql = backends.sql
        self._sql(_EMPTY)

    def instance(self):
        return self._sql(f"SELECT {DATABASE_INSTANCE}")[0][0]

    def add_player(self, player_id, role, guest, suspended):
        row = {
            "id": player_id,
            "hash": None if guest else "x",
            "role": role,
            "suspended": suspended,
        }
        self._sql(_ADD_PLAYER, row)


class InMemory:
    def __init__(self):
        self._database = MemoryDatabase(SystemClock(), Random(0))
        self.store = MemoryLedgerStore(Session(self._database))

    def instance(self):
        return self._database.instance

    def add_player(self, player_id, role, guest, suspended):
        row = SimpleNamespace(player=SimpleNamespace(role=role, guest=guest), suspended=suspended)
        with self._database.transaction():
            self._database.table("lobby.players")[player_id] = row


@pytest.fixture(params=["postgres", "memory"])
async def backend(request, backends):
    async with AsyncExitStack() as resources:
        yield InPostgres(backends, resources) if request.param == "postgres" else InMemory()


@pytest.fixture
def store(backend):
    return backend.store


@pytest.fixture
async def game(store):
    """Ann and Bo were granted 100 each, and have bought in at table t for 40."""
    async with store.transaction() as session:
        g = SimpleNamespace(outside=await lock_outside(session))
        g.ann = await open_account(session, "available", "ann", "ann", None)
        g.bo = await open_account(session, "available", "bo", "bo", None)
        g.a = await open_account(session, "escrow", "t-1", "ann", "t")
        g.b = await open_account(session, "escrow", "t-2", "bo", "t")
        posted = [
            Transaction("welcome_grant", "lobby", "ann", [(g.ann, 100), (g.outside, -100)]),
            Transaction("welcome_grant", "lobby", "bo", [(g.bo, 100), (g.outside, -100)]),
            Transaction("buy_in", "table", "t-1", [(g.ann, -40), (g.a, 40)], "t"),
            Transaction("buy_in", "table", "t-2", [(g.bo, -40), (g.b, 40)], "t"),
        ]
        g.ids = await session.insert_transactions(posted, 1_000)
    return g


async def open_account(session, kind, name, player_id, table_id):
    return (await session.open_accounts(kind, [NewAccount(name, player_id, table_id)])).get(name)


def hand(number, *entries, table="t"):
    return Transaction("settlement", "table", f"{table}-{number}", list(entries), table, number)


async def post(store, *transactions, time_ms=2_000):
    async with store.transaction() as session:
        return await session.insert_transactions(transactions, time_ms)


async def holdings(store, player_id):
    async with store.reading() as session:
        return (await session.read_holdings([player_id]))[player_id]


async def refused(store, write):
    with pytest.raises(ConstraintViolation) as violation:
        async with store.transaction() as session:
            await write(session)
    return str(violation.value)


async def test_an_account_is_opened_once_and_read_by_kind_and_name(store, game):
    async with store.transaction() as session:
        assert await open_account(session, "available", "ann", "ann", None) is None
        await open_account(session, "rake", "t", None, "t")
        both = [NewAccount("u", None, "u"), NewAccount("t", None, "t"), NewAccount("u", None, "u")]
        assert list(await session.open_accounts("rake", both)) == ["u"]
        assert await session.open_accounts("rake", []) == {}
        assert (await session.read_accounts("rake", ["t"]))["t"][1:] == ("rake", "t", None, "t", 0)
        found = await session.read_accounts("escrow", ["t-1", "t-9", "ann"], lock=True)
        assert found == {"t-1": game.a._replace(balance=40)}
        assert await session.read_accounts("escrow", []) == {}
        assert (await lock_outside(session)).balance == -200


async def test_holdings_sum_the_funded_sittings_by_table(store, game):
    async with store.transaction() as session:
        again = await open_account(session, "escrow", "t-3", "ann", "t")
        elsewhere = await open_account(session, "escrow", "u-1", "ann", "u")
    await post(
        store,
        Transaction("buy_in", "table", "t-3", [(game.ann, -1), (again, 1)], "t"),
        Transaction("buy_in", "table", "u-1", [(game.ann, -5), (elsewhere, 5)], "u"),
        hand(1, (game.a, 40), (game.b, -40)),
    )
    ann = Balance(available=54, at_tables=86, version=4)
    assert await holdings(store, "ann") == (ann, {"t": 81, "u": 5})
    assert await holdings(store, "bo") == (Balance(available=60, version=2), {})
    assert await holdings(store, "nobody") == (Balance(), {})


@pytest.mark.parametrize(
    ("guard", "unsound"),
    [
        ("sum to zero", lambda g: [hand(1, (g.a, 2), (g.b, -1))]),
        ("no_overdraft", lambda g: [hand(1, (g.a, 41), (g.b, -41))]),
        (
            "no_overdraft",
            lambda g: [hand(1, (g.a, 41), (g.b, -41)), hand(2, (g.a, -41), (g.b, 41))],
        ),
        ("ledger_order", lambda g: [hand(1, (g.a, 1), (g.b, -1))] * 2),
        (
            "once_per_reference",
            lambda g: [Transaction("buy_in", "table", "t-1", [(g.ann, -1), (g.a, 1)], "t")],
        ),
        ("another table", lambda g: [hand(1, (g.a, 1), (g.b, -1), table="u")]),
        ("and the outside", lambda g: [hand(1, (g.a, 1), (g.outside, -1))]),
        ("unknown account", lambda g: [hand(1, (g.a._replace(account_id=0), 1), (g.b, -1))]),
        ("has_its_source", lambda g: [hand(1, (g.a, 1), (g.b, -1))._replace(ledger_number=None)]),
    ],
)
async def test_an_unsound_transaction_is_refused_and_leaves_nothing(store, game, guard, unsound):
    before = await holdings(store, "ann"), await store.statement("ann", 2**62, 9)
    assert guard in await refused(store, lambda s: s.insert_transactions(unsound(game), 2_000))
    assert (await holdings(store, "ann"), await store.statement("ann", 2**62, 9)) == before


@pytest.fixture
async def tournament(store, game):
    """Here t is a tournament. The house has 20 left, and the pool its 30 and Ann's entry of 40."""
    g = game
    async with store.transaction() as session:
        g.house = await open_account(session, "house", "", None, None)
        g.pool = await open_account(session, "prize_pool", "t", None, "t")
        g.rake = await open_account(session, "rake", "t", None, "t")
    await post(
        store,
        move("house_funding", g.outside, g.house, 50, None, None),
        move("guarantee", g.house, g.pool, 30, number=None)._replace(reference="t-0"),
        move("entry_taken", g.a, g.pool, 40, number=1),
    )
    return g


def move(kind, payer, payee, amount=1, table="t", number=2):
    return Transaction(kind, "", "t-1", [(payer, -amount), (payee, amount)], table, number)


def split_prize(g):
    entries = [(g.pool, -2), (g.ann, 1), (g.bo, 1)]
    return move("prize", g.pool, g.ann)._replace(entries=entries)


@pytest.mark.parametrize(
    ("guard", "unsound"),
    [
        ("no_overdraft", lambda g: move("prize", g.pool, g.ann, 71)),
        ("no_overdraft", lambda g: move("guarantee", g.house, g.pool, 21, number=None)),
        ("no_overdraft", lambda g: move("house_funding", g.house, g.outside, 21, None, None)),
        ("route", lambda g: move("prize", g.house, g.ann)),
        ("route", lambda g: move("deposit", g.house, g.ann, 1, None, None)),
        ("route", lambda g: move("house_funding", g.ann, g.house, 1, None, None)),
        ("route", lambda g: move("house_funding", g.outside, g.ann, 1, None, None)),
        ("route", lambda g: move("settlement", g.b, g.house)),
        ("route", lambda g: move("cash_out", g.pool, g.ann)),
        ("route", lambda g: move("prize", g.ann, g.pool)),
        ("route", lambda g: move("prize", g.pool, g.ann, 0)),
        ("route", split_prize),
        ("another table", lambda g: move("prize", g.pool, g.ann, table="u")),
        ("and the outside", lambda g: move("fees", g.pool, g.outside)),
        ("has_its_source", lambda g: move("prize", g.pool, g.ann, number=None)),
        ("once_per_tournament", lambda g: move("entry_taken", g.b, g.pool)),
    ],
)
async def test_a_pool_and_the_house_have_their_own_guards(store, tournament, guard, unsound):
    transactions = [unsound(tournament)]
    assert guard in await refused(store, lambda s: s.insert_transactions(transactions, 2_000))


async def test_a_pool_pays_once_and_its_moves_are_found_and_counted(store, tournament):
    g = tournament
    prize_id, *_ = await post(
        store,
        move("prize", g.pool, g.ann, 55, number=2),
        move("fee_refund", g.pool, g.ann, 4, number=3),
        move("guarantee_return", g.pool, g.house, 5, number=4)._replace(reference="t"),
        move("fees", g.pool, g.rake, 5, number=5)._replace(reference="t"),
        move("buy_in_return", g.b, g.bo, 40, number=6)._replace(reference="t-2"),
        time_ms=3_000,
    )
    again = [move("prize", g.pool, g.ann, number=7)]
    assert "once_per_tournament" in await refused(store, lambda s: s.insert_transactions(again, 0))
    async with store.reading() as session:
        assert await session.find_pool_moves(["t", "t-1", "t-2"]) == {
            *(("t-1", kind) for kind in ("entry_taken", "prize", "fee_refund")),
            *(("t", kind) for kind in ("guarantee_return", "fees")),
        }
        assert await session.kind_of(prize_id) == "prize"
        assert await session.net_results("ann", [0, 2_000, 3_000]) == [19, 59, 0]
        assert await session.net_results("bo", [0]) == [0]
        assert await session.rake_taken() == 5
        assert (await session.read_accounts("house", [""]))[""].balance == 25


async def test_a_statement_pages_backwards_and_leaves_out_what_changed_nothing(store, game):
    won, _, paid = await post(
        store,
        hand(1, (game.a, 5), (game.b, -5)),
        hand(2, (game.a, 0), (game.b, 0)),
        Transaction("cash_out", "table", "t-1", [(game.a, -45), (game.ann, 45)], "t", 3),
    )
    lines = [
        (paid, 2_000, "cash_out", "t", "t-1", "table", 45, -45),
        (won, 2_000, "settlement", "t", "t-1", "table", 0, 5),
        (game.ids[2], 1_000, "buy_in", "t", "t-1", "table", -40, 40),
        (game.ids[0], 1_000, "welcome_grant", "", "ann", "lobby", 100, 0),
    ]
    assert await store.statement("ann", 2**62, 9) == lines
    assert await store.statement("ann", paid, 2) == lines[1:3]
    assert await store.statement("nobody", 2**62, 9) == []


async def test_the_last_refill_is_the_latest_in_time(store, game):
    refill = Transaction("refill", "ann", "r", [(game.ann, 1), (game.outside, -1)])
    for time_ms in (7, 5):
        await post(store, refill, time_ms=time_ms)
    async with store.reading() as session:
        assert [await session.last_refill_ms(player) for player in ("ann", "bo")] == [7, None]


async def test_the_mode_is_set_once(store):
    assert await store.has_grants_and_payments() == (False, False)
    for given, kept in ((None, None), (False, False), (True, False)):
        if given is not None:
            await store.set_mode_once(given)
        async with store.reading() as session:
            assert await session.is_play_money() is kept


async def test_grants_and_payments_are_told_apart(store, game):
    assert await store.has_grants_and_payments() == (True, False)
    await post(store, Transaction("deposit", "op", "r", [(game.ann, 1), (game.outside, -1)]))
    assert await store.has_grants_and_payments() == (True, True)


async def test_cursors_start_at_zero_and_move_only_with_a_commit(store):
    async with store.transaction() as session:
        assert await session.lock_tables(["u", "t"]) == {"t": (0, ""), "u": (0, "")}
        await session.save_cursors({})
        await session.save_cursors({"t": Cursor(3, "parked")})
    with pytest.raises(LookupError):
        async with store.transaction() as session:
            await session.save_cursors({"u": Cursor(1, "")})
            raise LookupError
    async with store.transaction() as session:
        assert await session.lock_tables(["t", "u"]) == {"t": (3, "parked"), "u": (0, "")}


async def test_a_hold_keeps_its_one_answer(store, game):
    granted = Hold("t-1", "t", 1, "ann", "t-1", 40, game.ids[2], None)
    denied = Hold("t-5", "t", 5, "ann", "t-1", 70, None, 0)
    async with store.transaction() as session:
        await session.insert_holds([granted, denied])
        found = await session.find_holds(["t-1", "t-5", "t-6"])
    assert found == {"t-1": granted, "t-5": denied}
    unanswered = denied._replace(hold_id="t-6", seq=6, available=None)
    await refused(store, lambda session: session.insert_holds([denied]))
    await refused(store, lambda session: session.insert_holds([unanswered]))


async def test_a_reference_keeps_its_one_answer_in_each_scope(store, game):
    paid, denied = Answer("ann", 100, "é", game.ids[0], None), Answer("bo", -1, "", None, b"\0no")
    async with store.transaction() as session:
        await session.insert_answer("cashier", "r", paid, "op", 1)
        await session.insert_answer("bo", "r", denied, "bo", 1)
        found = [await session.find_answer(scope, "r") for scope in ("cashier", "bo", "ann")]
    assert found == [paid, denied, None]
    await refused(store, lambda session: session.insert_answer("bo", "r", denied, "bo", 2))


async def test_the_chain_has_one_link_for_a_number_and_for_a_transaction(store, game):
    first, second, third = (ChainHead(number, bytes([number]) * 32) for number in (1, 2, 3))
    async with store.transaction() as session:
        assert await session.chain_head() == (0, FIRST_HASH)
        await session.insert_links([(first, game.ids[0]), (second, game.ids[1])])
        assert await session.chain_head() == second
        asked = (first, first._replace(hash=second.hash), third)
        assert [await session.chain_holds(head) for head in asked] == [True, False, False]
    await refused(store, lambda session: session.insert_links([(second, game.ids[2])]))
    await refused(store, lambda session: session.insert_links([(third, game.ids[1])]))


async def test_limits_are_replaced_whole_and_read_for_those_who_have_any(store):
    player_id, daily, weekly = new_id(), StoredLimit(1, 1, 5), StoredLimit(2, 2, 7, 9_000, 8)
    for limits in ([daily, weekly], [weekly], []):
        async with store.transaction() as session:
            await session.save_limits(player_id, limits)
            found = await session.read_limits([player_id, "nobody"])
            assert found == ({player_id: limits} if limits else {})


async def test_results_deposits_and_rake_are_summed_from_each_time_on(store, game):
    async with store.transaction() as session:
        rake = await open_account(session, "rake", "t", None, "t")
    paid = Transaction("deposit", "cashier", "bank-1", [(game.ann, 30), (game.outside, -30)])
    _, paid_id = await post(store, hand(1, (game.a, -10), (game.b, 9), (rake, 1)), paid)
    await post(store, hand(2, (game.a, 4), (game.b, -6), (rake, 2)), time_ms=3_000)
    async with store.transaction() as session:
        answer = Answer("ann", 30, "", paid_id, None)
        await session.insert_answer("cashier", "bank-1", answer, "cashier", 2_000)
        assert await session.net_results("ann", [0, 2_000, 3_000]) == [-6, 4, 0]
        assert await session.deposits("ann", [1_999, 2_000]) == [30, 0]
        assert await session.deposits("bo", [0]) == [0]
        assert await session.rake_taken() == 3
        assert await session.seating_bars(["t"], ["ann"]) == [(False, False)]


async def test_a_status_is_the_lobbys(backend, store):
    guest, auditor = new_id(), new_id()
    backend.add_player(guest, account_pb2.ROLE_PLAYER, guest=True, suspended=True)
    backend.add_player(auditor, account_pb2.ROLE_AUDITOR, guest=False, suspended=False)
    async with store.transaction() as session:
        assert await session.read_player_statuses([guest, auditor, "nobody"], lock=True) == {
            guest: PlayerStatus(deleted=False, suspended=True, staff=False, guest=True),
            auditor: PlayerStatus(deleted=False, suspended=False, staff=True, guest=False),
        }


async def test_another_instance_of_the_database_is_unavailable(backend, store):
    instance = backend.instance()
    async with store.transaction() as session:
        await session.require_instance(instance)
        with pytest.raises(Refusal) as refusal:
            await session.require_instance(instance + 1)
    assert refusal.value.reason == errors_pb2.REASON_UNAVAILABLE


async def test_a_reported_loss_leaves_the_restore_undecided(store):
    async with store.transaction() as session:
        assert await session.latest_restore() == ("", False)
        await session.report_loss()
        assert await session.latest_restore() == ("", True)


async def test_a_restore_can_be_marked_reconciled_twice(store):
    async with store.transaction() as session:
        for time_ms in (1, 2):
            await session.mark_reconciled("one", "op", time_ms)
        assert [await session.is_reconciled(each) for each in ("one", "two")] == [True, False]
