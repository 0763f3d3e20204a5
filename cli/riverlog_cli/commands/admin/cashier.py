"""Deposits, withdrawals and statements. The ledger records who made them, and why."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from riverlog.v1 import cashier_pb2, cashier_pb2_grpc
from riverlog_cli.commands.admin.operator_calls import Gateway, PlayerId, Why, done
from riverlog_cli.connection.staff import signed_in
from riverlog_cli.errors import CannotRun
from riverlog_cli.terminal.options import Address, DataDir, Json, Limit, Page, Token
from riverlog_cli.terminal.statements import print_statement

_MAX_INT64 = 2**63 - 1

Amount = Annotated[int, typer.Argument(metavar="AMOUNT", min=1, max=_MAX_INT64, help="In WIN.")]
Reference = Annotated[
    str, typer.Option(help="The payment's own id. A second call with it changes nothing.")
]
Note = Annotated[str, typer.Option("--why", help="The reason, for the record.")]


def deposit(
    player_id: PlayerId,
    amount: Amount,
    reference: Reference,
    note: Note = "",
    address: Address = None,
    token: Token = None,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """Add WIN to a player's wallet."""
    fields = {"player_id": player_id, "amount": amount, "reference": reference, "note": note}
    _show(_call_cashier("Deposit", fields, data_dir, address, token), as_json)


def withdraw(
    player_id: PlayerId,
    amount: Amount,
    reference: Reference,
    note: Note = "",
    already_paid: Annotated[
        bool,
        typer.Option("--already-paid", help="Enter again one that was paid, and a restore lost."),
    ] = False,
    address: Address = None,
    token: Token = None,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """Take available WIN out of a player's wallet."""
    fields = {"player_id": player_id, "amount": amount, "reference": reference, "note": note}
    fields["already_paid"] = already_paid
    _show(_call_cashier("Withdraw", fields, data_dir, address, token), as_json)


def statement(
    player_id: PlayerId,
    limit: Limit = 50,
    page: Page = "",
    address: Address = None,
    token: Token = None,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """Show a player's ledger entries and who made them, newest first."""
    with signed_in("operator", data_dir, address, token) as channel:
        print_statement(channel, player_id, limit, page, as_json)


def after_restore(
    why: Why,
    address: Address = None,
    token: Token = None,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """Say that the payments are reconciled after a restore, and let withdrawals go on.

    First enter again the payments that the restore lost, with their old references.
    """
    restore_id = Gateway(data_dir, address, token).call("ReleaseWithdrawals", why=why).restore_id
    sentence = "Withdrawals can go on." if restore_id else "No restore has held withdrawals."
    done(sentence, as_json, restore_id=restore_id)


def _call_cashier(
    method: str,
    fields: dict[str, Any],
    data_dir: Path | None,
    address: str | None,
    token: str | None,
) -> dict[str, int]:
    try:
        request = getattr(cashier_pb2, f"{method}Request")(**fields)
    except ValueError:
        raise CannotRun("The reference and the reason must be UTF-8.") from None

    with signed_in("operator", data_dir, address, token) as channel:
        response = getattr(cashier_pb2_grpc.CashierServiceStub(channel), method)(request)
    return {
        "transaction_id": response.transaction_id,
        "available": response.balance.available,
        "at_tables": response.balance.at_tables,
    }


def _show(result: dict[str, int], as_json: bool) -> None:
    text = (
        "Transaction {transaction_id}: the player has {available:,} WIN available "
        "and {at_tables:,} at tables."
    )
    print(json.dumps(result) if as_json else text.format(**result))
