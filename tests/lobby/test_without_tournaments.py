"""A lobby that has no address for the tournament service."""

from types import SimpleNamespace

from riverlog.v1.tournament_pb2 import CancelTournamentRequest
from riverlog_lobby.staff.tournaments import TournamentAdminService
from riverlog_lobby.tournament_client import TournamentClient
from riverlog_runtime.rpc.callers import Caller
from tests.harness.office import refused

CLIENT = TournamentClient(None, SimpleNamespace(credential=None, entropy=None))


async def test_an_operator_is_told_the_setting_before_anything_is_recorded():
    request = CancelTournamentRequest(tournament_id="a" * 16, why="Enough")
    with refused("NO_SUCH_CALL", "RIVERLOG_TOURNAMENT_ADDRESS"):
        await TournamentAdminService(None, CLIENT).cancel_tournament(request, Caller())


async def test_nobody_has_an_entry():
    assert not await CLIENT.has_unsettled_entry("a" * 16)
    assert [entry async for entry in CLIENT.unsettled_entries("a" * 16)] == []
