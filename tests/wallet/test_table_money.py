"""Table money: holds, settlements and releases."""

import asyncio
import json

import pytest

from riverlog.internal.v1 import escrow_pb2
from riverlog.v1 import errors_pb2 as errors
from riverlog.v1 import events_pb2 as ev
from tests.wallet.client import hold_request, metadata, new_id, outcome, refusal, released, settled

INT64_MAX = 2**63 - 1


class Game:
    """Ann and Bo have 1,000 each at a table and 500 in their wallets, and play elsewhere too."""

    async def set_up(self, wallet):
        self.ann, self.bo = await wallet.player(1_600), await wallet.player(1_600)
        self.table, (self.a, self.b) = await wallet.table([self.ann, self.bo], 1_000)
        self.other, (self.x, self.y) = await wallet.table([self.ann, self.bo], 100)
        return self

    def hand(self, number, a, b, rake=0):
        return settled(self.table, number, {self.a: a, self.b: b}, rake)

    def ann_leaves(self, number, amount, kind="cashed_out"):
        return released(self.table, number, self.ann, self.a, amount, kind)

    async def stacks(self, wallet):
        return [(await wallet.holdings(p)).escrow.get(self.table, 0) for p in (self.ann, self.bo)]


@pytest.fixture
async def game(wallet):
    return await Game().set_up(wallet)


def edited(event, **fields):
    event.hand_settled.MergeFrom(ev.HandSettled(**fields))
    return event


def ledger_of(wallet, table):
    return wallet.sql(
        """SELECT ledger_number, t.kind, reference, a.kind, a.name, amount
        FROM riverlog_wallet.transactions t
        JOIN riverlog_wallet.entries USING (transaction_id)
        JOIN riverlog_wallet.accounts a USING (account_id)
        WHERE t.table_id = %s AND ledger_number IS NOT NULL ORDER BY ledger_number, position""",
        (table,),
    )


async def test_the_ledger_mirrors_the_log_entry_by_entry(wallet, game):
    g = game
    events = [
        g.hand(1, 290, -300, rake=10),
        g.hand(2, 0, 0),
        g.ann_leaves(3, 90, "buy_in_returned"),
        g.ann_leaves(4, 1_200),
    ]
    assert await wallet.apply({g.table: events}) == {g.table: (4, "")}
    assert ledger_of(wallet, g.table) == [
        (1, "settlement", f"{g.table}-1", "escrow", g.a, 290),
        (1, "settlement", f"{g.table}-1", "escrow", g.b, -300),
        (1, "settlement", f"{g.table}-1", "rake", g.table, 10),
        (2, "settlement", f"{g.table}-2", "escrow", g.a, 0),
        (2, "settlement", f"{g.table}-2", "escrow", g.b, 0),
        (3, "buy_in_return", g.a, "escrow", g.a, -90),
        (3, "buy_in_return", g.a, "available", g.ann, 90),
        (4, "cash_out", g.a, "escrow", g.a, -1_200),
        (4, "cash_out", g.a, "available", g.ann, 1_200),
    ]
    assert await wallet.has(g.ann) == (1_790, 100)
    assert (await wallet.holdings(g.ann)).escrow == {g.other: 100}
    assert (await wallet.holdings(g.bo)).escrow == {g.table: 700, g.other: 100}


async def test_records_at_or_below_the_cursor_are_skipped(wallet, game):
    hands = [game.hand(number, 10, -10) for number in (1, 2, 3)]
    for events, cursor in [([], 0), (hands[:2], 2), (hands[:1], 2), (hands, 3), ([], 3)]:
        assert await wallet.apply({game.table: events}) == {game.table: (cursor, "")}
    assert await game.stacks(wallet) == [1_030, 970]


