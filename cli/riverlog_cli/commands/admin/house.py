"""The house's account, from which tournaments' guarantees are held."""

from riverlog_cli.commands.admin.cashier import Amount, Reference
from riverlog_cli.connection.calls import Gateway
from riverlog_cli.terminal.options import Address, DataDir, Json, Token, Why
from riverlog_cli.terminal.output import done, print_json, say


def house(
    address: Address = None,
    token: Token = None,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """Say what the house has for new guarantees."""
    found = Gateway(data_dir, address, token).call("Cashier.GetHouse")
    if as_json:
        return print_json(found)
    return say(f"The house has {found.available:,} WIN for new guarantees.")


def fund_house(
    amount: Amount,
    reference: Reference,
    why: Why,
    address: Address = None,
    token: Token = None,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """Pay WIN into the house's account, for tournaments' guarantees."""
    _pay(Gateway(data_dir, address, token), amount, reference, why, as_json)


def withdraw_house(
    amount: Amount,
    reference: Reference,
    why: Why,
    address: Address = None,
    token: Token = None,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """Take WIN that no guarantee holds out of the house's account."""
    _pay(Gateway(data_dir, address, token), -amount, reference, why, as_json)


def _pay(gateway: Gateway, amount: int, reference: str, why: str, as_json: bool) -> None:
    paid = gateway.call("Cashier.FundHouse", amount=amount, reference=reference, why=why)
    sentence = (
        f"Transaction {paid.transaction_id}: "
        f"the house has {paid.available:,} WIN for new guarantees."
    )
    done(sentence, as_json, transaction_id=paid.transaction_id, available=paid.available)
