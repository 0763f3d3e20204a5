"""The public `LobbyService`."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Coroutine
from contextlib import aclosing
from typing import Any

from riverlog.errors import invalid, unavailable
from riverlog.v1 import lobby_pb2 as pb
from riverlog_lobby.accounts.players import signed_in
from riverlog_lobby.seating.assignments import Assignment, SeatRequest, ask_of
from riverlog_lobby.seating.move_table import TableMoves
from riverlog_lobby.seating.take_seat import Seating
from riverlog_lobby.tables import listings
from riverlog_lobby.tables.places import read_places
from riverlog_lobby.tables.rooms import MAX_SEATS, Rooms
from riverlog_lobby.tables.watchers import Watchers
from riverlog_runtime.postgres.database import Database
from riverlog_runtime.process.command_log import logged
from riverlog_runtime.rpc.callers import Caller

MAX_UNDER_WAY = 1_000


class LobbyService:
    def __init__(
        self,
        database: Database,
        rooms: Rooms,
        watchers: Watchers,
        seating: Seating,
        moving: TableMoves,
    ) -> None:
        self._database = database
        self._rooms = rooms
        self._watchers = watchers
        self._seating = seating
        self._moving = moving
        self._under_way: dict[SeatRequest, asyncio.Task[Assignment]] = {}

    async def list_rooms(self, _request: pb.ListRoomsRequest, _: Caller) -> pb.ListRoomsResponse:
        return pb.ListRoomsResponse(rooms=self._rooms.listed())

    async def list_tables(self, request: pb.ListTablesRequest, _: Caller) -> pb.ListTablesResponse:
        self._check_filter(request.filter)
        return await listings.list_tables(self._database, request)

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
        table = await listings.find_invitation(self._database, request.invitation_code)
        return pb.FindInvitationResponse(table=table)

    async def get_places(self, _: pb.GetPlacesRequest, caller: Caller) -> pb.GetPlacesResponse:
        found = await read_places(self._database, [signed_in(caller)])
        return pb.GetPlacesResponse(places=found[caller.player_id])

    async def create_table(
        self, request: pb.CreateTableRequest, caller: Caller
    ) -> pb.CreateTableResponse:
        ask = ask_of(request, caller)
        done = await self._once(
            "create_table", ask, lambda: self._seating.at_new_table(ask, request)
        )
        return pb.CreateTableResponse(table_id=done.table_id, invitation_code=done.invitation_code)

    async def quick_seat(
        self, request: pb.QuickSeatRequest, caller: Caller
    ) -> pb.QuickSeatResponse:
        ask = ask_of(request, caller)
        terms = request.room_id, request.stake, request.buy_in
        done = await self._once("quick_seat", ask, lambda: self._seating.anywhere(ask, *terms))
        return pb.QuickSeatResponse(table_id=done.table_id)

    async def move_table(
        self, request: pb.MoveTableRequest, caller: Caller
    ) -> pb.MoveTableResponse:
        ask = ask_of(request, caller)
        done = await self._once("move_table", ask, lambda: self._moving.move(ask, request))
        return pb.MoveTableResponse(table_id=done.table_id)

    async def _once(
        self, kind: str, ask: SeatRequest, work: Callable[[], Coroutine[Any, Any, Assignment]]
    ) -> Assignment:
        """Copies of a request share one attempt, which goes on if its callers hang up."""

        async def attempt() -> Assignment:
            with logged(kind, ask.command_id, ask.player_id) as line:
                binding = await work()
                line["table"] = binding.table_id
                return binding

        def forget(task: asyncio.Task[Assignment]) -> None:
            del self._under_way[ask]
            if not task.cancelled():
                task.exception()  # Or asyncio would log a refusal that nobody waited for.

        if ask not in self._under_way:
            if len(self._under_way) >= MAX_UNDER_WAY:
                raise unavailable("The lobby")
            self._under_way[ask] = asyncio.create_task(attempt())
            self._under_way[ask].add_done_callback(forget)
        return await asyncio.shield(self._under_way[ask])

    def _check_filter(self, wanted: pb.TableFilter) -> None:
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
