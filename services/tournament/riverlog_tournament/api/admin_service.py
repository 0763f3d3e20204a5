"""The operators' calls. They come through the lobby, which has recorded each act."""

from riverlog.ids import check_command_id
from riverlog.text import read_why
from riverlog.v1 import tournament_pb2 as pb
from riverlog.v1.events_pb2 import Decision
from riverlog.v1.tournament_events_pb2 import CancelOrdered, TournamentEvent, TournamentPaused
from riverlog_runtime.rpc.callers import Caller
from riverlog_tournament.api.admission import check_exists, checked_id, signed_in
from riverlog_tournament.api.announcing import Announcing, new_tournament_id
from riverlog_tournament.api.routing import Answer, Router
from riverlog_tournament.owned.owned_tournament import OwnedTournament
from riverlog_tournament.owned.runner import TournamentRunner

_PATH = "/riverlog.v1.TournamentAdminService/"


class TournamentAdminService:
    def __init__(self, router: Router, runner: TournamentRunner, announcing: Announcing) -> None:
        self._router = router
        self._runner = runner
        self._announcing = announcing

    async def create_tournament(
        self, request: pb.CreateTournamentRequest, caller: Caller
    ) -> Answer:
        async def create(owned: OwnedTournament) -> Answer:
            view = await self._announcing.open(owned, request.plan, caller.player_id, False)
            return pb.CreateTournamentResponse(tournament=view)

        new_id = new_tournament_id(caller, request.command_id)
        path = _PATH + "CreateTournament"
        return await self._router.at_owner(new_id, path, request, caller, create)

    async def pause_tournament(self, request: pb.PauseTournamentRequest, caller: Caller) -> Answer:
        if request.command_id:
            check_command_id(request.command_id)
        by = _decision(caller, request.why)
        order = TournamentPaused(paused=request.paused, by=by, command_id=request.command_id)
        await self._order("PauseTournament", request, caller, TournamentEvent(pause_ordered=order))
        return pb.PauseTournamentResponse()

    async def cancel_tournament(
        self, request: pb.CancelTournamentRequest, caller: Caller
    ) -> Answer:
        order = CancelOrdered(
            cancellation=pb.CANCELLATION_ORDERED, by=_decision(caller, request.why)
        )
        await self._order(
            "CancelTournament", request, caller, TournamentEvent(cancel_ordered=order)
        )
        return pb.CancelTournamentResponse()

    async def _order(
        self,
        method: str,
        request: pb.PauseTournamentRequest | pb.CancelTournamentRequest,
        caller: Caller,
        order: TournamentEvent,
    ) -> None:
        async def give(owned: OwnedTournament) -> Answer:
            check_exists(owned.state)
            await self._runner.request(owned, order)
            return b""

        tournament_id = checked_id(request.tournament_id)
        await self._router.at_owner(tournament_id, _PATH + method, request, caller, give)


def _decision(caller: Caller, why: str) -> Decision:
    return Decision(operator_id=signed_in(caller), why=read_why(why))
