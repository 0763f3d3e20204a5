"""The record of what operators did."""

from riverlog.clock import Clock
from riverlog.v1 import admin_pb2 as pb
from riverlog_lobby.staff.store import AdminAction, StaffConnection, StaffStore
from riverlog_runtime.rpc.paging import page_size, page_token, read_page_token


class AdminLog:
    def __init__(self, store: StaffStore, clock: Clock) -> None:
        self._store = store
        self._clock = clock

    async def record(
        self, connection: StaffConnection, operator_id: str, action: str, target: str, why: str
    ) -> None:
        await connection.record(AdminAction(self._clock.now_ms(), operator_id, action, target, why))

    async def read_page(self, request: pb.ListAdminActionsRequest) -> pb.ListAdminActionsResponse:
        most, token = page_size(request.page_size), request.page_token
        before = int(read_page_token(token, r"(\d{1,18})")[0]) if token else 10**18
        found = await self._store.actions_before(before, most + 1)
        page = pb.ListAdminActionsResponse()
        for _, (time_ms, _, action, target, why), operator in found[:most]:
            who = operator.profile()
            page.actions.add(time_ms=time_ms, operator=who, action=action, target=target, why=why)
        if len(found) > most:
            page.next_page_token = page_token(found[most - 1].action_id)
        return page
