"""What the publisher sends of a table after an outage or a change of owner."""

from riverlog.cardroom.happenings import tell
from riverlog.clock import Clock
from riverlog.v1.stream_pb2 import TableBatch
from riverlog_runtime.owned_log.leases import LogLeases
from riverlog_runtime.owned_log.log import Message
from riverlog_table.log.doubts import Doubts
from riverlog_table.log.reader import LogReader
from riverlog_table.tables.owned_table import OwnedTable

_EVENTS_PER_MESSAGE = 150
"""And the rest of the last one's row. An event is under 4 KiB, and NATS takes 1 MiB."""


class TableBacklog:
    def __init__(self, reader: LogReader, doubts: Doubts, leases: LogLeases, clock: Clock) -> None:
        self._reader = reader
        self._doubts = doubts
        self._leases = leases
        self._clock = clock

    async def may_publish(self, owned: OwnedTable) -> bool:
        """Not if the stream holds what the log has lost: publishing would cover the evidence up."""
        if owned.unchecked_after_ms is not None:
            if await self._doubts.stream_proves_loss(owned, owned.unchecked_after_ms):
                self._leases.drop([owned.partition])  # It is loaded again, and then recovers.
                return False
            owned.unchecked_after_ms = None
        return True

    async def read_next(self, owned: OwnedTable) -> Message:
        first_seq = owned.published_seq + 1
        picture, committed_seq = owned.committed_picture(), owned.committed_seq
        enough = min(committed_seq, owned.published_seq + _EVENTS_PER_MESSAGE)
        stored, last_seq = await self._reader.chained(owned.id, owned.published_seq, enough)
        batch = picture if last_seq == committed_seq else TableBatch()
        update = batch.update
        update.table_id, update.time_ms = owned.id, self._clock.now_ms()
        update.first_seq, update.last_seq = first_seq, last_seq
        tell(update, (each.event for each in stored))
        for each in stored:
            batch.events.add(payload=each.payload, hash=each.hash)
        return Message(first_seq, last_seq, batch.SerializeToString())
