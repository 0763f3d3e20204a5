"""Each module gets a wallet with its `WALLET_SETTINGS`. The books must be sound when it ends."""

import pytest

from riverlog.ledger import FIRST_HASH, Link, link_hash
from tests.wallet.client import running_wallet

_WRONG_BALANCES = """
    SELECT account_id FROM riverlog_wallet.accounts a
    LEFT JOIN riverlog_wallet.entries USING (account_id)
    GROUP BY account_id HAVING a.balance <> coalesce(sum(amount), 0)
"""
_LINKS = """
    SELECT number, transaction_id, time_ms, amount, t.kind, coalesce(a.player_id, ''), actor,
        reference, note, hash
    FROM riverlog_wallet.transactions t
    JOIN riverlog_wallet.entries USING (transaction_id)
    JOIN riverlog_wallet.accounts a USING (account_id)
    LEFT JOIN riverlog_wallet.chain USING (transaction_id)
    WHERE t.table_id IS NULL AND a.kind <> 'outside'
    ORDER BY number
"""


@pytest.fixture(scope="module")
async def wallet(backends, tmp_path_factory, request):
    settings = getattr(request.module, "WALLET_SETTINGS", {})
    async with running_wallet(backends, tmp_path_factory.mktemp("wallet"), **settings) as running:
        yield running
    assert "Traceback" not in running.log()
    assert "deadlock" not in running.log()
    assert backends.sql("SELECT sum(balance) FROM riverlog_wallet.accounts") == [(0,)]
    assert backends.sql(_WRONG_BALANCES) == []
    previous = FIRST_HASH
    for number, (*link, stored) in enumerate(backends.sql(_LINKS), 1):
        assert link[0] == number
        assert link_hash(previous, Link(*link)) == stored
        previous = stored