BAD_SECOND_RECORDS = {
    "a gap": (lambda g: g.hand(3, 1, -1), "gap"),
    "a number past int64": (lambda g: g.hand(2**64 - 1, 1, -1), "gap"),
    "no number": (lambda g: g.ann_leaves(0, 1), "no ledger number"),
    "not a money event": (lambda g: ev.Event(table_id=g.table, sat_in={}), "no ledger number"),
    "chips made": (lambda g: g.hand(2, 6, -5), "sum to 1"),
    "chips lost": (lambda g: g.hand(2, 4, -5), "sum to -1"),
    "rake from nowhere": (lambda g: g.hand(2, 5, -5, rake=1), "sum to 1"),
    "negative rake": (lambda g: g.hand(2, 6, -5, rake=-1), "rake is negative"),
    "a sum that wraps to zero": (lambda g: g.hand(2, INT64_MAX, INT64_MAX, 2), "unbalanced"),
    "a loss above the stack": (lambda g: g.hand(2, 901, -901), "by 1 WIN"),
    "a huge loss": (lambda g: g.hand(2, INT64_MAX, -INT64_MAX), "overdraw"),
    "no players": (lambda g: settled(g.table, 2, {}), "no players"),
    "a sitting twice": (lambda g: settled(g.table, 2, [(g.a, 1), (g.a, -1)]), "twice"),
    "an unknown sitting": (lambda g: settled(g.table, 2, {g.a: -1, f"{g.table}-9": 1}), "unknown"),
    "another table's sitting": (lambda g: settled(g.table, 2, {g.a: 1, g.x: -1}), "not one of"),
    "a NUL in a sitting": (lambda g: settled(g.table, 2, {g.a: -1, "\0": 1}), "not one of"),
    "a NUL in the hand": (lambda g: edited(g.hand(2, 1, -1), hand_id="\0"), "hand's id"),
    "another table's event": (lambda g: settled(g.other, 2, {g.a: 1, g.b: -1}), "another table"),
    "a release above the stack": (lambda g: g.ann_leaves(2, 1_101), "by 1 WIN"),
    "a release of nothing": (lambda g: g.ann_leaves(2, 0), "at least 1"),
    "a negative release": (lambda g: g.ann_leaves(2, -1), "at least 1"),
    "a release to another": (lambda g: released(g.table, 2, g.bo, g.a, 1), "another player"),
    "a release from elsewhere": (lambda g: released(g.table, 2, g.ann, g.x, 1), "not one of"),
}


@pytest.mark.parametrize("case", BAD_SECOND_RECORDS)
async def test_a_bad_record_parks_its_table_alone_until_it_is_put_right(wallet, game, case):
    bad, cause = BAD_SECOND_RECORDS[case]
    g = game
    events = [g.hand(1, 100, -100), bad(g), g.hand(3, -50, 50)]
    cursors = await wallet.apply(
        {g.table: events, g.other: [settled(g.other, 1, {g.x: 7, g.y: -7})]}
    )
    number, fault = cursors[g.table]
    assert (number, cursors[g.other]) == (1, (1, ""))
    assert cause in fault
    assert (await wallet.holdings(g.ann)).escrow == {g.table: 1_100, g.other: 107}
    logged = [json.loads(line) for line in wallet.log().splitlines() if g.table in line]
    notable = [(line["level"], line["fault"]) for line in logged if line["level"] != "info"]
    assert notable == [("error", fault)]
    assert await wallet.apply({g.table: []}) == {g.table: (1, fault)}

    events[1] = g.hand(2, 1, -1)
    assert await wallet.apply({g.table: events}) == {g.table: (3, "")}
    assert await g.stacks(wallet) == [1_051, 949]


async def test_a_record_that_only_the_database_refuses_parks_its_table_alone(wallet, game):
    g = game
    await wallet.apply({g.table: [g.hand(1, 100, -100)]})
    forget = "UPDATE riverlog_wallet.cursors SET ledger_number = 0 WHERE table_id = %s"
    wallet.sql(forget, (g.table,))
    idle = new_id()
    other_hand = settled(g.other, 1, {g.x: 7, g.y: -7})
    cursors = await wallet.apply({idle: [], g.table: [g.hand(1, 100, -100)], g.other: [other_hand]})
    assert "ledger_order" in cursors.pop(g.table)[1]
    assert cursors == {idle: (0, ""), g.other: (1, "")}
    assert await g.stacks(wallet) == [1_100, 900]


@pytest.mark.parametrize(
    ("tables", "cause"),
    [
        ([{"table_id": "a\0"}], "table's id"),
        ([{"table_id": "a" * 16}] * 2, "only once"),
        ([{"table_id": "a" * 16}] * 1_001, "1,000 tables"),
        ([{"table_id": "a" * 16, "events": [{}] * 20_001}], "20,000 events"),
    ],
)
async def test_a_malformed_batch_is_refused(wallet, tables, cause):
    request = escrow_pb2.ApplyRequest(tables=tables)
    error = await refusal(wallet.escrow.Apply(request, metadata=metadata()))
    assert error.reason == errors.REASON_INVALID_FIELD
    assert cause in error.message


