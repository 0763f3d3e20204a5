"""The `riverlog` command. Its commands import what is heavy when they run, so it starts quickly."""

import os
import sys
from importlib import import_module
from typing import Annotated

import typer

from riverlog_cli.errors import COULD_NOT_RUN, CannotRun
from riverlog_runtime.process.garbage_collector import calm_collector

# Each is the function, or the group `app`, of the same name in its module in `commands`.
_COMMANDS = (
    *("up", "status", "simulate", "replay", "audit", "admin"),
    *("secrets", "serve", "migrate", "bots"),
)
_HIDDEN = ("bots",)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"riverlog {version('riverlog')}")
        raise typer.Exit


def _riverlog(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version."),
    ] = False,
) -> None:
    """Riverlog, a backend for no-limit Texas Hold'em. `riverlog up` starts all of it.

    Exit status: 0 all is good, 1 a check found a fault, 2 the command could not run.
    """


def _build_app(arguments: list[str]) -> typer.Typer:
    app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
    app.callback()(_riverlog)
    # Only the list of all commands needs them all loaded.
    chosen = [name for name in _COMMANDS if arguments[:1] == [name]]
    for name in chosen or _COMMANDS:
        module = import_module(f"riverlog_cli.commands.{name}")
        if hasattr(module, "app"):
            app.add_typer(module.app, name=name)
        else:
            app.command(name, hidden=name in _HIDDEN)(getattr(module, name))
    return app


def main() -> None:
    # gRPC's core otherwise writes notices of its own to standard error.
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    # Its handlers can abort a child between fork and exec, and no child of ours needs them.
    os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")
    # Looking for pydantic's plugins reads the metadata of every installed package.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    calm_collector()
    try:
        _build_app(sys.argv[1:])(prog_name="riverlog")
    except CannotRun as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}." if error.filename else str(error))


def _fail(sentence: str) -> None:
    print(sentence, file=sys.stderr)
    sys.exit(COULD_NOT_RUN)
