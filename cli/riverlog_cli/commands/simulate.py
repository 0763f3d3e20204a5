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
from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer

from riverlog_cli.connection.address import gateway_address
from riverlog_cli.errors import FAULT_FOUND, CannotRun
from riverlog_cli.terminal.options import Address, DataDir, Json

if TYPE_CHECKING:
    from riverlog.client import Client
    from riverlog.client.bots.simulation import Simulation
    from riverlog.client.bots.tournament_simulation import TournamentSimulation
    from riverlog.v1.game_pb2 import Game

MAX_BOTS = 5_000
MAX_ENTRIES = 10_000
_SPARE_FILES = 64
_REDRAW_S = 0.2
_INTERRUPTED = 130


class GameName(StrEnum):
    HOLDEM = "holdem"
    OMAHA = "omaha"


class Options(StrEnum):
    NONE = "none"
    MIXED = "mixed"


class _Progress(NamedTuple):
    total: int
    done: Callable[[], int]
    stopping: str
    """What the bots do after Ctrl-C."""


def simulate(
    tables: Annotated[
        int | None, typer.Option(metavar="T", help="How many cash tables to fill with bots.")
    ] = None,
    hands: Annotated[
        int | None, typer.Option(metavar="H", help="Play at least this many hands in all.")
    ] = None,
    tournament: Annotated[
        int | None,
        typer.Option(metavar="N", help="Instead, play one tournament of 2 to 10,000 entries."),
    ] = None,
    seats: Annotated[
        int | None,
        typer.Option(
            metavar="N", help="Seats at each table, 2 to 9.", show_default="6, or 9 in a tournament"
        ),
    ] = None,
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
    """Let bots play cash tables or a tournament with no pauses, and check that the WIN adds up.

    Give --tables and --hands, or --tournament. Ctrl-C ends the run early. Exits 0 if there were no
    errors, 1 if there were, and 2 if it could not run.
    """
    from riverlog.v1.game_pb2 import Game

    if seats is not None and not 2 <= seats <= 9:
        raise CannotRun(f"--seats must be 2 to 9, not {seats}.")
    played = Game.Value(f"GAME_{game.name if game else 'UNSPECIFIED'}")
    run = _Run(data_dir, address, secrets.randbelow(1_000_000) if seed is None else seed, as_json)
    mixed = options is Options.MIXED
    if tournament is not None:
        if tables is not None or hands is not None:
            given = "--hands" if tables is None else "--tables"
            raise CannotRun(f"{given} is for cash tables, and cannot go with --tournament.")
        if mixed:
            raise CannotRun("--options mixed is for cash tables, and cannot go with --tournament.")
        _play_tournament(run, tournament, seats or 9, played)
    elif tables is None or hands is None:
        raise CannotRun("Give both --tables and --hands, or else --tournament.")
    else:
        _play_tables(run, tables, hands, seats or 6, played, mixed=mixed)


class _Run:
    """What both kinds of simulation share: the way to the gateway, and the report."""

    def __init__(
        self, data_dir: Path | None, address: str | None, seed: int, as_json: bool
    ) -> None:
        self.seed = seed
        self._where = data_dir, address
        self._as_json = as_json
        self._seconds = 0.0

    def connector(self, bots: int) -> Callable[[float], "Client"]:
        from riverlog.client import Client
        from riverlog_cli.connection.tls import gateway_credentials

        _allow_connections(bots)
        gateway, credentials = gateway_address(*self._where), gateway_credentials(*self._where)
        return lambda patience_s: Client(gateway, credentials=credentials, patience_s=patience_s)

    def play(
        self,
        simulation: "Simulation | TournamentSimulation",
        play: Callable[[], Coroutine[None, None, None]],
        progress: _Progress,
    ) -> None:
        import uvloop

        started_s = time.monotonic()
        uvloop.run(_run(simulation, play, progress, show_progress=not self._as_json))
        self._seconds = round(time.monotonic() - started_s, 2)

    def report(
        self, totals: dict[str, float], json_only: dict[str, object], *, is_whole: bool
    ) -> None:
        figures = totals | {"seconds": self._seconds, "seed": self.seed}
        if self._as_json:
            print(json.dumps(figures | json_only))
        else:
            _print_table(figures)
        if totals["errors"]:
            raise typer.Exit(FAULT_FOUND)
        if not is_whole:
            raise typer.Exit(_INTERRUPTED)


def _play_tables(
    run: _Run, tables: int, hands: int, seats: int, game: "Game.ValueType", *, mixed: bool
) -> None:
    from riverlog.client.bots.simulation import Simulation

    _check_sizes(tables, hands, seats)
    simulation = Simulation(run.connector(tables * seats), run.seed, _print_error)
    totals = simulation.totals
    play = partial(simulation.run, tables, seats, hands, game=game, mixed=mixed)
    run.play(simulation, play, _Progress(hands, lambda: totals.hands, "Cashing out"))
    table_ids = simulation.table_ids
    run.report(dataclasses.asdict(totals), {"table_ids": table_ids}, is_whole=totals.hands >= hands)


def _play_tournament(run: _Run, entries: int, seats: int, game: "Game.ValueType") -> None:
    from riverlog.client.bots.tournament_simulation import TournamentSimulation

    if not 2 <= entries <= MAX_ENTRIES:
        raise CannotRun(f"--tournament must be 2 to {MAX_ENTRIES:,}, not {entries}.")
    simulation = TournamentSimulation(run.connector(entries), run.seed, _print_error)
    play = partial(simulation.run, entries, seats=seats, game=game)
    run.play(simulation, play, _Progress(entries, lambda: simulation.entries_out, "Giving up"))
    places = [{"place": entry.place, "prize": entry.prize} for entry in simulation.standings]
    run.report(
        dataclasses.asdict(simulation.totals),
        {"tournament_id": simulation.tournament_id, "places": places},
        is_whole=not simulation.stop.is_set(),
    )


def _check_sizes(tables: int, hands: int, seats: int) -> None:
    if tables < 1:
        raise CannotRun(f"--tables must be at least 1, not {tables}.")
    if hands < 1:
        raise CannotRun(f"--hands must be at least 1, not {hands}.")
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


def _print_error(sentence: str) -> None:
    print(sentence, file=sys.stderr)


async def _run(
    simulation: "Simulation | TournamentSimulation",
    play: Callable[[], Coroutine[None, None, None]],
    progress: _Progress,
    *,
    show_progress: bool,
) -> None:
    from riverlog.client import Refusal

    try:
        await simulation.prepare()
    except Refusal as refusal:
        raise CannotRun(f"The simulation cannot start. {refusal}") from None
    _stop_on_signal(simulation.stop, progress.stopping)
    running = asyncio.create_task(play())
    if show_progress and sys.stderr.isatty():
        await _show_progress(progress, simulation.stop, running)
    await running


def _stop_on_signal(stop: asyncio.Event, stopping: str) -> None:
    loop, signals = asyncio.get_running_loop(), (signal.SIGINT, signal.SIGTERM)

    def on_signal() -> None:
        print(f"{stopping}. Press Ctrl-C again to quit at once.", file=sys.stderr)
        stop.set()
        for number in signals:
            loop.remove_signal_handler(number)
            signal.signal(number, signal.SIG_DFL)

    for number in signals:
        loop.add_signal_handler(number, on_signal)


async def _show_progress(
    progress: _Progress, stop: asyncio.Event, running: asyncio.Task[None]
) -> None:
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(
        *columns, console=Console(stderr=True), transient=True, auto_refresh=False
    ) as bar:
        task = bar.add_task("Playing", total=progress.total)
        while not running.done():
            doing = progress.stopping if stop.is_set() else "Playing"
            done = min(progress.done(), progress.total)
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