async def test_an_empty_batch_is_answered(wallet):
    assert await wallet.apply({}) == {}


@pytest.mark.parametrize(
    ("amount", "held", "after"),
    [
        (1, True, (499, 1_101)),
        (500, True, (0, 1_600)),
        (501, False, (500, 1_100)),
        (INT64_MAX, False, (500, 1_100)),
    ],
)
async def test_a_top_up_takes_at_most_what_is_available_and_only_once(
    wallet, game, amount, held, after
):
    for _ in range(2):
        answer = await wallet.hold(game.table, 9, game.ann, amount, game.a)
        assert (answer.held, answer.available) == (held, 0 if held else 500)
        assert await wallet.has(game.ann) == after


@pytest.mark.parametrize("has_wallet", [True, False])
async def test_a_refused_hold_stays_refused_after_a_deposit(wallet, has_wallet):
    player, table = await wallet.player(30) if has_wallet else new_id(), new_id()
    refused = escrow_pb2.HoldResponse(held=False, available=30 if has_wallet else 0)
    assert await wallet.hold(table, 1, player, 100) == refused
    wallet.make(player, "registered")
    await wallet.open(player)
    await wallet.deposit(player, 1_000)
    assert await wallet.hold(table, 1, player, 100) == refused
    assert (await wallet.hold(table, 2, player, 100)).held


BAD_HOLDS = {
    "id reused for another amount": (lambda g: (g.table, 1, g.ann, 5), "ID_REUSED", "hold_id"),
    "id reused for another player": (lambda g: (g.table, 1, g.bo, 1_000), "ID_REUSED", "hold_id"),
    "id reused for another sitting": (
        lambda g: (g.table, 1, g.ann, 1_000, g.b), "ID_REUSED", "hold_id",
    ),
    "another's sitting": (lambda g: (g.table, 9, g.ann, 5, g.b), "INVALID_FIELD", "player_id"),
    "another table": (lambda g: (g.table, 9, g.ann, 5, g.x), "INVALID_FIELD", "sitting_id"),
    "nothing": (lambda g: (g.table, 9, g.ann, 0), "AMOUNT_TOO_SMALL", "amount"),
    "negative": (lambda g: (g.table, 9, g.ann, -5), "AMOUNT_TOO_SMALL", "amount"),
    "odd player": (lambda g: (g.table, 9, "a.>", 5), "INVALID_FIELD", "player_id"),
    "odd table": (lambda g: ("\0", 9, g.ann, 5), "INVALID_FIELD", "table_id"),
    "a seq past int64": (lambda g: (g.table, 2**63, g.ann, 5), "INVALID_FIELD", "hold_id"),
    "a padded seq": (lambda g: (g.table, "01", g.ann, 5), "INVALID_FIELD", "hold_id"),
}  # fmt: skip


@pytest.mark.parametrize("case", BAD_HOLDS)
async def test_a_bad_hold_is_refused_and_moves_nothing(wallet, game, case):
    arguments, reason, field = BAD_HOLDS[case]
    error = await refusal(wallet.hold(*arguments(game)))
    assert errors.Reason.Name(error.reason) == f"REASON_{reason}"
    assert error.field.endswith(field)
    assert await wallet.has(game.ann) == await wallet.has(game.bo) == (500, 1_100)


async def test_one_wallet_racing_to_twenty_tables_never_overdraws(wallet):
    player, tables = await wallet.player(750), [new_id() for _ in range(20)]
    answers = await asyncio.gather(*(wallet.hold(table, 1, player, 100) for table in tables * 2))
    assert answers[:20] == answers[20:]
    seated = {table: 100 for table, answer in zip(tables, answers, strict=False) if answer.held}
    assert (await wallet.holdings(player)).escrow == seated
    assert await wallet.has(player) == (50, 700)


async def test_of_players_racing_with_one_hold_id_only_one_is_held(wallet):
    players, table = [await wallet.player(100) for _ in range(8)], new_id()
    answers = await asyncio.gather(*(outcome(wallet.hold(table, 1, p, 100)) for p in players))
    assert [a.reason for a in answers if isinstance(a, errors.Error)] == [
        errors.REASON_ID_REUSED
    ] * 7
    assert sorted([await wallet.has(p) for p in players]) == [(0, 100)] + [(100, 0)] * 7


