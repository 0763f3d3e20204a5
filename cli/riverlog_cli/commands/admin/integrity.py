"""Working the queue of cases."""

from typing import Annotated

import typer

from riverlog_cli.connection.calls import Gateway
from riverlog_cli.terminal.cases import OnlyStatus, Status, print_cases
from riverlog_cli.terminal.options import (
    Address,
    DataDir,
    Json,
    Limit,
    OnlyPlayer,
    Page,
    To,
    Token,
    Why,
)
from riverlog_cli.terminal.output import (
    counted,
    done,
)


def cases(
    status: OnlyStatus = None,
    player: OnlyPlayer = "",
    limit: Limit = 20,
    page: Page = "",
    address: Address = None,
    token: Token = None,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """List the signs of collusion, strongest first: leads, and no proofs."""
    print_cases(Gateway(data_dir, address, token), status, player, limit, page, as_json)


def case(
    case_id: Annotated[int, typer.Argument(metavar="CASE", min=1)],
    status: Annotated[Status, typer.Argument(metavar="STATUS", case_sensitive=False)],
    why: Why,
    address: Address = None,
    token: Token = None,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """Say how a case stands: open, investigating, cleared or confirmed."""
    Gateway(data_dir, address, token).call(
        "Integrity.SetCaseStatus", case_id=case_id, status=f"CASE_STATUS_{status.name}", why=why
    )
    done(f"Case {case_id} is marked {status}.", as_json)


def scan(
    to_ms: To = 0,
    address: Address = None,
    token: Token = None,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """Look through a week's hands for collusion now, as the room does every hour."""
    found = Gateway(data_dir, address, token).call("Integrity.ScanHands", to_ms=to_ms)
    sentence = (
        f"{counted(found.signals, 'signal')} among {counted(found.pairs, 'pair')} in "
        f"{counted(found.hands, 'hand')}."
    )
    done(sentence, as_json, hands=found.hands, pairs=found.pairs, signals=found.signals)
