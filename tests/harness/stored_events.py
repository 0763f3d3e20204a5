"""What a stack has stored, read as its database's owner."""

from functools import reduce

import psycopg

from riverlog.cardroom.evolve import evolve
from riverlog.cardroom.state import TableState
from riverlog.log import FIRST_HASH, SEARCHED_KINDS, link, pack, read_row, unpack
from riverlog.v1.events_pb2 import Event
from riverlog_runtime.owned_log.store import Record

ROWS = """
    SELECT table_id, seq, event_count, hand, types, time_ms, payload, hash
    FROM riverlog_table.log_rows
"""
INSERT_ROW = """
    INSERT INTO riverlog_table.events
        (table_id, seq, event_count, hand, type, time, payload, hash, epoch)
    VALUES (%s, %s, %s, %s, %s, timestamptz 'epoch' + %s * interval '1 ms', %s, %s, 1)
"""
"""Takes a `Record`."""


def rows_of(stack, table_id):
    found = stack.sql(f"{ROWS} WHERE table_id = %s ORDER BY seq", (table_id,))
    return list(map(Record._make, found))


def events_of(stack, table_id, kind=None):
    """A table's events, with their hash chain checked."""
    events, previous = [], FIRST_HASH
    for row in rows_of(stack, table_id):
        events += [each.event for each in read_row(previous, row)]
        previous = row.hash
    return [event for event in events if kind is None or event.HasField(kind)]


def events_in(rows):
    """Of rows that `ROWS` has selected, unchecked."""
    return [Event.FromString(payload) for row in rows for payload in unpack(Record(*row))]


def count_query(kind):
    """SQL that counts the events of one of the kinds that rows name."""
    assert kind in SEARCHED_KINDS
    return f"""
        SELECT count(*) FROM riverlog_table.events, unnest(string_to_array(type, ' ')) kind
        WHERE kind = '{kind}'
    """


def row_of(previous_hash, events):
    """The row that a table would write for these events."""
    (packed, payloads), last = pack(events), events[-1]
    kinds = " ".join(k for event in events if (k := event.WhichOneof("kind")) in SEARCHED_KINDS)
    digest = reduce(link, payloads, previous_hash)
    return Record(
        last.table_id, last.seq, len(events), last.hand, kinds, last.time_ms, packed, digest
    )


def rewrite(stack, events, *, as_first_release=False):
    """Store these in place of their table's events, each in a row of its own, and chain them."""
    rows, digest = [], FIRST_HASH
    for event in events:
        row = row_of(digest, [event])
        if as_first_release:
            whole, kind = event.SerializeToString(), event.WhichOneof("kind")
            row = row._replace(event_count=None, types=kind, payload=whole)
        rows.append(row)
        digest = row.hash
    with psycopg.connect(stack.postgres_dsn) as connection:
        connection.execute("DELETE FROM riverlog_table.events WHERE table_id = %s", [row.log_id])
        connection.cursor().executemany(INSERT_ROW, rows)


def rebuild(events):
    state = TableState(events[0].table_id)
    for event in events:
        evolve(state, event)
    return state
