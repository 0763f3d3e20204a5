"""Deposits and withdrawals, and the wallet's other calls without play money."""

import asyncio
import unicodedata

import pytest

from riverlog.v1 import errors_pb2 as errors
from riverlog.v1 import wallet_pb2
from riverlog_wallet.limits import MAX_DEPOSIT, MAX_SUPPLY
from tests.wallet.client import OPERATOR, metadata, new_id, outcome, refusal, released, settled

# Steps of (call, reference, amount, refusal or None, available afterwards), from a wallet of 100.
STORIES = {
    "all can be withdrawn": [("deposit", "a", 50, None, 150), ("withdraw", "b", 150, None, 0)],
    "a retried deposit counts once": [("deposit", "a", 50, None, 150)] * 2,
    "a retried withdrawal counts once": [("withdraw", "a", 100, None, 0)] * 2,
    "a refused withdrawal stays refused": [
        ("withdraw", "a", 101, "NOT_ENOUGH_WIN", 100),
        ("deposit", "b", 900, None, 1_000),
        ("withdraw", "a", 101, "NOT_ENOUGH_WIN", 1_000),
        ("withdraw", "a", 100, "ID_REUSED", 1_000),
        ("withdraw", "c", 101, None, 899),
    ],
    "a reference serves one amount and one direction": [
        ("deposit", "a", 50, None, 150),
        ("deposit", "a", 51, "ID_REUSED", 150),
        ("withdraw", "a", 50, "ID_REUSED", 150),
    ],
    "a malformed request does not use up its reference": [
        ("deposit", "a", 0, "AMOUNT_TOO_SMALL", 100),
        ("deposit", "a", -5, "AMOUNT_TOO_SMALL", 100),
        ("withdraw", "a", -(2**63), "AMOUNT_TOO_SMALL", 100),
        ("withdraw", "a", 2**63 - 1, "AMOUNT_TOO_LARGE", 100),
        ("deposit", "a", MAX_DEPOSIT + 1, "AMOUNT_TOO_LARGE", 100),
        ("deposit", "a", MAX_DEPOSIT, None, MAX_DEPOSIT + 100),
        ("withdraw", "b", MAX_DEPOSIT + 100, None, 0),
    ],
}


@pytest.mark.parametrize("story", STORIES)
async def test_the_cashier_pays_once_per_reference(wallet, story):
    player = await wallet.player(100)
    transactions = {}
    for call, reference, amount, reason, available in STORIES[story]:
        answer = await outcome(getattr(wallet, call)(player, amount, player + reference))
        if reason:
            assert errors.Reason.Name(answer.reason) == f"REASON_{reason}"
            assert reason != "NOT_ENOUGH_WIN" or answer.limit == 100
        else:
            assert answer.balance.available == available
            assert (
                transactions.setdefault(reference, answer.transaction_id) == answer.transaction_id
            )
        assert await wallet.has(player) == (available, 0)


async def test_win_at_a_table_cannot_be_withdrawn(wallet):
    player = await wallet.player(100)
    await wallet.table([player], 70)
    error = await refusal(wallet.withdraw(player, 31))
    assert (error.reason, error.limit) == (errors.REASON_NOT_ENOUGH_WIN, 30)


@pytest.mark.parametrize("call", ["deposit", "withdraw"])
async def test_an_unknown_player_is_a_lasting_refusal(wallet, call):
    player, reference = new_id(), new_id()
    for _ in range(2):
        error = await refusal(getattr(wallet, call)(player, 5, reference))
        assert error.reason == errors.REASON_PLAYER_NOT_FOUND
        wallet.make(player, "registered")
        await wallet.open(player)
        await wallet.deposit(player, 100)


@pytest.mark.parametrize("call", ["deposit", "withdraw"])
@pytest.mark.parametrize(
    "caller",
    [
        metadata(OPERATOR, "ROLE_PLAYER"),
        metadata(OPERATOR, "ROLE_AUDITOR"),
        metadata(),
        metadata(OPERATOR, "ROLE_OPERATOR")[1:],
    ],
    ids=["player", "auditor", "nobody", "no service token"],
)
async def test_only_an_operator_uses_the_cashier(wallet, call, caller):
    player = await wallet.player(100)
    error = await refusal(getattr(wallet, call)(player, 5, by=caller))
    assert error.reason == errors.REASON_FORBIDDEN
    assert await wallet.has(player) == (100, 0)


