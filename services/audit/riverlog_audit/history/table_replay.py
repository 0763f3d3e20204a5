"""A table as it was at any event of its log."""

from riverlog.cardroom.evolve import evolve
from riverlog.cardroom.state import TableState
from riverlog.log import FIRST_HASH, BrokenLog, read_row
from riverlog_audit.history.hand_reader import unreadable
from riverlog_audit.instance_guard import bind_to_instance
from riverlog_audit.log.source import LogSource, Stretch
from riverlog_runtime.postgres.database import Database

_ROWS_PER_READ = 400


async def replay_table(
    pool: Database, source: LogSource, table_id: str, last_seq: int
) -> tuple[TableState, int]:
    """From the first event, as an auditor should not rest on the table service's snapshots."""
    state, digest, time_ms = TableState(table_id), FIRST_HASH, 0
    database = await bind_to_instance(pool)
    try:
        while state.seq < last_seq:
            [rows] = await source.rows([Stretch(table_id, state.seq, last_seq)], _ROWS_PER_READ)
            # Rows of another history would pass for damage, or for the end of the log.
            await database.fetch("SELECT")
            if not rows:
                break
            for row in rows:
                for event, _, _ in read_row(digest, row):
                    if state.seq < last_seq:
                        evolve(state, event)
                        time_ms = event.time_ms
                digest = row.hash
    except BrokenLog as error:
        raise unreadable(f"Event {state.seq + 1}", error) from None
    return state, time_ms
