"""Who may make each public call. The gateway enforces this, and so does the service behind it."""

from enum import Enum, auto
from typing import NamedTuple

from riverlog.errors import Refusal
from riverlog.v1.account_pb2 import (
    ROLE_AUDITOR,
    ROLE_CASHIER,
    ROLE_OPERATOR,
    ROLE_PLAYER,
    ROLE_SUPPORT,
    Role,
)
from riverlog.v1.errors_pb2 import REASON_FORBIDDEN

Roles = tuple[Role.ValueType, ...]

STAFF: Roles = (ROLE_SUPPORT, ROLE_CASHIER, ROLE_AUDITOR, ROLE_OPERATOR)
EVERY_ROLE: Roles = (ROLE_PLAYER, *STAFF)

_NOT_CASHIER: Roles = (ROLE_PLAYER, ROLE_SUPPORT, ROLE_AUDITOR, ROLE_OPERATOR)
_SUPPORT: Roles = (ROLE_SUPPORT, ROLE_OPERATOR)
_OPERATOR: Roles = (ROLE_OPERATOR,)


class Token(Enum):
    IGNORED = auto()
    """It is not looked at, so an expired one is not in the way."""
    OPTIONAL = auto()
    NEEDED = auto()


class Cost(Enum):
    REQUEST = auto()
    SIGN_IN = auto()
    """Makes an account or tries a password, and is counted for the network address."""
    BY_COMMAND = auto()
    """Counted by the gateway's `Commands`, which tells actions from the rest."""


class Rule(NamedTuple):
    roles: Roles
    token: Token = Token.NEEDED
    cost: Cost = Cost.REQUEST
    keys: bool = True
    """Whether an API key of such a role may call it too."""
    own_account: bool = False
    """Open to staff who have yet to set up their second factor."""


_ANYBODY = Rule(EVERY_ROLE, Token.IGNORED)
_OWN_ACCOUNT = Rule(EVERY_ROLE, keys=False, own_account=True)
_BY_SERVICE: dict[str, dict[str, Rule]] = {
    "AccountService": {
        "CreateGuest SignIn ResetPassword": _ANYBODY._replace(cost=Cost.SIGN_IN),
        "Register SignInOutside": _OWN_ACCOUNT._replace(token=Token.OPTIONAL, cost=Cost.SIGN_IN),
        "Refresh GetWaysIn": _ANYBODY,
        "SignOut GetAccount": _OWN_ACCOUNT,
        "ChangePassword DeleteAccount": _OWN_ACCOUNT._replace(cost=Cost.SIGN_IN),
        "GetProfiles": Rule(EVERY_ROLE),
    },
    "SecurityService": {
        "ListSessions EndSession": _OWN_ACCOUNT,
        "BeginSecondFactor ConfirmSecondFactor": _OWN_ACCOUNT._replace(
            roles=STAFF, cost=Cost.SIGN_IN
        ),
    },
    "LobbyService": {
        "ListRooms ListTables WatchTables FindInvitation GetPlaces": Rule(_NOT_CASHIER),
        "CreateTable QuickSeat MoveTable ChangeInvitation GetScores": Rule((ROLE_PLAYER,)),
    },
    "TableService": {
        "Play": Rule(_NOT_CASHIER, Token.OPTIONAL),
        "Watch GetTable": Rule(_NOT_CASHIER),
        "SendCommand": Rule(_NOT_CASHIER, cost=Cost.BY_COMMAND),
    },
    "TournamentService": {
        "ListTournaments ListStructures GetTournament ListEntries": Rule(_NOT_CASHIER),
        "ListStandings ListTournamentTables": Rule(_NOT_CASHIER),
        "EnterTournament WithdrawEntry": Rule((ROLE_PLAYER,)),
        "CreatePrivateTournament CancelPrivateTournament": Rule((ROLE_PLAYER,)),
    },
    "TournamentAdminService": {
        "CreateTournament PauseTournament CancelTournament": Rule(_OPERATOR)
    },
    "WalletService": {"GetBalance GetStatement ClaimRefill": Rule(_NOT_CASHIER)},
    "HistoryService": {"SearchHands GetHand GetProof ExportHands": Rule(_NOT_CASHIER)},
    "CareService": {"GetCare TakeBreak SetReminder SetMuted ReportChat": Rule((ROLE_PLAYER,))},
    "LimitService": {"GetLimits": Rule((ROLE_PLAYER, *_SUPPORT)), "SetLimit": Rule((ROLE_PLAYER,))},
    "DownloadService": {"DownloadData": Rule((ROLE_PLAYER,))},
    "SupportService": {
        "FindAccount": Rule(STAFF),
        "FindPlayers GetPlayer AddNote IssueResetCode RenamePlayer": Rule(_SUPPORT),
        "MuteChat ListChatReports CloseChatReport": Rule(_SUPPORT),
    },
    "CashierService": {
        "Deposit Withdraw ListPayments": Rule((ROLE_CASHIER, ROLE_OPERATOR)),
        "CollectRake FundHouse GetHouse": Rule(_OPERATOR),
    },
    "AdminService": {
        "SetSuspended": Rule(_SUPPORT),
        "SetPaused VoidHand CloseTable CloseAllTables ReleaseWithdrawals": Rule(_OPERATOR),
        "RecordKeyRotation ListAdminActions ListStaff": Rule(_OPERATOR),
        # A stolen key must not be able to make itself a successor.
        "SetRole AddStaff RemoveSecondFactor": Rule(_OPERATOR, keys=False),
    },
    "ApiKeyService": {"CreateApiKey ListApiKeys RevokeApiKey": Rule(_OPERATOR, keys=False)},
    "MaintenanceService": {
        "GetMaintenance": _ANYBODY,
        "StartMaintenance CountHandsInPlay EndMaintenance": Rule(_OPERATOR),
    },
    "ReportService": {
        "GetReport ListRakeShares": Rule(_OPERATOR),
        "GetResults": Rule(_NOT_CASHIER),
    },
    "IntegrityService": {
        "ListCases": Rule((ROLE_AUDITOR, ROLE_OPERATOR)),
        "ScanHands SetCaseStatus": Rule(_OPERATOR),
    },
    "AuditService": {
        "GetTableAt ReadEvidence ReadCheckpoints GetPublicKeys": Rule((ROLE_AUDITOR,)),
        "ListFindings ListLooks TestShuffle RankFlows": Rule((ROLE_AUDITOR,)),
    },
}
RULES = {
    f"riverlog.v1.{service}.{method}": rule
    for service, rules in _BY_SERVICE.items()
    for methods, rule in rules.items()
    for method in methods.split()
}


def role_name(role: Role.ValueType) -> str:
    return Role.Name(role).removeprefix("ROLE_").lower()


def check_role(role: Role.ValueType, allowed: Roles) -> None:
    if role not in allowed:
        wanted = " or ".join(map(role_name, allowed))
        message = f"This call is for the role {wanted}, and yours is {role_name(role)}."
        raise Refusal(REASON_FORBIDDEN, message)
