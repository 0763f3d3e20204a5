"""Calls made as staff: with a token, or by an account that `up` keeps for a local stack."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import grpc
import pyotp

from riverlog.status import refusal_of
from riverlog.v1 import account_pb2, account_pb2_grpc, errors_pb2
from riverlog_cli.connection.address import gateway_address
from riverlog_cli.connection.tls import gateway_credentials
from riverlog_cli.errors import CannotRun
from riverlog_cli.local.data_dir import DataFolder
from riverlog_cli.local.readiness import CHANNEL_OPTIONS
from riverlog_cli.local.secrets import read_secrets, staff_password, staff_second_factor

CALL_TIMEOUT_S = 15
_LONGEST_CALL_S = 610
"""Just over the longest that the gateway itself allows a call."""
_OPTIONS = (*CHANNEL_OPTIONS, ("grpc.max_receive_message_length", 16 * 1024 * 1024))


class _Details(NamedTuple):
    method: str
    timeout: float | None
    metadata: tuple[tuple[str, str], ...]
    credentials: None = None


class _Bearer(grpc.UnaryUnaryClientInterceptor, grpc.UnaryStreamClientInterceptor):
    def __init__(self, token: str, timeout_s: float) -> None:
        self._timeout_s = timeout_s
        self._metadata = (("authorization", f"Bearer {token}"),)

    def intercept_unary_unary(self, send: Callable[..., Any], details: Any, request: Any) -> Any:
        return send(_Details(details.method, self._timeout_s, self._metadata), request)

    def intercept_unary_stream(self, send: Callable[..., Any], details: Any, request: Any) -> Any:
        return send(_Details(details.method, None, self._metadata), request)


@contextmanager
def signed_in(
    role: str, data_dir: Path | None, address: str | None, token: str | None
) -> Iterator[grpc.Channel]:
    """A channel whose calls carry the token."""
    if address is not None and not token:
        raise CannotRun(
            "With --address, give --token (or RIVERLOG_TOKEN): an access token or an API key."
        )
    if token and not (token.isascii() and token.isprintable()):
        raise CannotRun("The token holds characters that no access token has.")
    target = gateway_address(data_dir, address)
    with connected("The gateway", target, gateway_credentials(data_dir, address)) as channel:
        token = token or local_token(channel, role, DataFolder(data_dir))
        yield with_token(channel, token)


def with_token(
    channel: grpc.Channel, token: str, timeout_s: float = _LONGEST_CALL_S
) -> grpc.Channel:
    """Its calls also get a deadline. The token may be empty."""
    return grpc.intercept_channel(channel, _Bearer(token, timeout_s))


@contextmanager
def connected(
    service: str, target: str, credentials: grpc.ChannelCredentials | None
) -> Iterator[grpc.Channel]:
    """A channel on which a refused call ends the command with its reason."""
    try:
        with _channel(target, credentials) as channel:
            yield channel
    except grpc.RpcError as failure:
        error = refusal_of(failure, f"{service} at {target}").error
        reason = errors_pb2.Reason.Name(error.reason).removeprefix("REASON_")
        hint = "" if failure.trailing_metadata() or not error.retryable else _hint(credentials)
        raise CannotRun(f"{reason}: {error.message}{hint}") from None


def _hint(credentials: grpc.ChannelCredentials | None) -> str:
    return f" It must be a gRPC port, {'with' if credentials else 'without'} TLS."


def _channel(target: str, credentials: grpc.ChannelCredentials | None) -> grpc.Channel:
    if credentials is None:
        return grpc.insecure_channel(target, _OPTIONS)
    return grpc.secure_channel(target, credentials, _OPTIONS)


def local_code(role: str, folder: DataFolder) -> str:
    """The second factor's code for an account that `up` keeps."""
    try:
        return pyotp.TOTP(read_secrets(folder)[staff_second_factor(role)]).now()
    except (KeyError, ValueError):
        raise CannotRun(f"{folder.secrets} has no good {staff_second_factor(role)}.") from None


def local_token(channel: grpc.Channel, role: str, folder: DataFolder) -> str:
    """Sign in to an account that `up` keeps."""
    password, code = read_secrets(folder)[staff_password(role)], local_code(role, folder)
    request = account_pb2.SignInRequest(name=role, password=password, second_factor_code=code)
    sign_in = account_pb2_grpc.AccountServiceStub(channel).SignIn
    return sign_in(request, timeout=CALL_TIMEOUT_S).session.access_token
