"""The options that commands share."""

from pathlib import Path
from typing import Annotated

import typer

DataDir = Annotated[
    Path | None,
    typer.Option(
        "--data-dir",
        envvar="RIVERLOG_DATA_DIR",
        metavar="DIR",
        help="The local stack's folder.",
        show_default="./.riverlog",
        readable=False,
    ),
]
UnusedDataDir = Annotated[
    Path | None,
    typer.Option("--data-dir", metavar="DIR", help="Not needed by this command.", readable=False),
]
Address = Annotated[
    str | None,
    typer.Option(
        "--address", metavar="HOST:PORT", help="A gateway's gRPC port, instead of the local stack."
    ),
]
Token = Annotated[
    str | None,
    typer.Option(
        "--token", envvar="RIVERLOG_TOKEN", help="An access token; not needed for a local stack."
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print only JSON on standard output.")]
