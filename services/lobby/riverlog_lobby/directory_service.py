"""The internal `DirectoryService`."""

from riverlog.internal.v1 import directory_pb2 as pb
from riverlog_lobby.accounts.ended_sessions import EndedSessions
from riverlog_lobby.optional_parts import required
from riverlog_lobby.staff.name_search import NameSearch
from riverlog_lobby.staff.new_accounts import NewStaffAccounts
from riverlog_runtime.rpc.callers import Caller


class DirectoryService:
    def __init__(
        self, ended: EndedSessions, names: NameSearch | None, new_staff: NewStaffAccounts | None
    ) -> None:
        self._ended = ended
        self._names = names
        self._new_staff = new_staff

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
