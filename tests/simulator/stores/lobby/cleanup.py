"""`CleanupStore` in memory. It runs once a minute, so it may read whole tables."""

from tests.simulator.stores.lobby.rows import MemoryStore, statement


class MemoryCleanupStore(MemoryStore):
    @statement
    def delete_expired(self, endings_before_ms):
        rows, now = self._rows, self._rows.now()
        for session_id, session in list(rows.sessions.items()):
            if session.lapses_at and session.lapses_at < now:
                rows.delete_session(session_id)
        for ending in list(rows.endings.values()):
            if ending.access_expires_ms < endings_before_ms:
                del rows.endings[ending.number]

    @statement
    def delete_repeated_place_changes(self, older_than):
        changes, before = sorted(self._rows.place_changes.items()), self._rows.now() - older_than
        latest = {player_id: number for number, (player_id, _) in changes}
        for number, (player_id, changed_at) in changes:
            if changed_at < before and number != latest[player_id]:
                del self._rows.place_changes[number]

    @statement
    def delete_assignments(self, untouched_for):
        self._delete_untouched(list(self._rows.requests), untouched_for)

    @statement
    def delete_closed_tables(self, closed_for):
        rows, before = self._rows, self._rows.now() - closed_for
        for table_id, row in list(rows.tables.items()):
            if row.closed_at and row.closed_at < before and not rows.requests_of_table[table_id]:
                rows.delete_table(table_id)

    @statement
    def unopened_tables(self, older_than):
        unclosed, before = self._rows.unclosed_tables.values(), self._rows.now() - older_than
        return [row.table_id for row in unclosed if not row.version.seq and row.created_at < before]

    @statement
    def delete_unopened_tables(self, table_ids, untouched_for):
        rows = self._rows
        for table_id in table_ids:
            self._delete_untouched(rows.requests_of_table[table_id], untouched_for)
            row = rows.tables.get(table_id)
            if row and not row.version.seq and not rows.requests_of_table[table_id]:
                rows.delete_table(table_id)

    def _delete_untouched(self, keys, untouched_for):
        before = self._rows.now() - untouched_for
        for key in keys:
            if self._rows.requests[key].touched_at < before:
                self._rows.delete_request(key)
