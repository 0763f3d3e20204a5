"""`riverlog serve`: one service, in this process."""

import sys
from importlib import import_module
from typing import Annotated

import typer

from riverlog_cli.deployment.setting_names import refuse_unknown_names
from riverlog_cli.errors import CannotRun
from riverlog_cli.services import SERVICES
from riverlog_cli.terminal.options import UnusedDataDir


def serve(
    name: Annotated[str, typer.Argument(metavar="NAME", help=f"One of {', '.join(SERVICES)}.")],
    data_dir: UnusedDataDir = None,
) -> None:
    """Run one service, set up by RIVERLOG_* variables, until SIGINT or SIGTERM."""
    if name not in SERVICES:
        raise CannotRun(f"There is no service {name!r}; choose from {', '.join(SERVICES)}.")
    _import_structlog_without_rich()
    refuse_unknown_names()
    from riverlog_runtime.process.settings import SettingsError

    try:
        status = import_module(f"{SERVICES[name].package}.main").main()
    except SettingsError as error:
        raise CannotRun(str(error)) from None
    raise typer.Exit(status)


def _import_structlog_without_rich() -> None:
    """It loads rich if it can, for coloured logs: a tenth of a service's start. Ours are JSON."""
    if "rich" not in sys.modules:
        sys.modules["rich"] = None  # type: ignore[assignment]
        try:
            import_module("structlog")
        finally:
            del sys.modules["rich"]
