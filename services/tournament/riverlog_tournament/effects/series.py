"""Opens the next tournament of a series, at whichever replica owns its id."""

import asyncio

from riverlog.errors import Refusal
from riverlog.internal.v1.series_pb2 import OpenSuccessorRequest
from riverlog.tournament.rules.series import successor_id
from riverlog.v1.tournament_events_pb2 import Announced, SuccessorOpened, TournamentEvent
from riverlog_runtime.rpc.callers import Caller
from riverlog_tournament.api.routing import Owners
from riverlog_tournament.owned.owned_tournament import OwnedTournament
from riverlog_tournament.owned.runner import TournamentRunner

_PATH = "/riverlog.internal.v1.SeriesService/OpenSuccessor"
_RETRY_S = 0.5


class Series:
    def __init__(self, owners: Owners, runner: TournamentRunner) -> None:
        self._owners = owners
        self._runner = runner

    def open_next(self, owned: OwnedTournament, announced: Announced | None) -> None:
        if announced is not None and not owned.opening_successor:
            owned.opening_successor = True
            self._runner.start(owned, self._open(owned, announced))

    async def _open(self, owned: OwnedTournament, announced: Announced) -> None:
        next_id = successor_id(owned.state)
        request = OpenSuccessorRequest(
            tournament_id=next_id, announced=announced, instance=owned.era.instance
        )
        while True:
            try:
                await self._owners.call(next_id, _PATH, request, Caller())
            except Refusal:
                await asyncio.sleep(_RETRY_S)
            else:
                self._runner.give(owned, [TournamentEvent(successor_opened=SuccessorOpened())])
                return
