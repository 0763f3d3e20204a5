"""Payments, limits, reports and rake, in a room with real money."""

import asyncio
import csv
import io

import pytest

from tests.audit.auditing import audit, audit_json
from tests.harness.manual import blocks, filled_in, shell
from tests.harness.office import admin, new_key, operator_of, refused, room
from tests.harness.players import Game
from tests.harness.waiting import eventually

DEPOSITS = {"kind": "LIMIT_KIND_DEPOSIT", "period": "LIMIT_PERIOD_WEEK"}
LOSSES = {"kind": "LIMIT_KIND_LOSS", "period": "LIMIT_PERIOD_DAY"}
SUM = """
    SELECT coalesce(sum(amount), 0) FROM riverlog_wallet.entries
    JOIN riverlog_wallet.accounts USING (account_id) WHERE kind = ANY(%s)
"""


@pytest.fixture(scope="module")
def stack(start_stack):
    return start_stack(
        play_money=False,
        time_zone="Asia/Ho_Chi_Minh",
        rooms=[room("binh-dan", rake_bp=500, rake_cap=10_000)],
        timing={"hand_pause_ms": 600_000},
        checkpoint_interval_s=1,
    )


def in_ledger(stack, *kinds):
    return stack.sql(SUM, (list(kinds),))[0][0]


async def play_a_raked_hand(stack, players):
    """Seat 2 loses 5,000, of a pot of 10,000 that is raked by 500."""
    game = await Game.start(players)
    game.raiser = game.players[(await game.turn()).seat]
    await game.act("RAISE", 5_000)
    await game.act("CALL")
    if game.raiser is players[0]:
        await game.act("CHECK")
    await game.act("BET", 500)
    await game.act("FOLD")
    await game.cash_out()

    async def is_indexed():
        return (await players[0].api.SearchHands()).hands

    await eventually(is_indexed)
    return game


async def test_a_payment_system_pages_through_every_payment_once(stack, customer):
    key, player = await new_key(stack, "cashier"), await customer(deposit=0)
    mine = {"player_id": player.id}
    for n in range(5):
        await key.Deposit(**mine, amount=10 + n, reference=f"page-{n}")
    first = await key.ListPayments(**mine, page_size=3)
    second = await key.ListPayments(**mine, page_size=3, page_token=first.next_page_token)
    await key.Withdraw(**mine, amount=7, reference="page-out")
    later = await key.ListPayments(**mine, page_token=second.resume_token)
    listed = [*first.payments, *second.payments, *later.payments]
    assert [each.amount for each in listed] == [10, 11, 12, 13, 14, 7]
    assert not second.next_page_token
    assert (await key.ListPayments(reference=" page-2 ")).payments == [listed[2]]
    assert (await key.ListPayments(**mine, from_ms=listed[-1].time_ms + 1)).payments == []
    assert (await key.ListPayments(**mine, to_ms=listed[0].time_ms)).payments == []
    assert len(admin(stack, "payments", "--actor", key.id)["payments"]) == 6


async def test_a_deposit_limit_tightens_at_once_loosens_in_a_day_and_holds_in_a_race(
    stack, customer
):
    player, cashier = await customer(deposit=300), operator_of(stack)
    await player.api.SetLimit(**DEPOSITS, amount=1_000)
    [limit] = (await player.api.SetLimit(**DEPOSITS, amount=5_000)).limits
    assert (limit.amount, limit.left, limit.next_amount) == (1_000, 700, 5_000)
    deposits = (
        cashier.Deposit(player_id=player.id, amount=300, reference=f"race-{n}") for n in range(6)
    )
    await asyncio.gather(*deposits, return_exceptions=True)
    assert (await player.balance()).available == 900
    with refused("DEPOSIT_LIMIT", "week", limit=100):
        await cashier.Deposit(player_id=player.id, amount=101, reference="over", already_paid=True)

    stack.sql(
        "UPDATE riverlog_wallet.limits SET changes_ms = changes_ms - 86400000 WHERE player_id = %s",
        (player.id,),
    )
    await cashier.Deposit(player_id=player.id, amount=4_100, reference="a day later")
    assert (await player.api.GetLimits()).limits[0].left == 0


async def test_a_loss_limit_counts_losses_and_all_that_is_at_tables(stack, customer):
    winner, loser = await customer(), await customer()
    await play_a_raked_hand(stack, [winner, loser])
    await loser.api.SetLimit(**LOSSES, amount=25_000)
    with refused("LOSS_LIMIT", limit=20_000):
        await loser.create_table(buy_in=20_001)
    table_id = await loser.create_table(buy_in=12_000)
    assert (await loser.refused(table_id, "LOSS_LIMIT", top_up={"amount": 8_001})).limit == 8_000
    await loser.send(table_id, top_up={"amount": 8_000})
    await loser.send(table_id, leave={})
    assert await loser.paid_out() == 95_000

    # Winnings give no more room than the limit, and racing buy-ins do not pass it.
    await winner.api.SetLimit(**LOSSES, amount=20_000)
    attempts = (winner.create_table(buy_in=10_000) for _ in range(3))
    answers = await asyncio.gather(*attempts, return_exceptions=True)
    assert sorted(isinstance(answer, str) for answer in answers) == [False, True, True]
    assert (await winner.balance()).at_tables == 20_000


