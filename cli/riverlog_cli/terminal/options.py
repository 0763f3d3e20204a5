"""The options that commands share."""

from pathlib import Path
from typing import Annotated

import typer

from riverlog_cli.errors import CannotRun


def plain_id(text: str) -> str:
    """Ids are typed and pasted, so stray spaces and capitals are forgiven."""
    if not text.isascii():
        raise CannotRun(f"{text!r} is not an id: ids have only letters, digits and dashes.")
    return text.strip().lower()


def _page_token(text: str) -> str:
    return text.strip().encode("ascii", "replace").decode()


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
Limit = Annotated[int, typer.Option(min=1, max=200, help="How many rows.")]
Page = Annotated[
    str,
    typer.Option(
        metavar="TOKEN", callback=_page_token, help="The next page's token, from the page before."
    ),
]
