"""What a stack has stored, read as its database's owner."""

from riverlog.cardroom.evolve import evolve
from riverlog.cardroom.state import TableState
from riverlog.log import FIRST_HASH, read_row


def events_of(stack, table_id, kind=None):
    """A table's events, with their hash chain checked."""
    stored = stack.sql(
        "SELECT payload, hash FROM riverlog_table.events WHERE table_id = %s ORDER BY seq",
        (table_id,),
    )
    events, previous = [], FIRST_HASH
    for payload, digest in stored:
        events.append(read_row(previous, payload, digest).event)
        previous = digest
    return [event for event in events if kind is None or event.HasField(kind)]


def rebuild(events):
    state = TableState(events[0].table_id)
    for event in events:
        evolve(state, event)
    return state