async def test_the_report_agrees_with_the_ledger_and_shares_sum_to_the_rake(stack, customer):
    winner, loser = await customer("=1+1;@x"), await customer()
    game = await play_a_raked_hand(stack, [winner, loser])
    await operator_of(stack).Withdraw(player_id=winner.id, amount=4_500, reference="winnings")
    report = admin(stack, "report")
    assert report["rake"] == in_ledger(stack, "rake") == 500 * report["hands"] > 0
    assert report["owed_to_players"] == in_ledger(stack, "available", "escrow")
    assert report["deposits"] - report["withdrawals"] == -in_ledger(stack, "outside")
    assert (report["time_zone"], report["players"]) == ("Asia/Ho_Chi_Minh", 2 * report["hands"])
    stakes = [each for day in report["days"] for each in day["stakes"]]
    assert {(each["room_id"], each["stake"]) for each in stakes} == {("binh-dan", 500)}
    rows = csv.DictReader(io.StringIO(stack.cli("admin", "report", "--csv").stdout))
    assert sum(int(row["rake"] or 0) for row in rows) == report["rake"]

    shares = admin(stack, "rake-shares")["shares"]
    assert [each["rake"] for each in shares] == [250] * 2 * report["hands"]
    assert '"\'=1+1;@x"' in stack.cli("admin", "rake-shares", "--csv").stdout
    for player, net in ((winner, 4_500), (loser, -5_000)):
        own = await player.api.GetResults()
        assert (own.net, own.vpip_hands, own.pfr_hands) == (net, 1, player is game.raiser)
        assert [point.net for point in own.points] == [own.net]
    with refused("FORBIDDEN"):
        await winner.api.GetResults(filter={"player_id": loser.id})


async def test_periods_add_up_and_days_follow_the_zone(stack, customer):
    await play_a_raked_hand(stack, [await customer(), await customer()])
    operator = operator_of(stack)
    [(cut,)] = stack.sql("SELECT to_json(now()) #>> '{}'")
    await play_a_raked_hand(stack, [await customer(), await customer()])
    before = await operator.GetReport(period={"to_time": cut})
    after = await operator.GetReport(period={"from_time": cut})
    assert (after.rake, after.deposits, after.hands) == (500, 200_000, 1)
    assert after.owed_before == before.owed_to_players == after.owed_to_players - 199_500
    east, west = [
        (await operator.GetReport(period={"time_zone": zone})).days[-1].day
        for zone in ("Etc/GMT-14", "Etc/GMT+12")
    ]
    assert east > west
    for period, cause in (
        ({"time_zone": "Mars/Olympus"}, "time zone"),
        ({"from_time": "1/2/2026"}, "such as 2026-03-01"),
        ({"from_time": "2026-02-02", "to_time": "2026-02-01"}, ""),
    ):
        with refused("INVALID_FIELD", cause):
            await operator.GetReport(period=period)


async def test_the_manuals_day_of_work(stack, customer, tmp_path):
    player = await customer("Đặng Thu", deposit=0)
    local = {"RIVERLOG_DATA_DIR": str(stack.data_dir)}

    def run(heading, **ids):
        [script] = blocks("back-office.md", heading)
        return shell(filled_in(script, **ids), tmp_path, local).stdout

    assert "bank-1041" in run("Connect a payment system", PLAYER_ID=player.id)
    game = await play_a_raked_hand(stack, [player, await customer()])
    assert f"{game.id}-1" in run("Follow a complaint", PLAYER_ID=player.id, TABLE_ID=game.id)
    run("Chat reports", PLAYER_ID=player.id)
    assert "Rake not collected" in run("Close the day")
    assert in_ledger(stack, "collected") != 0


async def test_rake_is_collected_once_never_too_much_and_verified(stack, customer):
    await play_a_raked_hand(stack, [await customer(), await customer()])
    operator, left = operator_of(stack), admin(stack, "report")["rake_uncollected"]
    with refused("NOT_ENOUGH_WIN", limit=left):
        await operator.CollectRake(reference="too much", amount=left + 1, why="Greed")
    attempts = [
        operator.CollectRake(reference=f"r{n}", amount=left - 1, why="Pay") for n in range(4)
    ]
    answers = await asyncio.gather(*attempts, return_exceptions=True)
    [(n, made)] = [each for each in enumerate(answers) if not isinstance(each[1], Exception)]
    again = admin(stack, "collect-rake", left - 1, "--reference", f"r{n}", "--why", "Pay")
    assert (again["transaction_id"], again["uncollected"]) == (made.transaction_id, 1)
    with refused("ID_REUSED"):
        await operator.CollectRake(reference=f"r{n}", amount=1, why="Pay")
    assert admin(stack, "report")["rake_uncollected"] == 1
    assert audit_json(stack, "verify")["findings"] == []

    stack.sql(
        "UPDATE riverlog_wallet.transactions SET note = 'Other' WHERE transaction_id = %s",
        (made.transaction_id,),
    )
    assert "chain" in audit(stack, "verify", status=1)
