"""Every method in the protos is called as every kind of caller. A new one fails until listed."""

import pkgutil
from contextlib import closing
from http.client import HTTPConnection
from importlib import import_module

import grpc
import pytest

from riverlog.v1 import account_pb2
from tests.gateway.visitors import Gateway, bearer, error_of, new_id, reason
from tests.harness.office import new_key, new_staff

ROLES = ("support", "cashier", "auditor", "operator")
KEYS = tuple(f"{role} key" for role in ROLES)
PLAYERS = ("guest", "player")
ANYBODY = CALLERS = ("nobody", *PLAYERS, *ROLES, *KEYS)
SUPPORT, CASHIER, AUDITOR, OPERATOR = zip(ROLES, KEYS, strict=True)
NOT_CASHIER = PLAYERS + SUPPORT + AUDITOR + OPERATOR
MAY_CALL = {
    "AccountService": {
        ANYBODY: "CreateGuest SignIn Refresh GetWaysIn ResetPassword",
        ("nobody", *PLAYERS, *ROLES): "Register SignInOutside",
        PLAYERS + ROLES: "SignOut GetAccount ChangePassword DeleteAccount",
        PLAYERS + ROLES + KEYS: "GetProfiles",
    },
    "AdminService": {
        SUPPORT + OPERATOR: "SetSuspended",
        OPERATOR: "SetPaused VoidHand CloseTable CloseAllTables ReleaseWithdrawals "
        "RecordKeyRotation ListAdminActions ListStaff",
        ("operator",): "SetRole AddStaff RemoveSecondFactor",
    },
    "ApiKeyService": {("operator",): "CreateApiKey ListApiKeys RevokeApiKey"},
    "AuditService": {
        AUDITOR: "GetTableAt ReadEvidence ReadCheckpoints GetPublicKeys ListFindings ListLooks "
        "TestShuffle RankFlows"
    },
    "CareService": {PLAYERS: "GetCare TakeBreak SetReminder SetMuted ReportChat"},
    "CashierService": {
        CASHIER + OPERATOR: "Deposit Withdraw ListPayments",
        OPERATOR: "CollectRake FundHouse GetHouse",
    },
    "DownloadService": {PLAYERS: "DownloadData"},
    "HistoryService": {NOT_CASHIER: "SearchHands GetHand GetProof ExportHands"},
    "IntegrityService": {AUDITOR + OPERATOR: "ListCases", OPERATOR: "ScanHands SetCaseStatus"},
    "LimitService": {PLAYERS + SUPPORT + OPERATOR: "GetLimits", PLAYERS: "SetLimit"},
    "LobbyService": {
        NOT_CASHIER: "ListRooms ListTables WatchTables FindInvitation GetPlaces",
        PLAYERS: "CreateTable QuickSeat MoveTable ChangeInvitation GetScores",
    },
    "MaintenanceService": {
        ANYBODY: "GetMaintenance",
        OPERATOR: "StartMaintenance CountHandsInPlay EndMaintenance",
    },
    "ReportService": {OPERATOR: "GetReport ListRakeShares", NOT_CASHIER: "GetResults"},
    "SecurityService": {
        PLAYERS + ROLES: "ListSessions EndSession",
        ROLES: "BeginSecondFactor ConfirmSecondFactor",
    },
    "SupportService": {
        ROLES + KEYS: "FindAccount",
        SUPPORT + OPERATOR: "FindPlayers GetPlayer AddNote IssueResetCode RenamePlayer MuteChat "
        "ListChatReports CloseChatReport",
    },
    "TableService": {NOT_CASHIER: "Play Watch GetTable SendCommand"},
    "TournamentAdminService": {OPERATOR: "CreateTournament PauseTournament CancelTournament"},
    "TournamentService": {
        NOT_CASHIER: "ListTournaments ListStructures GetTournament ListStandings "
        "ListTournamentTables ListEntries",
        PLAYERS: "EnterTournament WithdrawEntry CreatePrivateTournament CancelPrivateTournament",
    },
    "WalletService": {NOT_CASHIER: "GetBalance GetStatement ClaimRefill"},
}
EXPECTED = {
    f"/riverlog.v1.{service}/{name}": callers
    for service, rows in MAY_CALL.items()
    for callers, names in rows.items()
    for name in names.split()
}
# Such an answer would not show that the call got past the guard.
UNTELLING = {"INTERNAL", "UNAVAILABLE", "RATE_LIMITED", "TOKEN_INVALID", "TOKEN_EXPIRED"}


def methods_of(package):
    names = [each.name for each in pkgutil.iter_modules(import_module(package).__path__)]
    files = [import_module(f"{package}.{n}").DESCRIPTOR for n in names if n.endswith("_pb2")]
    services = [service for file in files for service in file.services_by_name.values()]
    return {f"/{s.full_name}/{method.name}": method for s in services for method in s.methods}


