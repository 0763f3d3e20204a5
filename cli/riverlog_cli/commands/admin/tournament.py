"""`riverlog admin tournament`: announcing, following, pausing and cancelling tournaments."""

import secrets
from pathlib import Path
from typing import Annotated, Any

import grpc
import typer

from riverlog.status import refusal_of
from riverlog.v1.errors_pb2 import Reason
from riverlog_cli.connection.calls import Gateway
from riverlog_cli.errors import CannotRun
from riverlog_cli.terminal import tournaments as shown
from riverlog_cli.terminal.options import Address, DataDir, Json, Limit, Page, Token, Why, plain_id
from riverlog_cli.terminal.output import done, print_json, say

app = typer.Typer(help="Announce and run tournaments.", no_args_is_help=True)

TournamentId = Annotated[str, typer.Argument(metavar="TOURNAMENT", callback=plain_id)]


def _part(metavar: str, about: str) -> Any:
    return typer.Option(metavar=metavar, help=about, show_default=False, rich_help_panel="Plan")


@app.command()
def create(
    why: Why,
    file: Annotated[
        Path | None,
        typer.Argument(
            metavar="[FILE]", help="A plan in TOML. Options take the place of its keys."
        ),
    ] = None,
    name: Annotated[str | None, _part("TEXT", "What players see.")] = None,
    buy_in: Annotated[int | None, _part("WIN", "What an entry puts into the prize pool.")] = None,
    fee: Annotated[int | None, _part("WIN", "What an entry pays the house on top.")] = None,
    guarantee: Annotated[int | None, _part("WIN", "The house makes the pool up to this.")] = None,
    entries: Annotated[
        int | None, _part("N", "The most entries. A sit-and-go starts when it has them.")
    ] = None,
    min_entries: Annotated[int | None, _part("N", "With fewer at its time, it is off.")] = None,
    starts: Annotated[
        str | None,
        _part("TIME", "ISO 8601 (UTC unless it says otherwise), or a wait such as 10m."),
    ] = None,
    repeat: Annotated[str | None, _part("TIME", "From each start to the next, such as 7d.")] = None,
    once: Annotated[
        bool,
        typer.Option("--once", help="Open no next sit-and-go.", rich_help_panel="Plan"),
    ] = False,
    seats: Annotated[int | None, _part("N", "At each table; 9 by default.")] = None,
    game: Annotated[str | None, _part("NAME", "holdem, the default, or omaha.")] = None,
    structure: Annotated[str | None, _part("NAME", "One of those that `structures` lists.")] = None,
    late_entry_levels: Annotated[
        int | None, _part("N", "Entry stays open until the end of this level.")
    ] = None,
    re_entries: Annotated[int | None, _part("N", "How often a player may enter again.")] = None,
    prizes: Annotated[str | None, _part("LIST", "Percentages, such as 50,30,20.")] = None,
    command_id: Annotated[
        str, typer.Option(metavar="ID", help="A second call with it makes no second tournament.")
    ] = "",
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Print the plan as it was read, and send nothing.")
    ] = False,
    address: Address = None,
    token: Token = None,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """Announce a public tournament. With no start time, it is a sit-and-go."""
    from riverlog_cli.commands.admin.tournament_plans import key_for, plan_of

    options = {
        "name": name,
        "buy_in": buy_in,
        "fee": fee,
        "guarantee": guarantee,
        "entries": entries,
        "min_entries": min_entries,
        "starts": starts,
        "repeat": repeat,
        "once": once or None,
        "seats": seats,
        "game": game,
        "structure": structure,
        "late_entry_levels": late_entry_levels,
        "re_entries": re_entries,
        "prizes": None if prizes is None else prizes.split(","),
    }
    plan = plan_of(file, options)
    if dry_run:
        return print_json({"plan": plan}) if as_json else shown.print_plan(plan)
    fields = {"command_id": command_id or secrets.token_hex(16), "plan": plan, "why": why}
    with Gateway(data_dir, address, token).open() as calls:
        try:
            view = calls.call("TournamentAdmin.CreateTournament", **fields).tournament
        except grpc.RpcError as failure:
            error = refusal_of(failure, "The gateway").error
            if not error.field:
                raise
            reason = Reason.Name(error.reason).removeprefix("REASON_")
            raise CannotRun(f"{reason}: {key_for(error.field)}: {error.message}") from None
    if as_json:
        return done("", as_json, tournament_id=view.listing.tournament_id, tournament=view)
    say(f"Tournament {view.listing.tournament_id} is {shown.status_of(view.listing)}.")
    return shown.print_plan(view.listing.plan, with_levels=False)


@app.command("list")
def list_tournaments(
    ended: Annotated[
        bool, typer.Option("--ended", help="Those that have ended, latest first.")
    ] = False,
    limit: Limit = 50,
    page: Page = "",
    address: Address = None,
    token: Token = None,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """List the public tournaments that are open or running, soonest first."""
    found = Gateway(data_dir, address, token).call(
        "Tournament.ListTournaments", ended=ended, page_size=limit, page_token=page
    )
    return print_json(found) if as_json else shown.print_listings(found)


@app.command()
def show(
    tournament_id: TournamentId,
    limit: Limit = 50,
    page: Page = "",
    address: Address = None,
    token: Token = None,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """Show a tournament's level, clock and prizes, and a page of its standings."""
    with Gateway(data_dir, address, token).open() as calls:
        view = calls.call("Tournament.GetTournament", tournament_id=tournament_id).tournament
        standings = calls.call(
            "Tournament.ListStandings",
            tournament_id=tournament_id,
            page_size=limit,
            page_token=page,
        )
    if as_json:
        entries, next_page = standings.entries, standings.next_page_token
        return print_json({"tournament": view, "standings": entries, "next_page_token": next_page})
    shown.print_view(view)
    return shown.print_standings(standings)


@app.command()
def pause(
    tournament_id: TournamentId,
    why: Why,
    address: Address = None,
    token: Token = None,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """Stop the clock, and deal no new hand. Before the start, hold the start back."""
    Gateway(data_dir, address, token).call(
        "TournamentAdmin.PauseTournament",
        tournament_id=tournament_id,
        paused=True,
        why=why,
        command_id=secrets.token_hex(16),
    )
    done(f"Tournament {tournament_id} is paused.", as_json)


@app.command()
def resume(
    tournament_id: TournamentId,
    why: Why,
    address: Address = None,
    token: Token = None,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """Go on with a paused tournament."""
    Gateway(data_dir, address, token).call(
        "TournamentAdmin.PauseTournament",
        tournament_id=tournament_id,
        paused=False,
        why=why,
        command_id=secrets.token_hex(16),
    )
    done(f"Tournament {tournament_id} goes on.", as_json)


@app.command()
def cancel(
    tournament_id: TournamentId,
    why: Why,
    address: Address = None,
    token: Token = None,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """Call a tournament off and share out its WIN. Before the start, this also ends its series."""
    Gateway(data_dir, address, token).call(
        "TournamentAdmin.CancelTournament", tournament_id=tournament_id, why=why
    )
    done(f"Tournament {tournament_id} is called off; the players are being paid.", as_json)


@app.command()
def structures(
    address: Address = None,
    token: Token = None,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """List the built-in structures, with their starting stacks and levels."""
    found = Gateway(data_dir, address, token).call("Tournament.ListStructures")
    return print_json(found) if as_json else shown.print_structures(found.structures)
