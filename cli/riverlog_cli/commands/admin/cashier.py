"""Payments, statements and collecting rake. The ledger records who made them, and why."""

import json
from typing import Annotated, Any

import typer

from riverlog.v1.wallet_pb2 import TransactionKind
from riverlog_cli.connection.calls import Gateway
from riverlog_cli.terminal.options import (
    Address,
    DataDir,
    From,
    Json,
    Limit,
    OnlyPlayer,
    Page,
    PlayerId,
    To,
    Token,
    Why,
)
from riverlog_cli.terminal.output import (
    done,
    print_json,
    print_rows,
    when,
    who,
    word_for,
)
from riverlog_cli.terminal.statements import print_statement

_MAX_INT64 = 2**63 - 1

Amount = Annotated[int, typer.Argument(metavar="AMOUNT", min=1, max=_MAX_INT64, help="In WIN.")]
Reference = Annotated[
    str, typer.Option(help="The payment's own id. A second call with it changes nothing.")
]
Note = Annotated[str, typer.Option("--why", help="The reason, for the record.")]
AlreadyPaid = Annotated[
    bool, typer.Option("--already-paid", help="Enter again one that was paid, and a restore lost.")
]


def deposit(
    player_id: PlayerId,
    amount: Amount,
    reference: Reference,
    note: Note = "",
    already_paid: AlreadyPaid = False,
    address: Address = None,
    token: Token = None,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """Add WIN to a player's wallet."""
    fields = {"player_id": player_id, "amount": amount, "reference": reference, "note": note}
    _show(
        Gateway(data_dir, address, token).call(
            "Cashier.Deposit", **fields, already_paid=already_paid
        ),
        as_json,
    )


def withdraw(
    player_id: PlayerId,
    amount: Amount,
    reference: Reference,
    note: Note = "",
    already_paid: AlreadyPaid = False,
    address: Address = None,
    token: Token = None,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """Take available WIN out of a player's wallet."""
    fields = {"player_id": player_id, "amount": amount, "reference": reference, "note": note}
    _show(
        Gateway(data_dir, address, token).call(
            "Cashier.Withdraw", **fields, already_paid=already_paid
        ),
        as_json,
    )


def payments(
    from_ms: From = 0,
    to_ms: To = 0,
    reference: Annotated[str, typer.Option(help="Only this reference.")] = "",
    player_id: OnlyPlayer = "",
    actor: Annotated[
        str, typer.Option(metavar="ID|NAME", help="Only by this account or key.")
    ] = "",
    newest_first: Annotated[
        bool, typer.Option("--newest-first", help="In place of oldest first.")
    ] = False,
    limit: Limit = 50,
    page: Page = "",
    address: Address = None,
    token: Token = None,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """List deposits, withdrawals, collections of rake and the house's funding, in their order."""
    with Gateway(data_dir, address, token).open() as calls:
        found = calls.call(
            "Cashier.ListPayments",
            from_ms=from_ms,
            to_ms=to_ms,
            reference=reference,
            player_id=player_id,
            actor_id=actor and calls.player_id(actor),
            newest_first=newest_first,
            page_size=limit,
            page_token=page,
        )
        if as_json:
            return print_json(found)
        names = calls.names({each.player_id for each in found.payments})
        names |= calls.names({each.actor_id for each in found.payments})
    rows = (
        (
            when(each.time_ms),
            word_for(TransactionKind, each.kind),
            each.amount,
            *(who(names[i]) if i in names else i for i in (each.player_id, each.actor_id)),
            each.reference,
            each.note,
        )
        for each in found.payments
    )
    return print_rows(
        ("Time (UTC)", "Kind", "WIN", "Player", "By", "Reference", "Why"),
        rows,
        found.next_page_token,
    )


def collect_rake(
    amount: Amount,
    reference: Reference,
    why: Why,
    address: Address = None,
    token: Token = None,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """Take rake out of the ledger. `admin report` says how much there is."""
    made = Gateway(data_dir, address, token).call(
        "Cashier.CollectRake", amount=amount, reference=reference, why=why
    )
    sentence = f"Transaction {made.transaction_id}: {made.uncollected:,} WIN of rake are left."
    done(sentence, as_json, transaction_id=made.transaction_id, uncollected=made.uncollected)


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
    with Gateway(data_dir, address, token).open() as calls:
        print_statement(calls.channel, calls.player_id(player_id), limit, page, as_json)


def after_restore(
    why: Why,
    address: Address = None,
    token: Token = None,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """Say that the payments are reconciled after a restore, and let withdrawals and API keys go on.

    First enter again the payments that the restore lost, with their old references.
    """
    restore_id = (
        Gateway(data_dir, address, token).call("Admin.ReleaseWithdrawals", why=why).restore_id
    )
    sentence = "Withdrawals can go on." if restore_id else "No restore has held withdrawals."
    done(sentence, as_json, restore_id=restore_id)


def _show(paid: Any, as_json: bool) -> None:
    result = {
        "transaction_id": paid.transaction_id,
        "available": paid.balance.available,
        "at_tables": paid.balance.at_tables,
    }
    text = (
        "Transaction {transaction_id}: the player has {available:,} WIN available "
        "and {at_tables:,} at tables."
    )
    print(json.dumps(result) if as_json else text.format(**result))
