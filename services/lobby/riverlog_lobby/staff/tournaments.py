"""The public `TournamentAdminService`: records an act, and then has the tournament do it."""

from typing import Any

from riverlog.errors import Refusal, invalid
from riverlog.ids import check_command_id, is_id
from riverlog.text import clean_text, read_why
from riverlog.tournament.plans import MAX_NAME
from riverlog.v1 import tournament_pb2 as pb
from riverlog.v1.errors_pb2 import REASON_TOURNAMENT_NOT_FOUND
from riverlog_lobby.staff.acts import StaffActs
from riverlog_lobby.tournament_client import TournamentClient
from riverlog_runtime.rpc.callers import Caller

_Request = pb.CreateTournamentRequest | pb.PauseTournamentRequest | pb.CancelTournamentRequest


def _read_id(tournament_id: str) -> str:
    if not tournament_id:
        raise invalid("tournament_id", "The tournament's id is missing.")
    if not is_id(tournament_id):
        message = "There is no such tournament."
        raise Refusal(REASON_TOURNAMENT_NOT_FOUND, message, field="tournament_id")
    return tournament_id


class TournamentAdminService:
    def __init__(self, acts: StaffActs, tournaments: TournamentClient) -> None:
        self._acts = acts
        self._tournaments = tournaments

    async def create_tournament(
        self, request: pb.CreateTournamentRequest, caller: Caller
    ) -> pb.CreateTournamentResponse:
        check_command_id(request.command_id)
        # It has no id yet, so the record names it.
        name = clean_text(request.plan.name, "plan.name", "A tournament's name", MAX_NAME)
        created: pb.CreateTournamentResponse = await self._do(
            caller, "create tournament", name, "CreateTournament", request
        )
        return created

    async def pause_tournament(
        self, request: pb.PauseTournamentRequest, caller: Caller
    ) -> pb.PauseTournamentResponse:
        action = "pause tournament" if request.paused else "resume tournament"
        await self._do(caller, action, _read_id(request.tournament_id), "PauseTournament", request)
        return pb.PauseTournamentResponse()

    async def cancel_tournament(
        self, request: pb.CancelTournamentRequest, caller: Caller
    ) -> pb.CancelTournamentResponse:
        target = _read_id(request.tournament_id)
        await self._do(caller, "cancel tournament", target, "CancelTournament", request)
        return pb.CancelTournamentResponse()

    async def _do(
        self, caller: Caller, action: str, target: str, method: str, request: _Request
    ) -> Any:
        request.why = read_why(request.why)
        self._tournaments.check_configured()
        await self._acts.record(caller, action, target, request.why)
        return await self._tournaments.order(method, request, caller)
