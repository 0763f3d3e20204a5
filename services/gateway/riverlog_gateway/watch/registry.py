"""The tables that are watched through this gateway, each with its watchers."""

from riverlog.v1.stream_pb2 import TableBatch
from riverlog_gateway.watch.table_watchers import TableWatchers
from riverlog_gateway.watch.update_builder import UpdateSources
from riverlog_gateway.watch.watch import Watch


class WatchRegistry:
    def __init__(self, sources: UpdateSources) -> None:
        self.by_table: dict[str, TableWatchers] = {}
        self._sources = sources

    def deliver(self, batch: TableBatch) -> None:
        watchers = self.by_table.get(batch.update.table_id)
        if watchers is not None and watchers.picture is not None:
            watchers.receive(batch)

    def add(self, table_id: str, watch: Watch) -> TableWatchers:
        watchers = self.by_table.get(table_id)
        if watchers is None:
            watchers = self.by_table[table_id] = TableWatchers(self._sources)
        watchers.add(watch)
        return watchers

    def remove(self, table_id: str, watch: Watch) -> None:
        """A table is forgotten with its last watch."""
        watchers = self.by_table[table_id]
        watchers.remove(watch)
        if not watchers.viewers:
            del self.by_table[table_id]
