"""Staff, their roles, API keys, and the record of what they did."""

from enum import StrEnum
from typing import Annotated

import typer

from riverlog.v1.account_pb2 import Role
from riverlog_cli.connection.calls import Gateway
from riverlog_cli.terminal.options import (
    Address,
    DataDir,
    Json,
    Limit,
    Page,
    PlayerId,
    Token,
    Why,
    plain_id,
)
from riverlog_cli.terminal.output import (
    done,
    print_json,
    print_rows,
    when,
    who,
    word_for,
)


class RoleName(StrEnum):
    PLAYER = "player"
    SUPPORT = "support"
    CASHIER = "cashier"
    AUDITOR = "auditor"
    OPERATOR = "operator"


Name = Annotated[str, typer.Argument(metavar="NAME")]
NewRole = Annotated[RoleName, typer.Argument(metavar="ROLE", case_sensitive=False)]


def role(
    player_id: PlayerId,
    new_role: NewRole,
    why: Why,
    address: Address = None,
    token: Token = None,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """Give an account a role: player, support, cashier, auditor or operator."""
    Gateway(data_dir, address, token).call(
        "Admin.SetRole", player_id=player_id, role=f"ROLE_{new_role.name}", why=why
    )
    done(f"{player_id} now has the role {new_role}.", as_json)


def add_staff(
    name: Name,
    new_role: NewRole,
    why: Why,
    address: Address = None,
    token: Token = None,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """Make a staff account, and print the one-time code by which its owner sets the password."""
    added = Gateway(data_dir, address, token).call(
        "Admin.AddStaff", name=name, role=f"ROLE_{new_role.name}", why=why
    )
    sentence = (
        f"{name} ({added.player_id}) sets a password with the code {added.code}, "
        f"until {when(added.expires_ms)} UTC."
    )
    done(sentence, as_json, player_id=added.player_id, code=added.code, expires_ms=added.expires_ms)


def staff(
    address: Address = None,
    token: Token = None,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """List the staff accounts."""
    found = Gateway(data_dir, address, token).call("Admin.ListStaff")
    if as_json:
        return print_json(found)
    rows = (
        (who(a.profile), word_for(Role, a.role), "yes" if a.second_factor else "no")
        for a in found.accounts
    )
    return print_rows(("Account", "Role", "Second factor"), rows)


def remove_second_factor(
    player_id: PlayerId,
    why: Why,
    address: Address = None,
    token: Token = None,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """Take away the second factor of a colleague who has lost it."""
    Gateway(data_dir, address, token).call("Admin.RemoveSecondFactor", player_id=player_id, why=why)
    done(f"{player_id} is signed out, and can set up a new second factor.", as_json)


def create_key(
    name: Name,
    new_role: NewRole,
    why: Why,
    days: Annotated[int, typer.Option(min=1, max=730, help="How long it lasts.")] = 365,
    address: Address = None,
    token: Token = None,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """Make an API key for a machine, and print it this once."""
    made = Gateway(data_dir, address, token).call(
        "ApiKey.CreateApiKey", name=name, role=f"ROLE_{new_role.name}", days=days, why=why
    )
    done(
        made.secret,
        as_json,
        key_id=made.key.key_id,
        secret=made.secret,
        expires_ms=made.key.expires_ms,
    )


def api_keys(
    address: Address = None,
    token: Token = None,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """List the API keys."""
    found = Gateway(data_dir, address, token).call("ApiKey.ListApiKeys")
    if as_json:
        return print_json(found)
    rows = (
        (
            key.key_id,
            key.name,
            word_for(Role, key.role),
            "revoked" if key.revoked else when(key.expires_ms),
        )
        for key in found.keys
    )
    return print_rows(("Key", "Name", "Role", "Expires (UTC)"), rows)


def revoke_key(
    key_id: Annotated[str, typer.Argument(metavar="KEY_ID", callback=plain_id)],
    why: Why,
    address: Address = None,
    token: Token = None,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """End an API key for good."""
    Gateway(data_dir, address, token).call("ApiKey.RevokeApiKey", key_id=key_id, why=why)
    done(f"Key {key_id} no longer works.", as_json)


def log(
    limit: Limit = 50,
    page: Page = "",
    address: Address = None,
    token: Token = None,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """List what staff did and why, newest first. Payments are in the ledger instead."""
    found = Gateway(data_dir, address, token).call(
        "Admin.ListAdminActions", page_size=limit, page_token=page
    )
    if as_json:
        return print_json(found)
    rows = ((when(a.time_ms), who(a.operator), a.action, a.target, a.why) for a in found.actions)
    return print_rows(("Time (UTC)", "By", "Did", "To", "Why"), rows, found.next_page_token)
