"""Staff, roles, suspensions, and the record of what operators did."""

import getpass
import os
import sys
from enum import StrEnum
from typing import Annotated

import typer

from riverlog.internal.v1 import directory_pb2, directory_pb2_grpc
from riverlog.v1 import account_pb2, account_pb2_grpc
from riverlog_cli.commands.admin.operator_calls import Gateway, PlayerId, Why, done
from riverlog_cli.connection.address import gateway_address
from riverlog_cli.connection.staff import CALL_TIMEOUT_S, connected
from riverlog_cli.connection.tls import gateway_credentials, service_credentials
from riverlog_cli.errors import CannotRun
from riverlog_cli.terminal.options import Address, DataDir, Json, Limit, Page, Token
from riverlog_cli.terminal.output import print_json, print_rows, when, who

Name = Annotated[str, typer.Argument(metavar="NAME")]

_MAX_PASSWORD_LINE = 4_096


class RoleName(StrEnum):
    PLAYER = "player"
    AUDITOR = "auditor"
    OPERATOR = "operator"


def create_operator(name: Name, data_dir: DataDir = None, as_json: Json = False) -> None:
    """Make the first operator. It goes straight to the lobby, so run it where the lobby runs.

    The password is asked for, or read from standard input.
    """
    address = os.environ.get("RIVERLOG_LOBBY_ADDRESS") or os.environ.get("RIVERLOG_LISTEN_ADDRESS")
    token = os.environ.get("RIVERLOG_SERVICE_TOKEN", "")
    if not (address and token.isascii() and token):
        raise CannotRun(
            "Set RIVERLOG_LOBBY_ADDRESS and RIVERLOG_SERVICE_TOKEN, or run this beside the lobby. "
            "A local stack has an operator already."
        )
    host, _, port = address.rpartition(":")
    address = gateway_address(None, f"localhost:{port}" if host in ("0.0.0.0", "[::]") else address)
    request = directory_pb2.CreateStaffRequest(
        name=_utf8(name),
        password=_password(twice=True),
        role=account_pb2.ROLE_OPERATOR,
        first_only=True,
    )
    metadata = (("riverlog-token", token), ("riverlog-service", "admin"))
    with connected("The lobby", address, service_credentials()) as channel:
        create = directory_pb2_grpc.DirectoryServiceStub(channel).CreateStaff
        player_id = create(request, metadata=metadata, timeout=CALL_TIMEOUT_S).player_id
    done(f"{name} is the operator, with the id {player_id}.", as_json, player_id=player_id)


def sign_in(
    name: Name, address: Address = None, data_dir: DataDir = None, as_json: Json = False
) -> None:
    """Print an access token, for --token or RIVERLOG_TOKEN. The password is asked for."""
    target = gateway_address(data_dir, address)
    request = account_pb2.SignInRequest(name=_utf8(name), password=_password(twice=False))
    with connected("The gateway", target, gateway_credentials(data_dir, address)) as channel:
        call = account_pb2_grpc.AccountServiceStub(channel).SignIn
        session = call(request, timeout=CALL_TIMEOUT_S).session
    token, expires_ms = session.access_token, session.access_expires_ms
    done(token, as_json, access_token=token, expires_ms=expires_ms)


def role(
    player_id: PlayerId,
    new_role: Annotated[RoleName, typer.Argument(metavar="ROLE", case_sensitive=False)],
    why: Why,
    address: Address = None,
    token: Token = None,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """Make an account a player, an auditor or an operator."""
    gateway = Gateway(data_dir, address, token)
    gateway.call("SetRole", player_id=player_id, role=f"ROLE_{new_role.name}", why=why)
    done(f"{player_id} now has the role {new_role}.", as_json)


def suspend(
    player_id: PlayerId,
    why: Why,
    address: Address = None,
    token: Token = None,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """Lock a player out within seconds, and freeze their WIN. Their seats time out."""
    gateway = Gateway(data_dir, address, token)
    gateway.call("SetSuspended", player_id=player_id, suspended=True, why=why)
    done(f"{player_id} is suspended.", as_json)


def reinstate(
    player_id: PlayerId,
    why: Why,
    address: Address = None,
    token: Token = None,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """Let a suspended player back in."""
    gateway = Gateway(data_dir, address, token)
    gateway.call("SetSuspended", player_id=player_id, suspended=False, why=why)
    done(f"{player_id} can sign in again.", as_json)


def log(
    limit: Limit = 50,
    page: Page = "",
    address: Address = None,
    token: Token = None,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """List what operators did and why, newest first. Payments are in the ledger instead."""
    gateway = Gateway(data_dir, address, token)
    found = gateway.call("ListAdminActions", page_size=limit, page_token=page)
    if as_json:
        return print_json(found)
    rows = ((when(a.time_ms), who(a.operator), a.action, a.target, a.why) for a in found.actions)
    return print_rows(("Time (UTC)", "Operator", "Did", "To", "Why"), rows, found.next_page_token)


def _password(*, twice: bool) -> str:
    if not sys.stdin.isatty():
        line = sys.stdin.buffer.readline(_MAX_PASSWORD_LINE).rstrip(b"\r\n")
        return _utf8(line.decode("utf-8-sig", "surrogateescape"))
    password = getpass.getpass()
    if twice and getpass.getpass("Again: ") != password:
        raise CannotRun("The passwords differ.")
    return _utf8(password)


def _utf8(text: str) -> str:
    try:
        text.encode()
    except UnicodeError:
        raise CannotRun("The name and the password must be UTF-8.") from None
    return text
