"""Withdrawals after the database has gone back. The tests stand in for the table service."""

import psycopg
import pytest

from riverlog.v1 import errors_pb2 as errors
from tests.harness.waiting import eventually
from tests.wallet.client import new_id, refusal

UNDECIDED = "SELECT FROM riverlog_table.latest_restore WHERE undecided"
NEW_ERA = """
    INSERT INTO riverlog_table.eras (number, doubt, began_at, served_at, witnesses, lost)
    SELECT max(number) + 1, 1, 'epoch', now(), '{}', %s FROM riverlog_table.eras RETURNING id
"""
SERVE = """
    UPDATE riverlog_table.serving SET origin = (SELECT origin FROM riverlog_table.this_database)
"""
LOSE = """
    WITH answer AS (DELETE FROM riverlog_wallet.answers WHERE transaction_id = %(id)s),
        link AS (DELETE FROM riverlog_wallet.chain WHERE transaction_id = %(id)s),
        head AS (DELETE FROM riverlog_wallet.transactions WHERE transaction_id = %(id)s),
        lost AS (DELETE FROM riverlog_wallet.entries WHERE transaction_id = %(id)s RETURNING *)
    UPDATE riverlog_wallet.accounts a SET balance = balance - amount
    FROM lost WHERE a.account_id = lost.account_id
"""


def begin_era(wallet, lost):
    return wallet.sql(NEW_ERA, [lost])[0][0]


async def test_withdrawals_wait_for_each_restore_and_keep_their_reference(wallet):
    player, earlier, waiting = await wallet.player(100), new_id(), new_id()
    paid = await wallet.withdraw(player, 10, earlier)
    first, second = begin_era(wallet, True), begin_era(wallet, True)
    await wallet.release(first)
    assert (await refusal(wallet.withdraw(player, 1, waiting))).reason == (
        errors.REASON_WITHDRAWALS_HELD
    )
    assert await wallet.withdraw(player, 10, earlier) == paid
    await wallet.deposit(player, 10)
    await wallet.withdraw(player, 20, already_paid=True)
    for _ in range(2):
        await wallet.release(second)
    assert (await wallet.withdraw(player, 1, waiting)).balance.available == 79


async def test_the_house_pays_out_only_once_a_restore_is_reconciled(wallet):
    restore_id, reference = begin_era(wallet, True), new_id()
    await wallet.fund_house(100)
    error = await refusal(wallet.fund_house(-40, reference))
    assert error.reason == errors.REASON_WITHDRAWALS_HELD
    await wallet.release(restore_id)
    assert (await wallet.fund_house(-40, reference)).available == 60


async def test_a_failover_that_lost_nothing_holds_withdrawals_only_until_that_is_known(wallet):
    player, reference = await wallet.player(100), new_id()
    begin_era(wallet, None)
    for already_paid in (False, True):
        error = await refusal(wallet.withdraw(player, 1, reference, already_paid=already_paid))
        assert (error.reason, error.retryable) == (errors.REASON_UNAVAILABLE, True)
    wallet.sql("UPDATE riverlog_table.eras SET lost = false WHERE lost IS NULL")
    assert (await wallet.withdraw(player, 1, reference)).balance.available == 99


@pytest.mark.parametrize("next_call", ["none", "withdraw", "deposit"])
async def test_a_lost_payment_is_reported_once_and_cannot_be_made_twice(
    wallet, backends, next_call
):
    player = await wallet.player(100)
    paid = await wallet.withdraw(player, 100)
    assert not wallet.sql(UNDECIDED)
    with psycopg.connect(backends.postgres_dsn) as owner:
        owner.execute(LOSE, {"id": paid.transaction_id})
    if next_call == "withdraw":
        assert (await refusal(wallet.withdraw(player, 100))).reason == errors.REASON_UNAVAILABLE
    elif next_call == "deposit":
        await wallet.deposit(player, 1)
    await eventually(lambda: wallet.sql(UNDECIDED))
    await wallet.deposit(player, 1)

    restore_id = begin_era(wallet, True)
    wallet.sql(SERVE)
    await wallet.release(restore_id)
    await wallet.withdraw(player, 1)
