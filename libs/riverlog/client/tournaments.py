"""Finding, entering and playing tournaments: `Client.tournaments`."""

from collections.abc import AsyncGenerator
from functools import partial

from riverlog.client.followed_entry import FollowedEntry, WatchTable
from riverlog.client.login import Login
from riverlog.client.paging import read_pages
from riverlog.client.stream import PlayStream
from riverlog.client.table import Table
from riverlog.v1 import tournament_pb2 as pb
from riverlog.v1.tournament_pb2_grpc import TournamentServiceStub


class Tournaments:
    """A private tournament needs its `invitation_code`, except from its creator and entrants."""

    def __init__(self, login: Login, stream: PlayStream, watch: WatchTable) -> None:
        self._login = login
        self._stream = stream
        self._watch = watch
        self._stub = TournamentServiceStub(stream.world.channel)

    async def listings(
        self, *, ended: bool = False, limit: int = 200
    ) -> list[pb.TournamentListing]:
        """The public tournaments, soonest first; or those that have `ended`, latest first."""
        method, request = self._stub.ListTournaments, pb.ListTournamentsRequest(ended=ended)
        return await read_pages(self._login, method, request, lambda p: p.tournaments, limit)

    async def structures(self) -> list[pb.Structure]:
        """The built-in stacks and levels, slowest first."""
        answer = await self._login.call(self._stub.ListStructures, pb.ListStructuresRequest())
        return list(answer.structures)

    async def get(self, tournament_id: str = "", invitation_code: str = "") -> pb.TournamentView:
        """A tournament now, with the player's latest entry as `own`. A code alone finds it too."""
        request = pb.GetTournamentRequest(
            tournament_id=tournament_id, invitation_code=invitation_code
        )
        return (await self._login.call(self._stub.GetTournament, request)).tournament

    async def standings(
        self, tournament_id: str, invitation_code: str = "", *, limit: int = 200
    ) -> list[pb.Entry]:
        """The entries with chips, most first; then those that are out, by place."""
        request = pb.ListStandingsRequest(
            tournament_id=tournament_id, invitation_code=invitation_code
        )
        method = self._stub.ListStandings
        return await read_pages(self._login, method, request, lambda p: p.entries, limit)

    async def tables(
        self, tournament_id: str, invitation_code: str = "", *, limit: int = 200
    ) -> list[pb.TournamentTableListing]:
        """The open tables by number, for `Client.watch`."""
        request = pb.ListTournamentTablesRequest(
            tournament_id=tournament_id, invitation_code=invitation_code
        )
        method = self._stub.ListTournamentTables
        return await read_pages(self._login, method, request, lambda p: p.tables, limit)

    async def entries(self, *, unsettled: bool = False, limit: int = 200) -> list[pb.ListedEntry]:
        """The player's entries and results, newest first; or only those that are `unsettled`."""
        method, request = self._stub.ListEntries, pb.ListEntriesRequest(unsettled=unsettled)
        return await read_pages(self._login, method, request, lambda p: p.entries, limit)

    async def create_private(self, plan: pb.TournamentPlan) -> pb.TournamentView:
        """Open a tournament that is entered by the view's code. This does not enter the player."""
        request = pb.CreatePrivateTournamentRequest(
            command_id=self._stream.world.new_command_id(), plan=plan
        )
        return (await self._login.call(self._stub.CreatePrivateTournament, request)).tournament

    async def cancel_private(self, tournament_id: str) -> None:
        """As its creator, call off a tournament that has not started."""
        request = pb.CancelPrivateTournamentRequest(tournament_id=tournament_id)
        await self._login.call(self._stub.CancelPrivateTournament, request)

    async def enter(self, tournament_id: str, invitation_code: str = "") -> pb.Entry:
        """Pay the buy-in and the fee."""
        request = pb.EnterTournamentRequest(
            command_id=self._stream.world.new_command_id(),
            tournament_id=tournament_id,
            invitation_code=invitation_code,
        )
        return (await self._login.call(self._stub.EnterTournament, request)).entry

    async def withdraw(self, tournament_id: str) -> None:
        """Before the start, give up the entry. The WIN is back in the wallet a moment later."""
        request = pb.WithdrawEntryRequest(
            command_id=self._stream.world.new_command_id(), tournament_id=tournament_id
        )
        await self._login.call(self._stub.WithdrawEntry, request)

    def play(self, tournament_id: str) -> AsyncGenerator[Table, None]:
        """Each table at which the player's entry is seated, until it is out, won or refunded.

        It waits for the start, and between tables. A table is unwatched once the seat is gone,
        which ends its updates. After a restart, call this again to go on.
        """
        return self._follow(tournament_id).tables()

    async def result(self, tournament_id: str) -> pb.Entry:
        """Wait until the player's latest entry has its final place and prize, or is refunded."""
        return await self._follow(tournament_id).result()

    def _follow(self, tournament_id: str) -> FollowedEntry:
        look = partial(self.get, tournament_id)
        return FollowedEntry(tournament_id, self._stream, look, self._watch)
