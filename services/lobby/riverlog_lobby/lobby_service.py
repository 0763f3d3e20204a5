"""The public `LobbyService`."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Coroutine
from contextlib import aclosing
from typing import Any

from riverlog.cardroom.options import plain_form
from riverlog.errors import invalid, unavailable
from riverlog.v1 import lobby_pb2 as pb
from riverlog.v1.game_pb2 import Game
from riverlog_lobby.accounts.players import signed_in
from riverlog_lobby.seating.move_table import TableMoves
from riverlog_lobby.seating.private_tables import PrivateTables
from riverlog_lobby.seating.requests import SeatRequest, identify
from riverlog_lobby.seating.store import Assignment
from riverlog_lobby.seating.take_seat import Seating
from riverlog_lobby.settings import MAX_SEATS
from riverlog_lobby.tables import listings
from riverlog_lobby.tables.places import MAX_PLACES_LISTED
from riverlog_lobby.tables.rooms import Rooms
from riverlog_lobby.tables.store import TableListStore
from riverlog_lobby.tables.watchers import Watchers
from riverlog_runtime.process.command_log import logged
from riverlog_runtime.rpc.callers import Caller

MAX_UNDER_WAY = 1_000


class LobbyService:
    def __init__(
        self,
        store: TableListStore,
        rooms: Rooms,
        watchers: Watchers,
        seating: Seating,
        moves: TableMoves,
        private_tables: PrivateTables,
    ) -> None:
        self._store = store
        self._rooms = rooms
        self._watchers = watchers
        self._seating = seating
        self._moves = moves
        self._private_tables = private_tables
        self._under_way: dict[SeatRequest, asyncio.Task[Assignment]] = {}

    async def list_rooms(self, _request: pb.ListRoomsRequest, _: Caller) -> pb.ListRoomsResponse:
        return pb.ListRoomsResponse(rooms=self._rooms.listed())

    async def list_tables(self, request: pb.ListTablesRequest, _: Caller) -> pb.ListTablesResponse:
        self._check_filter(request.filter)
        return await listings.list_tables(self._store, request)

    async def watch_tables(
        self, request: pb.WatchTablesRequest, caller: Caller
    ) -> AsyncGenerator[pb.WatchTablesResponse, None]:
        self._check_filter(request.filter)
        async with aclosing(self._watchers.watch(caller.player_id, request.filter)) as frames:
            async for frame in frames:
                yield frame

    async def find_invitation(
        self, request: pb.FindInvitationRequest, _: Caller
    ) -> pb.FindInvitationResponse:
        table = await listings.find_invitation(self._store, request.invitation_code)
        return pb.FindInvitationResponse(table=table)

    async def get_places(self, _: pb.GetPlacesRequest, caller: Caller) -> pb.GetPlacesResponse:
        found = await self._store.read_places([signed_in(caller)], MAX_PLACES_LISTED)
        return pb.GetPlacesResponse(places=found[caller.player_id])

    async def create_table(
        self, request: pb.CreateTableRequest, caller: Caller
    ) -> pb.CreateTableResponse:
        seat_request = identify(request, caller)
        done = await self._once(
            "create_table", seat_request, lambda: self._seating.at_new_table(seat_request, request)
        )
        return pb.CreateTableResponse(table_id=done.table_id, invitation_code=done.invitation_code)

    async def quick_seat(
        self, request: pb.QuickSeatRequest, caller: Caller
    ) -> pb.QuickSeatResponse:
        seat_request = identify(request, caller)
        terms = request.room_id, request.stake, request.buy_in, request.options
        done = await self._once(
            "quick_seat", seat_request, lambda: self._seating.anywhere(seat_request, *terms)
        )
        return pb.QuickSeatResponse(table_id=done.table_id)

    async def move_table(
        self, request: pb.MoveTableRequest, caller: Caller
    ) -> pb.MoveTableResponse:
        seat_request = identify(request, caller)
        done = await self._once(
            "move_table", seat_request, lambda: self._moves.move(seat_request, request)
        )
        return pb.MoveTableResponse(table_id=done.table_id)

    async def change_invitation(
        self, request: pb.ChangeInvitationRequest, caller: Caller
    ) -> pb.ChangeInvitationResponse:
        code = await self._private_tables.change_invitation(signed_in(caller), request.table_id)
        return pb.ChangeInvitationResponse(invitation_code=code)

    async def get_scores(
        self, request: pb.GetScoresRequest, caller: Caller
    ) -> pb.GetScoresResponse:
        scores = await self._private_tables.scores(signed_in(caller), request.table_id)
        return pb.GetScoresResponse(scores=scores)

    async def _once(
        self,
        kind: str,
        seat_request: SeatRequest,
        work: Callable[[], Coroutine[Any, Any, Assignment]],
    ) -> Assignment:
        """Copies of a request share one attempt, which goes on if its callers hang up."""

        async def attempt() -> Assignment:
            with logged(kind, seat_request.command_id, seat_request.player_id) as line:
                assignment = await work()
                line["table"] = assignment.table_id
                return assignment

        def forget(task: asyncio.Task[Assignment]) -> None:
            del self._under_way[seat_request]
            if not task.cancelled():
                task.exception()  # Or asyncio would log a refusal that nobody waited for.

        if seat_request not in self._under_way:
            if len(self._under_way) >= MAX_UNDER_WAY:
                raise unavailable("The lobby")
            self._under_way[seat_request] = asyncio.create_task(attempt())
            self._under_way[seat_request].add_done_callback(forget)
        return await asyncio.shield(self._under_way[seat_request])

    def _check_filter(self, wanted: pb.TableFilter) -> None:
        """It also puts the options in the form that tables have them in."""
        if wanted.HasField("options"):
            wanted.options.CopyFrom(plain_form(wanted.options, "filter.options"))
        if wanted.game not in Game.values():
            raise invalid("filter.game", f"There is no game {wanted.game}.")
        if wanted.room_id:
            self._rooms.find(wanted.room_id, "filter.room_id")
        for field, stake in (("min_stake", wanted.min_stake), ("max_stake", wanted.max_stake)):
            if stake < 0:
                raise invalid(f"filter.{field}", "A stake cannot be negative.", 0)
        if 0 < wanted.max_stake < wanted.min_stake:
            message = "The highest stake is below the lowest."
            raise invalid("filter.max_stake", message, wanted.min_stake)
        if wanted.min_free_seats > MAX_SEATS:
            message = f"No table has more than {MAX_SEATS} seats."
            raise invalid("filter.min_free_seats", message, MAX_SEATS)
