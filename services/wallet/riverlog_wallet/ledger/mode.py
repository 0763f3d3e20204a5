"""Play money or real money: a ledger is given its mode once, and keeps it.

A balance does not tell granted WIN from deposited WIN, so a change of mode would let grants be
withdrawn. Calls go by the stored mode, and never by the setting.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from riverlog.errors import Refusal, unavailable
from riverlog_runtime.process.settings import SettingsError
from riverlog_wallet.settings import WalletSettings
from riverlog_wallet.store.protocol import LedgerSession, LedgerStore

_RETRY_S = 0.1
_INTERVAL_S = 1.0


async def is_play_money(session: LedgerSession) -> bool:
    play_money = await session.is_play_money()
    if play_money is None:
        raise unavailable("The ledger")
    return play_money


def first_mode(has_grants: bool, has_payments: bool, settings: WalletSettings) -> bool:
    """Whether a ledger that has no mode yet is one of play money."""
    if has_grants != has_payments:
        return has_grants
    if settings.play_money is not None:
        return settings.play_money
    if has_grants:
        raise SettingsError(
            "This ledger has both grants of play money and payments, so its mode cannot be told. "
            "Start once with RIVERLOG_PLAY_MONEY=true, or with false if its WIN has real value. "
            "The ledger keeps that mode for good."
        )
    return settings.play_money_if_new


class ModeCheck:
    """Gives the ledger its mode, and calls `stop` if the settings do not fit it.

    It goes on checking, as a restore can put another ledger under a running wallet.
    """

    def __init__(
        self, store: LedgerStore, settings: WalletSettings, stop: Callable[[SettingsError], None]
    ) -> None:
        self.passed = False
        self._store = store
        self._settings = settings
        self._stop = stop

    async def run(self) -> None:
        try:
            while True:
                with suppress(Refusal):
                    await self._check()
                    self.passed = True
                await asyncio.sleep(_INTERVAL_S if self.passed else _RETRY_S)
        except SettingsError as error:
            self._stop(error)

    async def _stored_mode(self) -> bool | None:
        async with self._store.reading() as session:
            return await session.is_play_money()

    async def _check(self) -> None:
        while (play_money := await self._stored_mode()) is None:
            has_grants, has_payments = await self._store.has_grants_and_payments()
            await self._store.set_mode_once(first_mode(has_grants, has_payments, self._settings))
        if self._settings.play_money not in (None, play_money):
            given, kept, wanted = (
                ("false", "play", "real") if play_money else ("true", "real", "play")
            )
            raise SettingsError(
                f"RIVERLOG_PLAY_MONEY is {given}, but this ledger holds {kept} money, and a ledger "
                f"never changes its mode. Remove the setting, or give the {wanted}-money room a "
                "database or data folder of its own."
            )
