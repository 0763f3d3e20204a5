"""Who may call what. Every public method is in `RULES`, or the gateway does not start."""

import ipaddress
from collections.abc import Iterable, Mapping
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from google.protobuf.descriptor import ServiceDescriptor

from riverlog.errors import Refusal
from riverlog.v1 import account_pb2, errors_pb2
from riverlog_gateway.auth.rates import Rates
from riverlog_gateway.auth.refusal_log import Noted, RefusalLog
from riverlog_gateway.auth.sessions import Sessions, token_missing
from riverlog_runtime.rpc.callers import Caller


class Who(Enum):
    ANYBODY = auto()
    """A token is not looked at, so an expired one is not in the way."""
    TOKEN_OPTIONAL = auto()
    SIGNED_IN = auto()
    AUDITOR = auto()
    OPERATOR = auto()


class Cost(Enum):
    REQUEST = auto()
    SIGN_IN = auto()
    """Makes an account or tries a password, and is counted for the network address."""
    BY_COMMAND = auto()
    """Counted by `Commands`, which tells actions from the rest."""


class Rule(NamedTuple):
    who: Who = Who.SIGNED_IN
    cost: Cost = Cost.REQUEST


RULES = {
    "riverlog.v1.AccountService.CreateGuest": Rule(Who.ANYBODY, Cost.SIGN_IN),
    "riverlog.v1.AccountService.Register": Rule(Who.TOKEN_OPTIONAL, Cost.SIGN_IN),
    "riverlog.v1.AccountService.SignIn": Rule(Who.ANYBODY, Cost.SIGN_IN),
    "riverlog.v1.AccountService.Refresh": Rule(Who.ANYBODY),
    "riverlog.v1.AccountService.SignOut": Rule(),
    "riverlog.v1.AccountService.GetAccount": Rule(),
    "riverlog.v1.AccountService.GetProfiles": Rule(),
    "riverlog.v1.AccountService.ChangePassword": Rule(cost=Cost.SIGN_IN),
    "riverlog.v1.AccountService.DeleteAccount": Rule(cost=Cost.SIGN_IN),
    "riverlog.v1.LobbyService.ListRooms": Rule(),
    "riverlog.v1.LobbyService.CreateTable": Rule(),
    "riverlog.v1.LobbyService.ListTables": Rule(),
    "riverlog.v1.LobbyService.WatchTables": Rule(),
    "riverlog.v1.LobbyService.FindInvitation": Rule(),
    "riverlog.v1.LobbyService.QuickSeat": Rule(),
    "riverlog.v1.LobbyService.MoveTable": Rule(),
    "riverlog.v1.LobbyService.GetPlaces": Rule(),
    "riverlog.v1.WalletService.GetBalance": Rule(),
    "riverlog.v1.WalletService.GetStatement": Rule(),
    "riverlog.v1.WalletService.ClaimRefill": Rule(),
    "riverlog.v1.CashierService.Deposit": Rule(Who.OPERATOR),
    "riverlog.v1.CashierService.Withdraw": Rule(Who.OPERATOR),
    "riverlog.v1.AdminService.SetRole": Rule(Who.OPERATOR),
    "riverlog.v1.AdminService.SetSuspended": Rule(Who.OPERATOR),
    "riverlog.v1.AdminService.SetPaused": Rule(Who.OPERATOR),
    "riverlog.v1.AdminService.VoidHand": Rule(Who.OPERATOR),
    "riverlog.v1.AdminService.CloseTable": Rule(Who.OPERATOR),
    "riverlog.v1.AdminService.CloseAllTables": Rule(Who.OPERATOR),
    "riverlog.v1.AdminService.ReleaseWithdrawals": Rule(Who.OPERATOR),
    "riverlog.v1.AdminService.RecordKeyRotation": Rule(Who.OPERATOR),
    "riverlog.v1.AdminService.ListAdminActions": Rule(Who.OPERATOR),
    "riverlog.v1.TableService.Play": Rule(Who.TOKEN_OPTIONAL),
    "riverlog.v1.TableService.Watch": Rule(),
    "riverlog.v1.TableService.GetTable": Rule(),
    "riverlog.v1.TableService.SendCommand": Rule(cost=Cost.BY_COMMAND),
    "riverlog.v1.HistoryService.SearchHands": Rule(),
    "riverlog.v1.HistoryService.GetHand": Rule(),
    "riverlog.v1.HistoryService.GetProof": Rule(),
    "riverlog.v1.HistoryService.ExportHands": Rule(),
    "riverlog.v1.AuditService.GetTableAt": Rule(Who.AUDITOR),
    "riverlog.v1.AuditService.ReadEvidence": Rule(Who.AUDITOR),
    "riverlog.v1.AuditService.ReadCheckpoints": Rule(Who.AUDITOR),
    "riverlog.v1.AuditService.GetPublicKeys": Rule(Who.AUDITOR),
    "riverlog.v1.AuditService.ListFindings": Rule(Who.AUDITOR),
    "riverlog.v1.AuditService.ListLooks": Rule(Who.AUDITOR),
    "riverlog.v1.AuditService.TestShuffle": Rule(Who.AUDITOR),
    "riverlog.v1.AuditService.RankFlows": Rule(Who.AUDITOR),
}
_PLAYING = "riverlog.v1.TableService."
_ROLES = {Who.AUDITOR: account_pb2.ROLE_AUDITOR, Who.OPERATOR: account_pb2.ROLE_OPERATOR}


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
        who, cost = RULES[method]
        caller = self._identify(method, metadata.get("authorization", ""), address_of(peer))
        try:
            self._check(who, cost, caller)
        except Refusal as refusal:
            # Logged here, as the transport never learns whose token it was.
            self._refusals.note_call(refusal, method.rpartition(".")[2], caller.player_id)
            raise Noted.from_error(refusal.error) from None
        return caller

    def _check(self, who: Who, cost: Cost, caller: Caller) -> None:
        if cost is Cost.SIGN_IN:
            self._rates.sign_ins.take(caller.address)
        elif cost is Cost.REQUEST:
            self._rates.requests.take(caller.player_id or caller.address)
        if who in _ROLES and caller.role != _ROLES[who]:
            message = f"Only an {who.name.lower()} may make this call."
            raise Refusal(errors_pb2.REASON_FORBIDDEN, message)

    def _identify(self, method: str, authorization: str, address: str) -> Caller:
        who = RULES[method].who
        if who is Who.ANYBODY or (who is Who.TOKEN_OPTIONAL and not authorization):
            return Caller(address=address)
        scheme, _, token = authorization.partition(" ")
        if scheme.lower() != "bearer" or not token.strip():
            raise token_missing('This call needs the metadata "authorization: Bearer <token>".')
        return self._sessions.identify(token.strip(), address, playing=method.startswith(_PLAYING))
