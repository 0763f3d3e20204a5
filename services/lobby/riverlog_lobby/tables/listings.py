"""ListTables and FindInvitation. They read the store, so every replica gives the same answer."""

from riverlog.errors import Refusal, invalid
from riverlog.ids import is_id
from riverlog.v1 import errors_pb2 as reasons
from riverlog.v1 import lobby_pb2 as pb
from riverlog_lobby.tables.store import TableListStore
from riverlog_runtime.rpc.paging import page_size, page_token, read_page_token


async def list_tables(
    store: TableListStore, request: pb.ListTablesRequest
) -> pb.ListTablesResponse:
    size, wanted = page_size(request.page_size), request.filter
    stake, table_id = "0", ""
    if request.page_token:
        stake, table_id = read_page_token(request.page_token, r"([0-9]{1,18})/([a-z2-7]{16})")
    found = await store.list_public(wanted, (int(stake), table_id), size + 1)
    page = pb.ListTablesResponse(tables=found[:size])
    if len(found) > size:
        last = page.tables[-1]
        page.next_page_token = page_token(last.settings.stake, last.table_id)
    return page


async def find_invitation(store: TableListStore, typed: str) -> pb.TableListing:
    code, field = typed.strip().lower(), "invitation_code"
    if not code:
        raise invalid(field, "The invitation code is missing.")
    found = await store.find_invited(code) if is_id(code) else None
    if found is None:
        message = "No table has that invitation code."
        raise Refusal(reasons.REASON_TABLE_NOT_FOUND, message, field=field)
    if found.closed:
        raise Refusal(reasons.REASON_TABLE_CLOSED, "The table has closed.", field=field)
    return found.listing
