"""The public `TournamentService`. The calls about one tournament are answered by its owner."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import grpc

from riverlog.clock import Clock
from riverlog.errors import Refusal, unavailable
from riverlog.ids import check_command_id
from riverlog.tournament.rules.entries import outcome_of
from riverlog.tournament.views import tables_of
from riverlog.v1 import tournament_events_pb2 as tev
from riverlog.v1 import tournament_pb2 as pb
from riverlog.v1.account_pb2 import GetProfilesRequest
from riverlog.v1.account_pb2_grpc import AccountServiceStub
from riverlog.v1.errors_pb2 import REASON_FORBIDDEN
from riverlog.v1.events_pb2 import Decision
from riverlog.v1.tournament_events_pb2 import TournamentEvent
from riverlog_runtime.rpc.callers import Caller, ServiceCredential
from riverlog_runtime.rpc.paging import page_size, page_token, read_page_token
from riverlog_tournament.api.admission import check_exists, check_may_see, checked_id, signed_in
from riverlog_tournament.api.announcing import Announcing, new_tournament_id
from riverlog_tournament.api.list_calls import ListCalls
from riverlog_tournament.api.routing import Answer, Router
from riverlog_tournament.lists.store import ListStore
from riverlog_tournament.owned.owned_tournament import OwnedTournament
from riverlog_tournament.owned.runner import TournamentRunner

_NAMES_TIMEOUT_S = 1.0


def _page(request: pb.ListStandingsRequest | pb.ListTournamentTablesRequest) -> tuple[int, int]:
    """Where it starts, and its size."""
    [start] = read_page_token(request.page_token, r"([0-9]{1,9})") if request.page_token else ["0"]
    return int(start), page_size(request.page_size)


class TournamentService(ListCalls):
    def __init__(
        self,
        router: Router,
        runner: TournamentRunner,
        announcing: Announcing,
        lists: ListStore,
        lobby: grpc.aio.Channel,
        credential: ServiceCredential,
        clock: Clock,
    ) -> None:
        super().__init__(lists)
        self._router = router
        self._runner = runner
        self._announcing = announcing
        self._accounts = AccountServiceStub(lobby)
        self._metadata = credential.metadata()
        self._clock = clock

    async def get_tournament(self, request: pb.GetTournamentRequest, caller: Caller) -> Answer:
        async def get(owned: OwnedTournament) -> Answer:
            check_may_see(owned.state, caller, request.invitation_code)
            player_id = caller.player_id
            view = await self._runner.read(owned, lambda: self._announcing.view(owned, player_id))
            return pb.GetTournamentResponse(tournament=view)

        if request.invitation_code and not request.tournament_id:
            request.tournament_id = await self._invited_to(request.invitation_code)
        return await self._at_owner(request, caller, get)

    async def list_standings(self, request: pb.ListStandingsRequest, caller: Caller) -> Answer:
        start, size = _page(request)

        async def list_them(owned: OwnedTournament) -> Answer:
            check_may_see(owned.state, caller, request.invitation_code)
            now = self._clock.now_ms()
            rows = await self._runner.read(
                owned, lambda: owned.standings.page(start, size + 1, now)
            )
            await self._name(rows[:size])
            following = page_token(start + size) if len(rows) > size else ""
            return pb.ListStandingsResponse(entries=rows[:size], next_page_token=following)

        return await self._at_owner(request, caller, list_them)

    async def list_tournament_tables(
        self, request: pb.ListTournamentTablesRequest, caller: Caller
    ) -> Answer:
        start, size = _page(request)

        async def list_them(owned: OwnedTournament) -> Answer:
            check_may_see(owned.state, caller, request.invitation_code)
            rows = await self._runner.read(owned, lambda: tables_of(owned.state, start, size + 1))
            following = page_token(start + size) if len(rows) > size else ""
            return pb.ListTournamentTablesResponse(tables=rows[:size], next_page_token=following)

        return await self._at_owner(request, caller, list_them)

    async def enter_tournament(self, request: pb.EnterTournamentRequest, caller: Caller) -> Answer:
        check_command_id(request.command_id)
        asked = tev.EntryRequested(player_id=signed_in(caller), command_id=request.command_id)

        async def enter(owned: OwnedTournament) -> Answer:
            state = owned.state
            check_may_see(state, caller, request.invitation_code)
            await self._runner.request(owned, TournamentEvent(entry_requested=asked))
            await owned.hold_answered(state.receipts[asked.player_id][asked.command_id].entry_id)
            return await self._runner.read(owned, lambda: self._entered(owned, asked))

        return await self._at_owner(request, caller, enter)

    async def withdraw_entry(self, request: pb.WithdrawEntryRequest, caller: Caller) -> Answer:
        check_command_id(request.command_id)
        asked = tev.EntryWithdrawn(player_id=signed_in(caller), command_id=request.command_id)

        async def withdraw(owned: OwnedTournament) -> Answer:
            check_exists(owned.state)
            await self._runner.request(owned, TournamentEvent(entry_withdrawn=asked))
            return pb.WithdrawEntryResponse()

        return await self._at_owner(request, caller, withdraw)

    async def create_private_tournament(
        self, request: pb.CreatePrivateTournamentRequest, caller: Caller
    ) -> Answer:
        async def create(owned: OwnedTournament) -> Answer:
            view = await self._announcing.open_private(owned, request.plan, caller.player_id)
            return pb.CreatePrivateTournamentResponse(tournament=view)

        new_id = new_tournament_id(caller, request.command_id)
        return await self._router.at_owner(new_id, _path(request), request, caller, create)

    async def cancel_private_tournament(
        self, request: pb.CancelPrivateTournamentRequest, caller: Caller
    ) -> Answer:
        by = Decision(operator_id=signed_in(caller), why="Its creator called it off.")
        order = tev.CancelOrdered(cancellation=pb.CANCELLATION_ORDERED, by=by)

        async def cancel(owned: OwnedTournament) -> Answer:
            check_exists(owned.state)
            announced = owned.state.announced
            if not announced.invitation_hash or announced.creator_id != caller.player_id:
                message = "Only the creator of a private tournament can call it off."
                raise Refusal(REASON_FORBIDDEN, message)
            await self._runner.request(owned, TournamentEvent(cancel_ordered=order))
            return pb.CancelPrivateTournamentResponse()

        return await self._at_owner(request, caller, cancel)

    async def _at_owner(
        self, request: Any, caller: Caller, handle: Callable[[OwnedTournament], Awaitable[Answer]]
    ) -> Answer:
        tournament_id = checked_id(request.tournament_id)
        return await self._router.at_owner(tournament_id, _path(request), request, caller, handle)

    def _entered(self, owned: OwnedTournament, asked: tev.EntryRequested) -> Answer:
        if (entry := outcome_of(owned.state, asked)) is None:
            raise unavailable("The tournament")
        ranked = owned.standings.ranked(entry, self._clock.now_ms())
        return pb.EnterTournamentResponse(entry=ranked)

    async def _name(self, entries: list[pb.Entry]) -> None:
        request = GetProfilesRequest(player_ids=dict.fromkeys(each.player_id for each in entries))
        with suppress(grpc.aio.AioRpcError):
            answer = await self._accounts.GetProfiles(
                request, metadata=self._metadata, timeout=_NAMES_TIMEOUT_S
            )
            names = {profile.player_id: profile.name for profile in answer.profiles}
            for entry in entries:
                entry.name = names.get(entry.player_id, "")


def _path(request: Any) -> str:
    return f"/riverlog.v1.TournamentService/{request.DESCRIPTOR.name.removesuffix('Request')}"
