"""`riverlog simulate`: let bots play through the public API, and report what went wrong."""

import asyncio
import dataclasses
import json
import secrets
import signal
import sys
import time
from collections.abc import Callable, Coroutine
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from riverlog_cli.connection.address import gateway_address
from riverlog_cli.errors import FAULT_FOUND, CannotRun
from riverlog_cli.terminal.options import Address, DataDir, Json

if TYPE_CHECKING:
    from riverlog.client.bots.simulation import Simulation

MAX_BOTS = 5_000
_SPARE_FILES = 64
_REDRAW_S = 0.2
_INTERRUPTED = 130


class GameName(StrEnum):
    HOLDEM = "holdem"
    OMAHA = "omaha"


class Options(StrEnum):
    NONE = "none"
    MIXED = "mixed"


def simulate(
    tables: Annotated[int, typer.Option(metavar="T", help="How many tables to fill with bots.")],
    hands: Annotated[int, typer.Option(metavar="H", help="Play at least this many hands in all.")],
    seats: Annotated[int, typer.Option(metavar="N", help="Bots at each table, 2 to 9.")] = 6,
    game: Annotated[
        GameName | None,
        typer.Option(case_sensitive=False, show_default="holdem, or both with mixed options"),
    ] = None,
    options: Annotated[
        Options,
        typer.Option(case_sensitive=False, help="Mixed has antes, straddles and second runs."),
    ] = Options.NONE,
    seed: Annotated[
        int | None,
        typer.Option(metavar="S", help="Seeds the bots, not the cards.", show_default="random"),
    ] = None,
    as_json: Json = False,
    data_dir: DataDir = None,
    address: Address = None,
) -> None:
    """Let bots play hands with no pauses, cash out, and check that the WIN adds up.

    Ctrl-C cashes out early. Exits 0 if there were no errors, 1 if there were, and 2 if it could
    not run.
    """
    import uvloop

    from riverlog.v1.game_pb2 import Game

    _check_arguments(tables, hands, seats)
    _allow_connections(tables * seats)
    seed = secrets.randbelow(1_000_000) if seed is None else seed
    simulation = _simulation_at(data_dir, address, seed)
    started_s = time.monotonic()
    played = Game.Value(f"GAME_{game.name if game else 'UNSPECIFIED'}")
    play = partial(
        simulation.run, tables, seats, hands, game=played, mixed=options is Options.MIXED
    )
    uvloop.run(_run(simulation, play, hands, show_progress=not as_json))
    figures = dataclasses.asdict(simulation.totals)
    figures |= {"seconds": round(time.monotonic() - started_s, 2), "seed": seed}
    if as_json:
        print(json.dumps(figures | {"table_ids": simulation.table_ids}))
    else:
        _print_table(figures)
    if simulation.totals.errors:
        raise typer.Exit(FAULT_FOUND)
    if simulation.totals.hands < hands:
        raise typer.Exit(_INTERRUPTED)


def _check_arguments(tables: int, hands: int, seats: int) -> None:
    if tables < 1:
        raise CannotRun(f"--tables must be at least 1, not {tables}.")
    if hands < 1:
        raise CannotRun(f"--hands must be at least 1, not {hands}.")
    if not 2 <= seats <= 9:
        raise CannotRun(f"--seats must be 2 to 9, not {seats}.")
    if tables * seats > MAX_BOTS:
        most = MAX_BOTS // seats
        raise CannotRun(
            f"One run seats up to {MAX_BOTS:,} bots, so --tables can be at most {most}."
        )


def _allow_connections(bots: int) -> None:
    """Each bot has a connection, and the usual soft limit on open files is 256 or 1,024."""
    import resource

    needed = bots + _SPARE_FILES
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft == resource.RLIM_INFINITY or soft >= needed:
        return
    try:
        resource.setrlimit(resource.RLIMIT_NOFILE, (needed, hard))
    except (ValueError, OSError):
        message = f"{bots:,} bots need {needed:,} open files, which is over this user's limit."
        raise CannotRun(message) from None


def _simulation_at(data_dir: Path | None, address: str | None, seed: int) -> "Simulation":
    from riverlog.client import Client
    from riverlog.client.bots.simulation import Simulation
    from riverlog_cli.connection.tls import gateway_credentials

    gateway = gateway_address(data_dir, address)
    credentials = gateway_credentials(data_dir, address)
    return Simulation(
        lambda patience_s: Client(gateway, credentials=credentials, patience_s=patience_s),
        seed,
        lambda error: print(error, file=sys.stderr),
    )


async def _run(
    simulation: "Simulation",
    play: Callable[[], Coroutine[None, None, None]],
    hands: int,
    *,
    show_progress: bool,
) -> None:
    from riverlog.client import Refusal

    try:
        await simulation.prepare()
    except Refusal as refusal:
        raise CannotRun(f"The simulation cannot start. {refusal}") from None
    _cash_out_on_signal(simulation)
    running = asyncio.create_task(play())
    if show_progress and sys.stderr.isatty():
        await _show_progress(simulation, running, hands)
    await running


def _cash_out_on_signal(simulation: "Simulation") -> None:
    loop, signals = asyncio.get_running_loop(), (signal.SIGINT, signal.SIGTERM)

    def cash_out() -> None:
        print("Cashing out. Press Ctrl-C again to quit at once.", file=sys.stderr)
        simulation.stop.set()
        for number in signals:
            loop.remove_signal_handler(number)
            signal.signal(number, signal.SIG_DFL)

    for number in signals:
        loop.add_signal_handler(number, cash_out)


async def _show_progress(simulation: "Simulation", running: asyncio.Task[None], hands: int) -> None:
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(
        *columns, console=Console(stderr=True), transient=True, auto_refresh=False
    ) as bar:
        task = bar.add_task("Playing", total=hands)
        while not running.done():
            doing = "Cashing out" if simulation.stop.is_set() else "Playing"
            done = min(simulation.totals.hands, hands)
            bar.update(task, completed=done, description=doing, refresh=True)
            await asyncio.wait([running], timeout=_REDRAW_S)


def _print_table(figures: dict[str, float]) -> None:
    from rich.console import Console
    from rich.table import Column, Table

    table = Table(Column(), Column(justify="right"), show_header=False)
    for name, figure in figures.items():
        style = ("red" if figure else "green") if name == "errors" else None
        text = str(figure) if name == "seed" else f"{figure:,}"
        table.add_row(name.replace("_", " ").capitalize(), text, style=style)
    Console().print(table)
