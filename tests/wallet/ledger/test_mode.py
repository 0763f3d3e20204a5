"""A ledger is one of play money or of real money, and stays so."""

import asyncio

import pytest

from riverlog_runtime.process.settings import SettingsError
from riverlog_wallet.ledger.mode import first_mode
from riverlog_wallet.settings import WalletSettings
from tests.harness.stack import riverlog
from tests.harness.waiting import eventually
from tests.wallet.client import TOKEN, running_wallet

MODE = "SELECT play_money FROM riverlog_wallet.ledger_mode"


@pytest.mark.parametrize(
    ("grants", "payments", "setting", "if_new", "play_money"),
    [
        (False, False, None, False, False),
        (False, False, None, True, True),
        (False, False, False, True, False),
        (False, False, True, False, True),
        (True, False, None, False, True),
        (True, False, False, False, True),
        (False, True, None, True, False),
        (False, True, True, True, False),
        (True, True, True, False, True),
        (True, True, False, True, False),
    ],
)
def test_the_first_mode_follows_from_history_and_then_from_settings(
    grants, payments, setting, if_new, play_money
):
    settings = WalletSettings.model_construct(play_money=setting, play_money_if_new=if_new)
    assert first_mode(grants, payments, settings) is play_money


def test_no_default_decides_for_a_ledger_with_grants_and_payments():
    with pytest.raises(SettingsError, match="RIVERLOG_PLAY_MONEY=true"):
        first_mode(True, True, WalletSettings.model_construct(play_money_if_new=True))


async def test_a_ledger_from_before_modes_is_judged_by_what_it_holds(backends, tmp_path):
    async def complaint(**settings):
        settings |= {"listen_address": "127.0.0.1:0", "service_token": TOKEN}
        settings |= {"nats_url": backends.nats_url, "postgres_dsn": backends.role_dsn("wallet")}
        ended = await asyncio.to_thread(riverlog, "serve", "wallet", **settings)
        assert ended.returncode == 2
        assert "Traceback" not in ended.stderr
        return " ".join(ended.stderr.split())

    assert backends.sql(MODE) == []
    async with running_wallet(backends, tmp_path, play_money=True) as wallet:
        player = await wallet.player()
    backends.sql("DELETE FROM riverlog_wallet.mode")
    assert "is false, but this ledger holds play money" in await complaint(play_money=False)

    async with running_wallet(backends, tmp_path) as wallet:
        backends.sql("DELETE FROM riverlog_wallet.mode")
        assert await eventually(lambda: backends.sql(MODE)) == [(True,)]
        await wallet.deposit(player, 5)
    backends.sql("DELETE FROM riverlog_wallet.mode")
    assert "both grants of play money and payments" in await complaint(play_money_if_new=True)
    assert backends.sql(MODE) == []