async def test_racing_batches_in_opposite_orders_apply_each_record_once(wallet):
    players = [await wallet.player(10_000) for _ in range(4)]
    logs = {}
    for turn in range(8):
        winner, loser = players[turn % 4], players[(turn + 1) % 4]
        table, (won, lost) = await wallet.table([winner, loser], 1_000)
        hands = [settled(table, number, {won: 9, lost: -10}, 1) for number in range(1, 6)]
        logs[table] = [*hands, released(table, 6, winner, won, 1_045)]
    tables = list(logs)
    calls = [
        wallet.apply({table: logs[table][:length] for table in order})
        for length in range(1, 7)
        for order in (tables[:4], tables[:3:-1], tables[::-1], tables)
    ]
    calls += [wallet.deposit(player, 1) for player in players]
    calls += [wallet.hold(table, 50, players[0], 1) for table in tables]
    await asyncio.gather(*calls)
    assert await wallet.apply(dict.fromkeys(tables, ())) == dict.fromkeys(tables, (6, ""))
    assert [await wallet.has(p) for p in players] == [(8_083, 1_908)] + [(8_091, 1_900)] * 3


async def test_holds_of_one_call_are_judged_in_order_and_each_by_itself(wallet):
    ann, bo, cy, barred = [await wallet.player(100) for _ in range(4)]
    wallet.make(barred, "suspended")
    t, u = new_id(), new_id()
    answered = [
        (hold_request(t, 1, ann, 60), (True, 0)),
        (hold_request(t, 2, bo, 101), (False, 100)),
        (hold_request(t, 3, barred, 1), (False, 0)),
        (hold_request(u, 1, ann, 60), (False, 40)),
        (hold_request(t, 1, ann, 60), (True, 0)),
        (hold_request(t, 1, cy, 60), None),
        (hold_request(t, 4, cy, 1, sitting=f"{t}-1"), None),
        (hold_request(t, 5, cy, 0), None),
        (hold_request(t, 6, bo, 1, instance=1), None),
        (hold_request(t, 7, ann, 40, sitting=f"{t}-1"), (True, 0)),
        (hold_request(u, 2, cy, 100), (True, 0)),
        (hold_request(u, 3, new_id(), 1), (False, 0)),
    ]
    holds, expected = zip(*answered, strict=True)
    for _ in ("first", "again"):
        assert await wallet.hold_many(*holds) == list(expected)
        assert [await wallet.has(each) for each in (ann, bo, cy)] == [(0, 100), (100, 0), (0, 100)]


async def test_a_hold_that_the_database_refuses_fails_no_other(wallet):
    ann, bo, table = await wallet.player(100), await wallet.player(100), new_id()
    guard = "ALTER TABLE riverlog_wallet.holds {} CONSTRAINT unlucky {}"
    wallet.sql(guard.format("ADD", "CHECK (amount <> 13) NOT VALID"))
    try:
        holds = hold_request(table, 1, ann, 13), hold_request(table, 2, bo, 14)
        assert await wallet.hold_many(*holds) == [None, (True, 0)]
    finally:
        wallet.sql(guard.format("DROP", ""))
    assert [await wallet.has(each) for each in (ann, bo)] == [(100, 0), (86, 14)]


async def test_racing_calls_of_many_holds_never_deadlock_or_overdraw(wallet):
    players = [await wallet.player(30) for _ in range(6)]

    def holds(order):
        return [hold_request(new_id(), 1, player, 10) for player in players[::order]]

    calls = await asyncio.gather(*(wallet.hold_many(*holds(order)) for order in (1, -1) * 4))
    assert sum(held for answers in calls for held, _ in answers) == 18
    assert [await wallet.has(player) for player in players] == [(0, 30)] * 6


async def test_balances_are_listed_in_the_order_asked(wallet, game):
    def listed(*players):
        request = escrow_pb2.ListBalancesRequest(player_ids=players)
        return wallet.escrow.ListBalances(request, metadata=metadata())

    players = [game.bo, new_id(), await wallet.player(7), game.bo]
    assert (await listed(*players)).balances == [await wallet.balance(each) for each in players]
    assert (await refusal(listed("no id"))).field == "player_ids"
    assert (await refusal(listed(*[game.bo] * 1_001))).limit == 1_000
