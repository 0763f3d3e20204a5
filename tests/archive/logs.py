"""Made-up logs: real chains of events, which follow no rules of poker."""

from random import Random

from riverlog.log import FIRST_HASH, link
from riverlog.v1.events_pb2 import Event
from riverlog_runtime.owned_log.store import Record
from tests.harness.stored_events import row_of

START_MS = 1_700_000_000_000


def made_up_log(table_id, count, seed=0, old_rows=5):
    """A row a second, of one to three events. The first rows are in the first release's form."""
    random, rows, seq, digest = Random(seed), [], 0, FIRST_HASH
    for number in range(count):
        size = 1 if number < old_rows else random.randint(1, 3)
        shared = {"table_id": table_id, "time_ms": START_MS + 1000 * number, "hand": number // 12}
        events = [Event(seq=seq + 1 + n, hand_voided={}, **shared) for n in range(size)]
        if number % 12 == 0:
            events[0].hand_started.hand_id = random.randbytes(8).hex()
        if number < old_rows:
            [event], payload = events, events[0].SerializeToString()
            columns = (event.hand, event.WhichOneof("kind"), event.time_ms, payload)
            rows.append(Record(table_id, event.seq, None, *columns, link(digest, payload)))
        else:
            rows.append(row_of(digest, events))
        seq, digest = rows[-1].seq, rows[-1].hash
    return rows