PUBLIC, INTERNAL = methods_of("riverlog.v1"), methods_of("riverlog.internal.v1")


@pytest.fixture(scope="module")
def stack(start_stack):
    return start_stack(requests_per_second=10_000)


async def failure_of(channel, path, method, metadata=()):
    """Call with an empty request, and wait for the first answer."""
    if method.client_streaming:
        call = channel.stream_stream(path)(metadata=metadata)
        # Only then does the server wait for a message; otherwise a write would race its refusal.
        if not metadata:
            await call.write(b"")
    elif method.server_streaming:
        call = channel.unary_stream(path)(b"", metadata=metadata)
    else:
        call = channel.unary_unary(path)(b"", metadata=metadata)
    try:
        await (call.read() if method.server_streaming else call)
    except grpc.aio.AioRpcError as failure:
        return failure
    call.cancel()
    return None


def status_over_http(stack, path, metadata):
    """gRPC-Web carries unary calls and server streams alike."""
    headers = {"content-type": "application/grpc-web", **dict(metadata)}
    with closing(HTTPConnection(stack.http_url.removeprefix("http://"), timeout=60)) as connection:
        connection.request("POST", path, bytes(5), headers)
        answer = connection.getresponse()
        assert answer.status == 200
        if (status := answer.getheader("grpc-status")) is None:
            head = answer.read(5)
            if not head[0] & 0x80:
                return grpc.StatusCode.OK
            trailers = answer.read(int.from_bytes(head[1:])).decode()
            status = dict(line.split(":", 1) for line in trailers.splitlines())["grpc-status"]
    return next(code for code in grpc.StatusCode if code.value[0] == int(status))


async def sign_in(stack, gateway, caller):
    if caller == "nobody":
        return []
    if caller == "guest":
        return (await gateway.guest()).metadata
    if caller == "player":
        request = account_pb2.RegisterRequest(name=new_id(), password="a long password")
        return bearer((await gateway.accounts.Register(request)).session.access_token)
    role = caller.removesuffix(" key")
    return bearer((await (new_key if caller in KEYS else new_staff)(stack, role)).token)


def test_every_method_and_every_role_is_listed():
    assert set(EXPECTED) == set(PUBLIC)
    roles = {name.removeprefix("ROLE_").lower() for name, _ in account_pb2.Role.items()}
    assert roles - {"unspecified"} <= set(CALLERS)


async def calls_as(stack, gateway, caller):
    """Each method with the caller's metadata, which some methods use up."""
    metadata = await sign_in(stack, gateway, caller)
    for path, method in PUBLIC.items():
        ends_it = method.name in ("SignOut", "DeleteAccount") and caller not in KEYS
        yield path, method, await sign_in(stack, gateway, caller) if ends_it else metadata


@pytest.mark.parametrize("caller", CALLERS)
async def test_only_those_listed_get_past_the_guard_on_either_port(stack, caller):
    guard = "TOKEN_MISSING" if caller == "nobody" else "FORBIDDEN"
    async with Gateway(stack.grpc_address) as gateway:
        codes = {}
        async for path, method, metadata in calls_as(stack, gateway, caller):
            failure = await failure_of(gateway.channel, path, method, metadata)
            answer = failure and reason(error_of(failure))
            codes[path] = failure.code() if failure else grpc.StatusCode.OK
            if caller not in EXPECTED[path]:
                assert answer == guard, path
            else:
                assert answer not in {"TOKEN_MISSING", "FORBIDDEN", *UNTELLING}, path
        async for path, method, metadata in calls_as(stack, gateway, caller):
            if not method.client_streaming:
                assert status_over_http(stack, path, metadata) == codes[path], path


async def test_the_gateway_serves_no_internal_method(stack):
    assert INTERNAL
    operator = bearer(stack.operator_token())
    async with Gateway(stack.grpc_address) as gateway:
        for path, method in INTERNAL.items():
            failure = await failure_of(gateway.channel, path, method, operator)
            assert failure.code() == grpc.StatusCode.UNIMPLEMENTED, path


async def test_behind_the_gateway_every_method_needs_the_service_token(stack):
    claims = [*bearer(stack.operator_token()), ("riverlog-role", "ROLE_OPERATOR")]
    served = set()
    for name in ("table", "wallet", "lobby", "audit", "tournament"):
        async with Gateway(stack.settings(name)["RIVERLOG_LISTEN_ADDRESS"]) as service:
            for path, method in (PUBLIC | INTERNAL).items():
                failure = await failure_of(service.channel, path, method, claims)
                if failure.code() != grpc.StatusCode.UNIMPLEMENTED:
                    assert "the service token is wrong" in failure.details(), path
                    served.add(path)
    gateways_own = ("TableService", "DownloadService")
    methods = (PUBLIC | INTERNAL).items()
    assert served == {path for path, m in methods if m.containing_service.name not in gateways_own}
