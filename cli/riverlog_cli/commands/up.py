"""`riverlog up`: the options. The work is in `riverlog_cli.local`."""

from typing import Annotated

import typer

from riverlog_cli.commands.bots import MAX_BOTS
from riverlog_cli.local.data_dir import DataFolder
from riverlog_cli.terminal.options import DataDir

MAX_TABLE_REPLICAS = 16


def up(
    port: Annotated[
        int,
        typer.Option(
            min=0,
            max=65534,
            metavar="P",
            help="HTTP listens on P, and gRPC on P+1. 0 picks free ports.",
        ),
    ] = 8400,
    bots: Annotated[
        int, typer.Option(min=0, max=MAX_BOTS, metavar="N", help="Keep this many bots playing.")
    ] = 0,
    table_replicas: Annotated[
        int,
        typer.Option(
            min=1, max=MAX_TABLE_REPLICAS, metavar="N", help="Processes of the table service."
        ),
    ] = 1,
    data_dir: DataDir = None,
) -> None:
    """Run a whole card room on this machine, until Ctrl-C or SIGTERM."""
    from riverlog_cli.local.stack import Options, run_stack

    run_stack(DataFolder(data_dir), Options(port, bots, table_replicas))
