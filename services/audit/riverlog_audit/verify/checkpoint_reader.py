"""The stored checkpoints, for an auditor."""

from collections.abc import AsyncIterator

from riverlog.v1.audit_pb2 import ReadEvidenceRequest
from riverlog.v1.evidence_pb2 import SignedCheckpoint
from riverlog_audit.instance_guard import bind_to_instance
from riverlog_audit.verify.checkpointer import parse_checkpoint
from riverlog_runtime.crypto.keys import KeyRing
from riverlog_runtime.crypto.tokens import public_ring
from riverlog_runtime.postgres.database import Database

_CHECKPOINTS_PER_READ = 20
_LAST_MS = (1 << 63) - 1


class CheckpointReader:
    def __init__(self, database: Database, keys: KeyRing) -> None:
        self.public_keys = public_ring(keys).keys
        self._database = database

    async def after(
        self, number: int, from_ms: int = 0, to_ms: int = 0
    ) -> AsyncIterator[SignedCheckpoint]:
        database = await bind_to_instance(self._database)
        while found := await database.fetch(
            """
            SELECT number, signed FROM checkpoints
            WHERE number > %s AND time_ms >= %s AND time_ms < %s ORDER BY number LIMIT %s
            """,
            (number, from_ms, to_ms or _LAST_MS, _CHECKPOINTS_PER_READ),
        ):
            for _, signed in found:
                yield parse_checkpoint(signed)
            number = found[-1][0]

    async def covering(
        self, asked: ReadEvidenceRequest, tournament_id: str
    ) -> AsyncIterator[SignedCheckpoint]:
        """A period's checkpoints; or the latest for one table and for its tournament."""
        if asked.table_id and not (asked.from_ms or asked.to_ms):
            for (signed,) in await self._database.fetch(
                """
                SELECT signed FROM checkpoints
                WHERE number IN (SELECT checkpoint FROM heads WHERE table_id IN (%s, %s))
                ORDER BY number
                """,
                (asked.table_id, tournament_id or asked.table_id),
            ):
                yield parse_checkpoint(signed)
        else:
            async for checkpoint in self.after(0, asked.from_ms, asked.to_ms):
                yield checkpoint