@pytest.mark.parametrize(
    ("field", "value", "cause"),
    [
        ("reference", "", "empty"),
        ("reference", "a\0b", "U+0000"),
        ("reference", "x" * 129, "128"),
        ("note", "two\nlines", "U+000A"),
        ("note", "\u202eturned", "U+202E"),
        ("note", "x" * 201, "200"),
        ("player_id", "", "16"),
        ("player_id", "a" * 15 + "\0", "16"),
    ],
)
async def test_bad_text_is_refused_with_its_cause(wallet, field, value, cause):
    given = {"player_id": await wallet.player(), "reference": new_id(), "note": "", field: value}
    error = await refusal(wallet.deposit(given["player_id"], 5, given["reference"], given["note"]))
    assert (error.reason, error.field) == (errors.REASON_INVALID_FIELD, field)
    assert cause in error.message


async def test_who_and_why_are_recorded_as_given(wallet):
    player, reference, note = await wallet.player(), '{"NULL",%s}\'; --\\', "Nạp WIN, ủng hộ"
    first = await wallet.deposit(player, 5, reference, unicodedata.normalize("NFD", note))
    assert await wallet.deposit(player, 5, reference, note) == first
    assert (await refusal(wallet.deposit(player, 5, reference))).reason == errors.REASON_ID_REUSED
    assert wallet.sql(
        "SELECT actor, reference, note FROM riverlog_wallet.transactions WHERE transaction_id = %s",
        (first.transaction_id,),
    ) == [(OPERATOR, reference, note)]


async def test_racing_duplicates_share_one_transaction(wallet):
    player, reference = await wallet.player(), new_id()
    answers = await asyncio.gather(*(wallet.deposit(player, 5, reference) for _ in range(12)))
    assert len({answer.transaction_id for answer in answers}) == 1
    assert await wallet.has(player) == (5, 0)


async def test_a_reference_raced_for_by_several_players_pays_one(wallet):
    players, reference = [await wallet.player() for _ in range(8)], new_id()
    answers = await asyncio.gather(*(outcome(wallet.deposit(p, 5, reference)) for p in players))
    reasons = [answer.reason for answer in answers if isinstance(answer, errors.Error)]
    assert reasons == [errors.REASON_ID_REUSED] * 7
    assert sorted([await wallet.has(p) for p in players]) == [(0, 0)] * 7 + [(5, 0)]


async def test_withdrawals_racing_with_holds_never_overdraw(wallet):
    player = await wallet.player(550)
    calls = [
        call
        for _ in range(8)
        for call in (wallet.withdraw(player, 100), wallet.hold(new_id(), 1, player, 100))
    ]
    answers = await asyncio.gather(*map(outcome, calls))
    withdrawn = sum(not isinstance(answer, errors.Error) for answer in answers[::2])
    held = sum(answer.held for answer in answers[1::2])
    assert withdrawn + held == 5
    assert await wallet.has(player) == (50, held * 100)


async def test_a_full_ledger_refuses_deposits_and_still_pays_out(wallet):
    """Filling it through the cashier would take 9,000 calls, so the owner sets the scene."""
    ann, bo = await wallet.player(1_000), await wallet.player(1_000)
    [(outside,)] = wallet.sql("SELECT balance FROM riverlog_wallet.accounts WHERE kind = 'outside'")
    fortune = MAX_SUPPLY + outside - 10
    shift = """UPDATE riverlog_wallet.accounts
        SET balance = balance + CASE kind WHEN 'outside' THEN -1 ELSE 1 END * %s
        WHERE name IN ('', %s)"""
    wallet.sql(shift, (fortune, ann))

    error = await refusal(wallet.deposit(bo, 11))
    assert (error.reason, error.limit) == (errors.REASON_AMOUNT_TOO_LARGE, 10)
    await wallet.deposit(bo, 10)
    table, (a, b) = await wallet.table([ann, bo], 1_000)
    assert (await wallet.hold(table, 3, ann, fortune, a)).held
    events = [
        settled(table, 1, {a: -fortune, b: fortune}),
        released(table, 2, bo, b, fortune + 1_000),
    ]
    assert await wallet.apply({table: events}) == {table: (2, "")}
    assert await wallet.has(bo) == (fortune + 1_010, 0)

    assert (await wallet.hold(table, 4, bo, fortune, b)).held
    events = [settled(table, 3, {a: fortune, b: -fortune}), released(table, 4, ann, a, fortune)]
    await wallet.apply({table: events})
    wallet.sql(shift, (-fortune, ann))


async def test_without_play_money_there_is_no_grant_and_no_refill(wallet):
    player = await wallet.player()
    error = await refusal(wallet.refill(player))
    assert error.reason == errors.REASON_REFILL_NOT_DUE
    assert "off" in error.message
    assert await wallet.balance(player) == wallet_pb2.Balance()
    assert not (await wallet.holdings(player)).play_money


async def test_a_players_calls_need_a_player(wallet):
    for call in (wallet.balance, wallet.page, wallet.refill):
        assert (await refusal(call(""))).reason == errors.REASON_TOKEN_MISSING
    for call in (wallet.open, wallet.holdings):
        assert (await refusal(call("*"))).field == "player_id"
