"""Builds the wallet service."""

import signal
from functools import partial
from typing import NoReturn

from riverlog.internal.v1 import escrow_pb2
from riverlog.v1 import cashier_pb2, wallet_pb2
from riverlog_runtime.postgres.database import Database
from riverlog_runtime.process.grpc_host import GrpcHost, run_service
from riverlog_runtime.process.settings import SettingsError
from riverlog_wallet.books import Books
from riverlog_wallet.cashier import CashierService
from riverlog_wallet.metrics import sample_escrow
from riverlog_wallet.mode import ModeCheck
from riverlog_wallet.play_money import PlayMoney
from riverlog_wallet.reconciling import LastPayment, watch_for_restores
from riverlog_wallet.service import EscrowService, WalletService
from riverlog_wallet.settings import WalletSettings


async def build(settings: WalletSettings, host: GrpcHost) -> None:
    # Reads have a pool of their own, so that no burst of them can starve a payout.
    books = Books(Database(settings.postgres_dsn, host, max_connections=8), host.bus)
    reading = Database(settings.postgres_dsn, host, max_connections=4)
    play_money = PlayMoney(books, settings)
    mode_check = ModeCheck(reading, settings, partial(_stop, host))
    host.spawn(mode_check.run)
    host.ready_when(lambda: mode_check.passed)

    last_payment = LastPayment()
    cashier = CashierService(books, last_payment)
    escrow = EscrowService(books, reading, play_money)
    wallet = WalletService(reading, play_money)
    host.add(escrow_pb2.DESCRIPTOR.services_by_name["EscrowService"], escrow)
    host.add(wallet_pb2.DESCRIPTOR.services_by_name["WalletService"], wallet)
    host.add(cashier_pb2.DESCRIPTOR.services_by_name["CashierService"], cashier)
    host.spawn(partial(watch_for_restores, reading, last_payment))
    host.spawn(partial(sample_escrow, reading))


def _stop(host: GrpcHost, error: SettingsError) -> None:
    """Stop cleanly, and then end as for a setting that was found wrong at the start."""

    def fail() -> NoReturn:
        raise error

    host.resources.callback(fail)
    signal.raise_signal(signal.SIGTERM)


def main() -> int:
    return run_service("wallet", WalletSettings, build)
