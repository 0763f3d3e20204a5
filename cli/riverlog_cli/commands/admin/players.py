"""Finding a player, their page, and what support can do for them or about them."""

from collections.abc import Iterator
from typing import Annotated, Any

import typer

from riverlog.v1.account_pb2 import Role
from riverlog.v1.care_pb2 import LimitKind, LimitPeriod
from riverlog.v1.support_pb2 import PlayerListing
from riverlog_cli.connection.calls import Gateway
from riverlog_cli.terminal.options import (
    Address,
    DataDir,
    Json,
    PlayerId,
    Token,
    Why,
    time_ms,
)
from riverlog_cli.terminal.output import (
    done,
    print_json,
    print_rows,
    say,
    when,
    who,
    word_for,
)
from riverlog_cli.terminal.statements import print_statement

_STATEMENT_LINES = 10


def players(
    text: Annotated[str, typer.Argument(metavar="TEXT", help="An id, or part of a name.")],
    address: Address = None,
    token: Token = None,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """Find players by id or by part of a name, whatever its case and accents."""
    found = Gateway(data_dir, address, token).call("Support.FindPlayers", text=text)
    if as_json:
        return print_json(found)
    rows = (
        (
            p.account.profile.player_id,
            p.account.profile.name,
            when(p.created_ms),
            ", ".join(_standing(p)),
        )
        for p in found.players
    )
    print_rows(("Id", "Name", "Since (UTC)", "Standing"), rows)
    return say("There are more: type more of the name.") if found.more else None


def player(
    player_id: PlayerId,
    address: Address = None,
    token: Token = None,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """Show a player's account, balance, seats, limits, statement, notes, and what staff did."""
    with Gateway(data_dir, address, token).open() as calls:
        player_id = calls.player_id(player_id)
        page = calls.call("Support.GetPlayer", player_id=player_id)
        limits = calls.call("Limit.GetLimits", player_id=player_id).limits
        if as_json:
            statement = calls.call("Wallet.GetStatement", player_id=player_id)
            parts = {field.name: getattr(page, field.name) for field in page.DESCRIPTOR.fields}
            return print_json({**parts, "limits": limits, "statement": statement})
        _print_account(page, limits)
        say("Latest statement", "bold")
        return print_statement(calls.channel, player_id, _STATEMENT_LINES, "", False, paged=False)


def _print_account(page: Any, limits: Any) -> None:
    listing, balance = page.player, page.balance
    say(who(listing.account.profile), "bold")
    say(f"Since {when(listing.created_ms)} UTC: {', '.join(_standing(listing))}.")
    say(f"{balance.available:,} WIN available, and {balance.at_tables:,} at tables.")
    say("Seats", "bold")
    seats = (
        (p.table.table_id, p.table.settings.name, p.table.settings.stake, p.seat or "waiting")
        for p in page.places.places
    )
    print_rows(("Table", "Name", "Stake", "Seat"), seats)
    say("Limits", "bold")
    rows = (
        (word_for(LimitKind, n.kind), word_for(LimitPeriod, n.period), n.amount, n.left, _change(n))
        for n in limits
    )
    print_rows(("On", "In a", "Limit", "Left", "Change"), rows)
    say("Notes", "bold")
    print_rows(
        ("Time (UTC)", "By", "Note"),
        ((when(a.time_ms), who(a.operator), a.why) for a in page.notes),
    )
    say("What staff did", "bold")
    actions = ((when(a.time_ms), who(a.operator), a.action, a.why) for a in page.actions)
    print_rows(("Time (UTC)", "By", "Did", "Why"), actions)


def _change(limit: Any) -> str:
    becomes = f"{limit.next_amount:,}" if limit.HasField("next_amount") else "removed"
    return f"{becomes} at {when(limit.changes_ms)} UTC" if limit.changes_ms else ""


def _standing(listing: PlayerListing) -> Iterator[str]:
    account = listing.account
    yield (
        "deleted"
        if listing.deleted
        else "guest"
        if account.profile.guest
        else word_for(Role, account.role)
    )
    if listing.outside_subject:
        yield f"outside as {listing.outside_subject}"
    if listing.suspended and not listing.suspended_until_ms:
        yield "suspended"
    for what, until_ms in (
        ("suspended", listing.suspended_until_ms),
        ("muted", listing.muted_until_ms),
        ("on a break", listing.break_until_ms),
        ("WIN on hold", listing.held_until_ms),
    ):
        if until_ms:
            yield f"{what} until {when(until_ms)} UTC"


def note(
    player_id: PlayerId,
    text: Annotated[str, typer.Argument(metavar="TEXT")],
    address: Address = None,
    token: Token = None,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """Write a note on an account. The player gets it in the download of their data."""
    Gateway(data_dir, address, token).call("Support.AddNote", player_id=player_id, text=text)
    done("The note is kept.", as_json)


def reset_password(
    player_id: PlayerId,
    why: Why,
    address: Address = None,
    token: Token = None,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """Sign a player out, and print a one-time code by which they set a new password."""
    issued = Gateway(data_dir, address, token).call(
        "Support.IssueResetCode", player_id=player_id, why=why
    )
    sentence = f"The code is {issued.code}, and works once, until {when(issued.expires_ms)} UTC."
    done(sentence, as_json, code=issued.code, expires_ms=issued.expires_ms)


def rename(
    player_id: PlayerId,
    name: Annotated[str, typer.Argument(metavar="NEW_NAME")],
    why: Why,
    address: Address = None,
    token: Token = None,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """Give an account another name, which is also the one that it signs in with."""
    Gateway(data_dir, address, token).call(
        "Support.RenamePlayer", player_id=player_id, name=name, why=why
    )
    done(f"{player_id} is now called {name}.", as_json)


def suspend(
    player_id: PlayerId,
    why: Why,
    until_ms: Annotated[
        int,
        typer.Option(
            "--until",
            metavar="TIME",
            parser=time_ms,
            show_default=False,
            help="When it ends by itself (ISO 8601; UTC unless it says otherwise).",
        ),
    ] = 0,
    address: Address = None,
    token: Token = None,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """Lock a player out within seconds, and freeze their WIN. Their seats time out."""
    Gateway(data_dir, address, token).call(
        "Admin.SetSuspended", player_id=player_id, suspended=True, until_ms=until_ms, why=why
    )
    done(f"{player_id} is suspended{f' until {when(until_ms)} UTC' if until_ms else ''}.", as_json)


def reinstate(
    player_id: PlayerId,
    why: Why,
    address: Address = None,
    token: Token = None,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """Let a suspended player back in."""
    Gateway(data_dir, address, token).call(
        "Admin.SetSuspended", player_id=player_id, suspended=False, why=why
    )
    done(f"{player_id} can sign in again.", as_json)
