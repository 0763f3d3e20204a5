"""The public `MaintenanceService`. The wallet reads the same row, and refuses to seat anybody."""

import asyncio
from datetime import timedelta

from riverlog.errors import Refusal, invalid
from riverlog.text import clean_text, read_why
from riverlog.v1 import maintenance_pb2 as pb
from riverlog.v1.errors_pb2 import REASON_TABLE_NOT_FOUND
from riverlog_lobby.accounts.passwords.store import PasswordStore
from riverlog_lobby.staff.acts import StaffActs
from riverlog_lobby.staff.service import TABLES_AT_ONCE
from riverlog_runtime.rpc.callers import Caller
from riverlog_runtime.tables.client import TableClient

MAX_AHEAD_S = 7 * 86_400
MAX_MESSAGE = 200


class MaintenanceService:
    def __init__(self, store: PasswordStore, acts: StaffActs, tables: TableClient) -> None:
        self._store = store
        self._acts = acts
        self._tables = tables

    async def announced(self) -> pb.Maintenance:
        [(starts_ms, ends_ms, message)] = await self._store.fetch(
            "SELECT epoch_ms(maintenance_from), epoch_ms(maintenance_until), "
            "maintenance_message FROM card_room"
        )
        return pb.Maintenance(starts_ms=starts_ms, ends_ms=ends_ms, message=message)

    async def get_maintenance(
        self, _request: pb.GetMaintenanceRequest, _: Caller
    ) -> pb.GetMaintenanceResponse:
        return pb.GetMaintenanceResponse(maintenance=await self.announced())

    async def start_maintenance(
        self, request: pb.StartMaintenanceRequest, caller: Caller
    ) -> pb.StartMaintenanceResponse:
        why, text = read_why(request.why), request.message.strip()
        message = text and clean_text(text, "message", "The message", MAX_MESSAGE, joiner=True)
        for field in ("notice_s", "expected_s"):
            if getattr(request, field) > MAX_AHEAD_S:
                raise invalid(field, "That can be at most 7 days.", MAX_AHEAD_S)
        notice = timedelta(seconds=request.notice_s)
        until = notice + timedelta(seconds=request.expected_s) if request.expected_s else None
        async with self._acts.doing(caller, "start maintenance", "all tables", why) as connection:
            await connection.fetch(
                """
                UPDATE card_room SET maintenance_from = now() + %s,
                    maintenance_until = now() + %s::interval,
                    maintenance_message = %s, maintenance_by = %s, maintenance_why = %s
                """,
                (notice, until, message, caller.player_id, why),
            )
        return pb.StartMaintenanceResponse(maintenance=await self.announced())

    async def end_maintenance(
        self, request: pb.EndMaintenanceRequest, caller: Caller
    ) -> pb.EndMaintenanceResponse:
        why = read_why(request.why)
        async with self._acts.doing(caller, "end maintenance", "all tables", why) as connection:
            await connection.fetch(
                """
                UPDATE card_room SET maintenance_from = NULL, maintenance_until = NULL,
                    maintenance_message = '', maintenance_by = %s, maintenance_why = %s
                """,
                (caller.player_id, why),
            )
        return pb.EndMaintenanceResponse()

    async def count_hands_in_play(
        self, _: pb.CountHandsInPlayRequest, caller: Caller
    ) -> pb.CountHandsInPlayResponse:
        await self._acts.confirm(caller)
        unclosed = await self._store.fetch("SELECT table_id FROM tables WHERE closed_at IS NULL")
        counts, slots = pb.CountHandsInPlayResponse(), asyncio.Semaphore(TABLES_AT_ONCE)

        async def count(table_id: str) -> None:
            try:
                async with slots:
                    table = (await self._tables.read(table_id)).update.table
            except Refusal as refusal:
                if refusal.reason != REASON_TABLE_NOT_FOUND:
                    counts.tables += 1
                    counts.dealing += 1
                return
            if not table.closed:
                counts.tables += 1
                counts.hands += table.HasField("hand") and not table.hand.over
                counts.dealing += not table.paused

        await asyncio.gather(*(count(table_id) for (table_id,) in unclosed))
        return counts
