"""The internal `DirectoryService`."""

from riverlog.errors import invalid
from riverlog.internal.v1 import directory_pb2 as pb
from riverlog_lobby.accounts.ended_sessions import EndedSessions
from riverlog_lobby.optional_parts import required
from riverlog_lobby.staff.name_search import NameSearch
from riverlog_lobby.staff.new_accounts import NewStaffAccounts
from riverlog_lobby.tables.places import MAX_PLACES_LISTED
from riverlog_lobby.tables.store import TableListStore
from riverlog_runtime.process.batcher import MAX_BATCH
from riverlog_runtime.rpc.callers import Caller


class DirectoryService:
    def __init__(
        self,
        ended: EndedSessions,
        names: NameSearch | None,
        new_staff: NewStaffAccounts | None,
        table_list: TableListStore,
    ) -> None:
        self._ended = ended
        self._names = names
        self._new_staff = new_staff
        self._table_list = table_list

    async def list_ended_sessions(
        self, request: pb.ListEndedSessionsRequest, _: Caller
    ) -> pb.ListEndedSessionsResponse:
        return await self._ended.after(request.cursor)

    async def find_namesakes(
        self, request: pb.FindNamesakesRequest, caller: Caller
    ) -> pb.FindNamesakesResponse:
        found = await required(self._names).find(request.player_name, caller)
        return pb.FindNamesakesResponse(player_ids=found)

    async def create_staff(
        self, request: pb.CreateStaffRequest, _: Caller
    ) -> pb.CreateStaffResponse:
        return pb.CreateStaffResponse(player_id=await required(self._new_staff).create(request))

    async def list_places(self, request: pb.ListPlacesRequest, _: Caller) -> pb.ListPlacesResponse:
        if len(request.player_ids) > MAX_BATCH:
            raise invalid("player_ids", f"Ask for at most {MAX_BATCH} players.", MAX_BATCH)
        asked = list(dict.fromkeys(request.player_ids))
        found = await self._table_list.read_places(asked, MAX_PLACES_LISTED)
        return pb.ListPlacesResponse(places=[found[player_id] for player_id in request.player_ids])
