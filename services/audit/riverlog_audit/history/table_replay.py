"""A table as it was at any event of its log."""

from riverlog.cardroom.evolve import evolve
from riverlog.cardroom.state import TableState
from riverlog.log import FIRST_HASH, BrokenLog, read_row
from riverlog_audit.history.hand_reader import unreadable
from riverlog_audit.instance_guard import bind_to_instance
from riverlog_runtime.postgres.database import Database

_EVENTS_PER_READ = 1_000


async def replay_table(pool: Database, table_id: str, last_seq: int) -> tuple[TableState, int]:
    """From the first event, as an auditor should not rest on the table service's snapshots."""
    state, digest, time_ms = TableState(table_id), FIRST_HASH, 0
    database = await bind_to_instance(pool)
    while found := await database.fetch(
        """
        SELECT payload, hash FROM riverlog_table.log_events
        WHERE table_id = %s AND seq > %s AND seq <= %s ORDER BY seq LIMIT %s
        """,
        (table_id, state.seq, last_seq, _EVENTS_PER_READ),
    ):
        for payload, stored_hash in found:
            try:
                event, _, digest = read_row(digest, payload, stored_hash)
                evolve(state, event)
            except BrokenLog as error:
                raise unreadable(f"Event {state.seq + 1}", error) from None
            time_ms = event.time_ms
    return state, time_ms
