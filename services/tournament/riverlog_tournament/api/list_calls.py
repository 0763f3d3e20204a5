"""The calls that any replica answers by itself, from the lists."""

from riverlog.errors import Refusal, invalid
from riverlog.ids import invitation_hash, is_id
from riverlog.tournament.levels import STRUCTURES
from riverlog.v1 import tournament_pb2 as pb
from riverlog.v1.errors_pb2 import REASON_FORBIDDEN
from riverlog_runtime.rpc.access_rules import STAFF
from riverlog_runtime.rpc.callers import Caller
from riverlog_runtime.rpc.paging import page_size, page_token, read_page_token
from riverlog_tournament.api.admission import not_found, signed_in
from riverlog_tournament.lists.store import Key, ListStore


def _key(token: str) -> Key | None:
    if not token:
        return None
    time_ms, row_id = read_page_token(token, r"([0-9]{1,18})/([a-z2-7]{16}(?:-[0-9]{1,18})?)")
    return int(time_ms), row_id


class ListCalls:
    def __init__(self, lists: ListStore) -> None:
        self._lists = lists

    async def list_tournaments(
        self, request: pb.ListTournamentsRequest, _: Caller
    ) -> pb.ListTournamentsResponse:
        size, key = page_size(request.page_size), _key(request.page_token)
        rows = await (self._lists.past if request.ended else self._lists.coming)(key, size + 1)
        page = pb.ListTournamentsResponse(
            tournaments=[pb.TournamentListing.FromString(row.listing) for row in rows[:size]]
        )
        if len(rows) > size:
            last = rows[size - 1]
            page.next_page_token = page_token(last.ended_ms or last.starts_ms, last.tournament_id)
        return page

    async def list_structures(
        self, _request: pb.ListStructuresRequest, _: Caller
    ) -> pb.ListStructuresResponse:
        return pb.ListStructuresResponse(structures=STRUCTURES.values())

    async def list_entries(
        self, request: pb.ListEntriesRequest, caller: Caller
    ) -> pb.ListEntriesResponse:
        size, player_id = page_size(request.page_size), request.player_id or signed_in(caller)
        if player_id != caller.player_id and caller.role not in STAFF:
            message = "Only staff can read another player's entries."
            raise Refusal(REASON_FORBIDDEN, message, field="player_id")
        if not is_id(player_id):
            raise invalid("player_id", "That is not a player's id.")
        before = _key(request.page_token)
        rows = await self._lists.entries_of(player_id, request.unsettled, before, size + 1)
        page = pb.ListEntriesResponse()
        for row, listing in rows[:size]:
            entry = pb.Entry.FromString(row.entry)
            if not entry.final:
                entry.stack, entry.table_id = 0, ""
            page.entries.add(entry=entry, tournament=pb.TournamentListing.FromString(listing))
        if len(rows) > size:
            last = rows[size - 1][0]
            page.next_page_token = page_token(last.entered_ms, last.entry_id)
        return page

    async def _invited_to(self, code: str) -> str:
        if (tournament_id := await self._lists.invited(invitation_hash(code))) is None:
            raise not_found("invitation_code")
        return tournament_id
