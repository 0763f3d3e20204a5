"""Tests whether the cards of the latest hands fell as a fair shuffle would have them."""

from riverlog.fairness.bias import Tally
from riverlog.v1 import audit_pb2 as pb
from riverlog_audit.history.hand_reader import HandReader
from riverlog_audit.index.queries import Selection
from riverlog_audit.index.search import IndexedHand, Search
from riverlog_runtime.postgres.database import Database

MAX_SHUFFLE_HANDS = 100_000

_HANDS_PER_SORT = 5_000
_HANDS_PER_READ = 100


async def measure_bias(
    database: Database, reader: HandReader, wanted: Selection
) -> pb.TestShuffleResponse:
    tally, hands, waiting = Tally(), 0, list[IndexedHand]()
    async for page in Search(database).pages(wanted, newest_first=True):
        waiting += page
        if (hands := hands + len(page)) >= MAX_SHUFFLE_HANDS:
            break
        if len(waiting) >= _HANDS_PER_SORT:
            await _count(reader, waiting, tally)
            waiting = []
    await _count(reader, waiting, tally)
    return tally.report()


async def _count(reader: HandReader, hands: list[IndexedHand], tally: Tally) -> None:
    """Table by table: in the order of time, each archived hand would cost a whole object."""
    hands = sorted(hands, key=lambda hand: (hand.summary.table_id, hand.last_seq))
    for start in range(0, len(hands), _HANDS_PER_READ):
        for hand in await reader.read(hands[start : start + _HANDS_PER_READ], None):
            tally.add([hand.hole_cards[p.seat] for p in hand.started.players], hand.runout)
