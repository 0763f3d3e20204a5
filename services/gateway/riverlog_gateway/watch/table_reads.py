"""Reads of tables, a few at a time.

Those who ask for one table's snapshot together share a read. None joins a read that has already
begun, which could lack what they have just been told is done.
"""

import asyncio

from riverlog.errors import unavailable
from riverlog.v1.stream_pb2 import TableBatch
from riverlog_gateway.background import BackgroundTasks
from riverlog_runtime.tables.client import TableClient

_MAX_READS = 64
_READ_TIMEOUT_S = 30.0


class TableReads:
    def __init__(self, client: TableClient, tasks: BackgroundTasks) -> None:
        self._client = client
        self._tasks = tasks
        self._reads = asyncio.Semaphore(_MAX_READS)
        self._waiting: dict[str, list[asyncio.Future[TableBatch]]] = {}
        """For each table whose snapshot is being read, those who wait for the next read."""

    async def read(self, table_id: str, after_seq: int | None = None) -> TableBatch:
        """Without `after_seq`, a snapshot, which others may be given too."""
        try:
            async with asyncio.timeout(_READ_TIMEOUT_S):
                if after_seq is None:
                    return await self._join_next_read(table_id)
                async with self._reads:
                    return await self._client.read(table_id, after_seq)
        except TimeoutError:
            raise unavailable("The table") from None

    def _join_next_read(self, table_id: str) -> asyncio.Future[TableBatch]:
        if table_id not in self._waiting:
            self._waiting[table_id] = []
            self._tasks.start(self._read_while_wanted(table_id))
        answer: asyncio.Future[TableBatch] = asyncio.get_running_loop().create_future()
        self._waiting[table_id].append(answer)
        return answer

    async def _read_while_wanted(self, table_id: str) -> None:
        while self._waiting[table_id]:
            async with self._reads:
                answers, self._waiting[table_id] = self._waiting[table_id], []
                if not all(answer.done() for answer in answers):
                    await self._read_for(table_id, answers)
        del self._waiting[table_id]

    async def _read_for(self, table_id: str, answers: list[asyncio.Future[TableBatch]]) -> None:
        try:
            batch = await self._client.read(table_id)
        except Exception as failure:
            for answer in answers:
                if not answer.done():
                    answer.set_exception(failure)
        else:
            for answer in answers:
                if not answer.done():
                    answer.set_result(batch)
