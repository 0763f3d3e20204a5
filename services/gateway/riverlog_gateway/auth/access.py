"""Admits a call by its rule. Every public method has one, or the gateway does not start."""

import ipaddress
from collections.abc import Iterable, Mapping
from functools import lru_cache
from urllib.parse import unquote

from google.protobuf.descriptor import ServiceDescriptor

from riverlog.errors import Refusal
from riverlog.v1 import errors_pb2
from riverlog_gateway.auth.rates import Rates
from riverlog_gateway.auth.refusal_log import Noted, RefusalLog
from riverlog_gateway.auth.sessions import Sessions, token_missing
from riverlog_runtime.rpc.access_rules import RULES, Cost, Rule, Token, check_role
from riverlog_runtime.rpc.callers import Caller

_PLAYING = "riverlog.v1.TableService."


def check_caller(rule: Rule, caller: Caller) -> None:
    """For a caller who has presented a token."""
    check_role(caller.role, rule.roles)
    if caller.api_key and not rule.keys:
        raise Refusal(errors_pb2.REASON_FORBIDDEN, "An API key cannot make this call; sign in.")
    if caller.needs_second_factor and not rule.own_account:
        message = "Staff of a real-money room need a second factor; set one up, and then refresh."
        raise Refusal(errors_pb2.REASON_SECOND_FACTOR_NOT_SET_UP, message)


def check_rules(services: Iterable[ServiceDescriptor]) -> None:
    methods = {method.full_name for service in services for method in service.methods}
    if missing := sorted(methods - RULES.keys()):
        raise LookupError(f"No rule says who may call {', '.join(missing)}.")


@lru_cache(maxsize=4_096)
def address_of(peer: str) -> str:
    """From "ipv4:10.0.0.1:5000" or "ipv6:[::1]:5000". An IPv6 customer has a whole /64."""
    host = unquote(peer).partition(":")[2].rpartition(":")[0].strip("[]")
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return "unknown"
    if isinstance(address, ipaddress.IPv4Address):
        return str(address)
    return str(address.ipv4_mapped or ipaddress.IPv6Network((int(address), 64), strict=False))


class AccessCheck:
    def __init__(self, sessions: Sessions, rates: Rates, refusals: RefusalLog) -> None:
        self._sessions = sessions
        self._rates = rates
        self._refusals = refusals

    def admit(self, method: str, metadata: Mapping[str, str], peer: str) -> Caller:
        caller = self._identify(method, metadata.get("authorization", ""), address_of(peer))
        try:
            self._check(RULES[method], caller)
        except Refusal as refusal:
            # Logged here, as the transport never learns whose token it was.
            self._refusals.note_call(refusal, method.rpartition(".")[2], caller.player_id)
            raise Noted.from_error(refusal.error) from None
        return caller

    def _check(self, rule: Rule, caller: Caller) -> None:
        if rule.cost is Cost.SIGN_IN:
            self._rates.sign_ins.take(caller.address)
        elif rule.cost is Cost.REQUEST:
            self._rates.requests.take(caller.player_id or caller.address)
        if caller.player_id:
            check_caller(rule, caller)

    def _identify(self, method: str, authorization: str, address: str) -> Caller:
        use = RULES[method].token
        if use is Token.IGNORED or (use is Token.OPTIONAL and not authorization):
            return Caller(address=address)
        scheme, _, token = authorization.partition(" ")
        if scheme.lower() != "bearer" or not token.strip():
            raise token_missing('This call needs the metadata "authorization: Bearer <token>".')
        return self._sessions.identify(token.strip(), address, playing=method.startswith(_PLAYING))
