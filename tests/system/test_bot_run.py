"""After bots have played on two replicas, the log, the ledger and the live tables agree."""

import json
from collections import Counter

import pytest

from riverlog.cardroom.views import picture_of
from riverlog_table.log.snapshots import decode_state
from tests.harness.players import Game
from tests.harness.stored_events import events_of, rebuild
from tests.harness.waiting import eventually

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def stack(start_stack):
    return start_stack("--table-replicas", "2")


@pytest.fixture(scope="module")
def report(stack):
    """The sums of as many runs as it takes for the cards to bring five side pots."""
    sums = Counter()
    while sum(len(hand.pots) > 1 for hand in settled_hands(stack)) < 5:
        finished = stack.cli("simulate", "--tables", "8", "--hands", "240", "--seed", "1", "--json")
        assert finished.returncode == 0, finished.stderr
        sums.update({name: json.loads(finished.stdout)[name] for name in ("hands", "errors")})
    return sums


def settled_hands(stack):
    return [e.hand_settled for t in table_ids(stack) for e in events_of(stack, t, "hand_settled")]


def table_ids(stack):
    return [table_id for (table_id,) in stack.sql("SELECT table_id FROM riverlog_table.tables")]


def test_the_report_counts_what_the_log_holds(stack, report):
    assert report["errors"] == 0
    assert len(settled_hands(stack)) >= report["hands"] >= 240
    held = "SELECT sum(balance), sum(balance) FILTER (WHERE kind = 'escrow') FROM {}.accounts"
    assert stack.sql(held.format("riverlog_wallet")) == [(0, 0)]
    assert stack.sql("SELECT sum(amount) FROM riverlog_wallet.entries") == [(0,)]
    owners = stack.sql("SELECT count(*) FROM riverlog_table.leases GROUP BY replica_id")
    assert owners == [(128,), (128,)]


async def test_every_table_rebuilt_from_its_events_alone_is_the_live_table(stack, report, join):
    players = [await join(stack) for _ in range(3)]
    in_mid_hand = await Game.start(players)
    await in_mid_hand.act("RAISE", 2_000)
    spectator = await join(stack)
    codes = dict(stack.sql("SELECT table_id, invitation_code FROM riverlog_lobby.tables"))
    for table_id in table_ids(stack):
        live = await spectator.look(table_id, codes[table_id])
        for seat in live.table.seats:
            seat.name, seat.bot = "", False
        rebuilt = rebuild(events_of(stack, table_id)[: live.last_seq])
        assert picture_of(rebuilt).update.table == live.table
    # A snapshot is the owner's whole state, with the parts that no view shows.
    query = "SELECT table_id, seq, state FROM riverlog_table.snapshots"
    for table_id, seq, state in await eventually(lambda: stack.sql(query)):
        assert rebuild(events_of(stack, table_id)[:seq]) == decode_state(state)
    await in_mid_hand.cash_out()
