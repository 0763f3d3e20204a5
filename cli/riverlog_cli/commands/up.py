"""`riverlog up`: the options. The work is in `riverlog_cli.local`."""

from typing import Annotated, Any

import typer

from riverlog_cli.commands.bots import MAX_BOTS
from riverlog_cli.errors import CannotRun
from riverlog_cli.local.data_dir import DataFolder
from riverlog_cli.terminal.options import DataDir

MAX_REPLICAS = 16
_LAST_PORT = 65535


def _replicas_of(service: str) -> Any:
    about = f"Processes of the {service} service."
    return typer.Option(min=1, max=MAX_REPLICAS, metavar="N", help=about)


def up(
    port: Annotated[
        int,
        typer.Option(
            min=0,
            max=_LAST_PORT - 1,
            metavar="P",
            help="HTTP listens on P, and gRPC on P+1. Each further gateway takes the next two "
            "ports. 0 picks free ports.",
        ),
    ] = 8400,
    bots: Annotated[
        int, typer.Option(min=0, max=MAX_BOTS, metavar="N", help="Keep this many bots playing.")
    ] = 0,
    gateway_replicas: Annotated[int, _replicas_of("gateway")] = 1,
    lobby_replicas: Annotated[int, _replicas_of("lobby")] = 1,
    table_replicas: Annotated[int, _replicas_of("table")] = 1,
    wallet_replicas: Annotated[int, _replicas_of("wallet")] = 1,
    tournament_replicas: Annotated[int, _replicas_of("tournament")] = 1,
    audit_replicas: Annotated[int, _replicas_of("audit")] = 1,
    data_dir: DataDir = None,
) -> None:
    """Run a whole card room on this machine, until Ctrl-C or SIGTERM."""
    from riverlog_cli.local.stack import Options, run_stack

    if port + 2 * gateway_replicas - 1 > _LAST_PORT:
        raise CannotRun(
            f"{gateway_replicas} gateways need {2 * gateway_replicas} ports from --port on, "
            f"and the last port is {_LAST_PORT}."
        )
    replicas = {
        "gateway": gateway_replicas,
        "lobby": lobby_replicas,
        "table": table_replicas,
        "wallet": wallet_replicas,
        "tournament": tournament_replicas,
        "audit": audit_replicas,
    }
    run_stack(DataFolder(data_dir), Options(port, bots, replicas))
