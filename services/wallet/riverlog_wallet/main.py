"""Builds the wallet service."""

import signal
from collections.abc import Callable
from functools import partial
from typing import NoReturn

from riverlog.internal.v1 import escrow_pb2
from riverlog.v1 import care_pb2, cashier_pb2, wallet_pb2
from riverlog_runtime.postgres.database import Database
from riverlog_runtime.process.grpc_host import GrpcHost, run_service
from riverlog_runtime.process.host import Host
from riverlog_runtime.process.settings import SettingsError
from riverlog_wallet.api.cashier_service import CashierService, ListPayments
from riverlog_wallet.api.escrow_service import EscrowService
from riverlog_wallet.api.limit_service import LimitService
from riverlog_wallet.api.wallet_service import WalletService
from riverlog_wallet.ledger.mode import ModeCheck
from riverlog_wallet.ledger.posting import Ledger
from riverlog_wallet.metrics import sample_escrow
from riverlog_wallet.payments.cashier import Cashier
from riverlog_wallet.payments.play_money import PlayMoney
from riverlog_wallet.payments.restores import LastPayment, watch_for_restores
from riverlog_wallet.settings import WalletSettings
from riverlog_wallet.store.payment_list import list_payments
from riverlog_wallet.store.postgres import PostgresLedgerStore
from riverlog_wallet.store.protocol import LedgerStore


async def build(settings: WalletSettings, host: GrpcHost) -> None:
    # Reads have a pool of their own, so that no burst of them can starve a payout.
    writing = Database(settings.postgres_dsn, host, max_connections=8, by_key=True)
    reading = Database(settings.postgres_dsn, host, max_connections=4, by_key=True)
    write_store, read_store = PostgresLedgerStore(writing), PostgresLedgerStore(reading)
    wire(
        settings,
        host,
        write_store,
        read_store,
        partial(list_payments, reading),
        partial(_stop, host),
    )
    host.spawn(partial(sample_escrow, read_store.escrow_totals))


def wire(
    settings: WalletSettings,
    host: Host,
    write_store: LedgerStore,
    read_store: LedgerStore,
    payments: ListPayments,
    stop: Callable[[SettingsError], None],
) -> None:
    """Both stores lead to one ledger. `stop` is called if the settings do not fit its mode."""
    ledger = Ledger(write_store, host.clock, host.bus)
    play_money = PlayMoney(ledger, settings)
    last_payment = LastPayment()
    mode_check = ModeCheck(read_store, settings, stop)

    escrow = EscrowService(ledger, read_store, play_money, host.clock)
    wallet = WalletService(read_store, play_money)
    cashier = CashierService(Cashier(ledger, last_payment), read_store, payments)
    host.add(escrow_pb2.DESCRIPTOR.services_by_name["EscrowService"], escrow)
    host.add(wallet_pb2.DESCRIPTOR.services_by_name["WalletService"], wallet)
    host.add(cashier_pb2.DESCRIPTOR.services_by_name["CashierService"], cashier)
    host.add(care_pb2.DESCRIPTOR.services_by_name["LimitService"], LimitService(ledger))

    host.spawn(mode_check.run)
    host.spawn(partial(watch_for_restores, read_store, last_payment))
    host.ready_when(lambda: mode_check.passed)


def _stop(host: GrpcHost, error: SettingsError) -> None:
    """Stop cleanly, and then end as for a setting that was found wrong at the start."""

    def fail() -> NoReturn:
        raise error

    host.resources.callback(fail)
    signal.raise_signal(signal.SIGTERM)


def main() -> int:
    return run_service("wallet", WalletSettings, build)
