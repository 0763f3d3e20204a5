"""The internal `DirectoryService`."""

from riverlog.errors import invalid
from riverlog.internal.v1 import directory_pb2 as pb
from riverlog_lobby.accounts.ended_sessions import EndedSessions
from riverlog_lobby.accounts.players import signed_in
from riverlog_lobby.back_office import BackOffice
from riverlog_lobby.care.personal_data import personal_data
from riverlog_lobby.optional_parts import required
from riverlog_lobby.tables.places import MAX_PLACES_LISTED
from riverlog_lobby.tables.store import TableListStore
from riverlog_runtime.process.batcher import MAX_BATCH
from riverlog_runtime.rpc.callers import Caller


class DirectoryService:
    def __init__(
        self,
        ended: EndedSessions,
        office: BackOffice | None,
        table_list: TableListStore,
    ) -> None:
        self._ended = ended
        self._office = office
        self._table_list = table_list

    async def list_ended_sessions(
        self, request: pb.ListEndedSessionsRequest, _: Caller
    ) -> pb.ListEndedSessionsResponse:
        answer = await self._ended.after(request.cursor)
        if self._office:
            answer.api_keys.extend(await self._office.api_keys.live_keys())
            answer.maintenance.CopyFrom(await self._office.maintenance.announced())
        return answer

    async def get_chat_standing(
        self, request: pb.GetChatStandingRequest, _: Caller
    ) -> pb.GetChatStandingResponse:
        if self._office is None:
            return pb.GetChatStandingResponse()
        return await self._office.care.chat_standing(request.player_id)

    async def get_personal_data(
        self, _: pb.GetPersonalDataRequest, caller: Caller
    ) -> pb.GetPersonalDataResponse:
        data = await personal_data(required(self._office).store, signed_in(caller))
        return pb.GetPersonalDataResponse(json=data)

    async def find_namesakes(
        self, request: pb.FindNamesakesRequest, caller: Caller
    ) -> pb.FindNamesakesResponse:
        found = await required(self._office).names.namesakes(request.player_name, caller)
        return pb.FindNamesakesResponse(player_ids=found)

    async def create_staff(
        self, request: pb.CreateStaffRequest, _: Caller
    ) -> pb.CreateStaffResponse:
        return pb.CreateStaffResponse(
            player_id=await required(self._office).new_staff.create(request)
        )

    async def list_places(self, request: pb.ListPlacesRequest, _: Caller) -> pb.ListPlacesResponse:
        if len(request.player_ids) > MAX_BATCH:
            raise invalid("player_ids", f"Ask for at most {MAX_BATCH} players.", MAX_BATCH)
        asked = list(dict.fromkeys(request.player_ids))
        found = await self._table_list.read_places(asked, MAX_PLACES_LISTED)
        return pb.ListPlacesResponse(places=[found[player_id] for player_id in request.player_ids])
