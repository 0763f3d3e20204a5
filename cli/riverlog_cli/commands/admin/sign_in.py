"""Getting in: the first operator, tokens, second factors and new passwords."""

import getpass
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal

import grpc
import typer

from riverlog.internal.v1 import directory_pb2, directory_pb2_grpc
from riverlog.status import refusal_of
from riverlog.v1 import account_pb2
from riverlog.v1.errors_pb2 import REASON_SECOND_FACTOR_WRONG
from riverlog_cli.connection.address import gateway_address
from riverlog_cli.connection.calls import Calls, Gateway
from riverlog_cli.connection.staff import CALL_TIMEOUT_S, connected, local_code, with_token
from riverlog_cli.connection.tls import gateway_credentials, service_credentials
from riverlog_cli.errors import CannotRun
from riverlog_cli.local.data_dir import DataFolder
from riverlog_cli.terminal.options import (
    Address,
    DataDir,
    Json,
    Token,
)
from riverlog_cli.terminal.output import (
    done,
)

Name = Annotated[str, typer.Argument(metavar="NAME")]
Code = Annotated[str, typer.Option(help="The six digits from the authenticator app.")]

_MAX_PASSWORD_LINE = 4_096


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
    name: Name,
    code: Code = "",
    address: Address = None,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """Print an access token, for --token or RIVERLOG_TOKEN. The password is asked for."""
    with _unsigned(data_dir, address) as calls:
        fields = {"name": _utf8(name), "password": _password(twice=False)}
        try:
            session = calls.call("Account.SignIn", **fields, second_factor_code=code).session
        except grpc.RpcError as failure:
            if (
                code
                or not sys.stdin.isatty()
                or refusal_of(failure, "").reason != REASON_SECOND_FACTOR_WRONG
            ):
                raise
            session = calls.call(
                "Account.SignIn", **fields, second_factor_code=getpass.getpass("Code: ")
            ).session
    if session.account.needs_second_factor:
        print(
            "This token is only good for `riverlog admin second-factor`: run that first.",
            file=sys.stderr,
        )
    token, expires_ms = session.access_token, session.access_expires_ms
    done(token, as_json, access_token=token, expires_ms=expires_ms)


def second_factor(
    code: Annotated[str, typer.Option(help="The second step: a code from the app.")] = "",
    address: Address = None,
    token: Token = None,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """Set up your authenticator app: once for its secret, and again with --code.

    The first step asks for your password.
    """
    if not token:
        raise CannotRun("Give your own --token, from `riverlog admin sign-in`.")
    if code:
        Gateway(data_dir, address, token).call("Security.ConfirmSecondFactor", code=code)
        return done("Signing in now takes a code. Sign in again, with the app's next one.", as_json)
    begun = Gateway(data_dir, address, token).call(
        "Security.BeginSecondFactor", password=_password(twice=False)
    )
    sentence = f"Give your app the secret {begun.secret}, and run this again with --code."
    return done(sentence, as_json, secret=begun.secret, uri=begun.uri)


def set_password(
    code: Annotated[str, typer.Argument(metavar="CODE", help="The one-time code.")],
    address: Address = None,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """Choose your password, with the code that you were given. The password is asked for."""
    with _unsigned(data_dir, address) as calls:
        name = calls.call(
            "Account.ResetPassword", code=code, new_password=_password(twice=True)
        ).name
    done(f"{name} can now sign in with that password.", as_json, name=name)


def local_sign_in(
    role: Annotated[Literal["operator", "auditor"], typer.Argument(metavar="ROLE")] = "operator",
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """Print the password and the present code of a local stack's account, for the console."""
    from riverlog_cli.local.secrets import read_secrets, staff_password

    folder = DataFolder(data_dir)
    password, code = read_secrets(folder)[staff_password(role)], local_code(role, folder)
    done(
        f"Name {role}, password {password}, code {code}",
        as_json,
        name=role,
        password=password,
        code=code,
    )


@contextmanager
def _unsigned(data_dir: Path | None, address: str | None) -> Iterator[Calls]:
    target = gateway_address(data_dir, address)
    with connected("The gateway", target, gateway_credentials(data_dir, address)) as channel:
        yield Calls(with_token(channel, ""))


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
