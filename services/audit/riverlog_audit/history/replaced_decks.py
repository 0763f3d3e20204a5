"""The decks that were committed for a hand and thrown away, which its proof must own up to."""

from riverlog.cardroom.hand_replay import FinishedHand
from riverlog.cardroom.proto_mapping import recovery_of
from riverlog.log import unpack
from riverlog.v1.events_pb2 import Event
from riverlog.v1.game_pb2 import Recovery
from riverlog_audit.history.hand_reader import reading
from riverlog_audit.index.search import Search
from riverlog_audit.log.source import LogSource, Stretch

_ROWS_PER_READ = 100


async def replacements_of(search: Search, source: LogSource, hand: FinishedHand) -> list[Recovery]:
    """Oldest first. A deck is committed when the hand before it starts, so they all follow that."""
    after_seq = await search.start_of_hand_before(hand.table_id, hand.number)
    last_seq, found = hand.events[0].seq - 1, list[Recovery]()
    with reading(hand.started.hand_id):
        while after_seq < last_seq:
            wanted = Stretch(hand.table_id, after_seq, last_seq)
            [rows] = await source.rows([wanted], _ROWS_PER_READ, ["deck_replaced"])
            events = (Event.FromString(payload) for row in rows for payload in unpack(row))
            found += [recovery_of(event) for event in events if event.HasField("deck_replaced")]
            after_seq = rows[-1].seq if len(rows) == _ROWS_PER_READ else last_seq
    # The index has no voided hand, so the stretch can hold the replacements of those too.
    return [recovery for recovery in found if recovery.hand_number == hand.number]
