"""Tests whether the cards of the latest hands fell as a fair shuffle would have them."""

from riverlog.fairness.bias import Tally
from riverlog.v1 import audit_pb2 as pb
from riverlog_audit.history.hand_reader import HandReader
from riverlog_audit.index.queries import Selection
from riverlog_audit.index.search import Search
from riverlog_runtime.postgres.database import Database

MAX_SHUFFLE_HANDS = 100_000


async def measure_bias(
    database: Database, reader: HandReader, wanted: Selection
) -> pb.TestShuffleResponse:
    tally, hands = Tally(), 0
    async for page in Search(database).pages(wanted, newest_first=True):
        for hand in await reader.read(page, None):
            tally.add([hand.hole_cards[p.seat] for p in hand.started.players], hand.runout)
        if (hands := hands + len(page)) >= MAX_SHUFFLE_HANDS:
            break
    return tally.report()
