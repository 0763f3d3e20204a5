"""Who is calling. The gateway learns it from a token, and passes it on beside the service token."""

import hmac
from collections.abc import Callable, Mapping
from typing import NamedTuple

from riverlog.errors import Refusal
from riverlog.v1 import account_pb2, errors_pb2
from riverlog_runtime.process import tracing
from riverlog_runtime.process.settings import ServiceSettings
from riverlog_runtime.rpc.access_rules import RULES, check_role

Metadata = tuple[tuple[str, str], ...]


class Caller(NamedTuple):
    player_id: str = ""
    """Empty when nobody is signed in, or a service calls for itself."""
    role: account_pb2.Role.ValueType = account_pb2.ROLE_UNSPECIFIED
    session_id: str = ""
    expires_ms: int = 0
    """At the gateway, when the caller's token expires."""
    address: str = ""
    """The client's network address, as the gateway knows it."""
    service: str = ""
    """Behind the gateway, the service that makes the call."""
    guest: bool = False
    """At the gateway, whether the account had no password when its token was issued."""
    needs_second_factor: bool = False
    """At the gateway, whether it is staff who have yet to set one up."""

    @property
    def api_key(self) -> bool:
        """A key has one id, which stands for its account and for its session."""
        return bool(self.player_id) and self.session_id == self.player_id


Admit = Callable[[str, Mapping[str, str], str], Caller]
"""From a method's full name, its metadata and the peer to the caller, or a `Refusal`."""


class ServiceCredential:
    """Both ends of a call between services."""

    def __init__(self, service: str, settings: ServiceSettings) -> None:
        self._token = settings.service_token.get_secret_value()
        self._own: Metadata = (("riverlog-token", self._token), ("riverlog-service", service))

    def metadata(self, on_behalf_of: Caller | None = None) -> Metadata:
        if on_behalf_of is None:
            return self._own
        anybody = (*self._own, ("riverlog-address", on_behalf_of.address), *tracing.metadata())
        if not on_behalf_of.player_id:
            return anybody
        return (
            *anybody,
            ("riverlog-player", on_behalf_of.player_id),
            ("riverlog-role", account_pb2.Role.Name(on_behalf_of.role)),
            ("riverlog-session", on_behalf_of.session_id),
        )

    def admit(self, method: str, metadata: Mapping[str, str], _peer: str) -> Caller:
        presented = metadata.get("riverlog-token", "").encode(errors="replace")
        if not hmac.compare_digest(presented, self._token.encode()):
            message = "This port is for Riverlog's services, and the service token is wrong."
            raise Refusal(errors_pb2.REASON_FORBIDDEN, message)
        caller = Caller(
            player_id=metadata.get("riverlog-player", ""),
            role=account_pb2.Role.Value(metadata.get("riverlog-role", "ROLE_UNSPECIFIED")),
            session_id=metadata.get("riverlog-session", ""),
            address=metadata.get("riverlog-address", ""),
            service=metadata.get("riverlog-service", ""),
        )
        if caller.player_id and method in RULES:
            check_role(caller.role, RULES[method].roles)
        elif method in RULES and account_pb2.ROLE_PLAYER not in RULES[method].roles:
            raise Refusal(errors_pb2.REASON_FORBIDDEN, "This call is for staff who are signed in.")
        return caller
