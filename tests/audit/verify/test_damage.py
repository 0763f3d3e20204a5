"""Rows that no release would write stop no service, and are named rather than died on.

The damage is not undone, so each test takes a table of its own.
"""

import json

import pytest

from riverlog.log import pack
from riverlog.v1.evidence_pb2 import SignedCheckpoint
from riverlog_audit.index.packing import pack_id
from tests.audit.auditing import audit, audit_json
from tests.harness.stored_events import events_in, events_of, rows_of
from tests.harness.waiting import eventually

pytestmark = pytest.mark.long

EVENTS = "riverlog_table.events"


@pytest.fixture(scope="module")
def stack(start_stack):
    stack = start_stack(timing={"idle_ms": 3_600_000}, checkpoint_interval_s=1)
    finished = stack.cli("simulate", "--tables", 4, "--hands", 100, "--json")
    assert finished.returncode == 0, finished.stderr
    longest_first = f"SELECT table_id FROM {EVENTS} GROUP BY 1 ORDER BY count(*) DESC"
    stack.tables = [table for (table,) in stack.sql(longest_first)]
    audit(stack, "checkpoints")
    return stack


def change(stack, table, seq, assignment, *values):
    query = f"UPDATE {EVENTS} SET {assignment} WHERE table_id = %s AND seq = %s"
    stack.sql(query, (*values, table, seq))


def row_with(stack, table, seq):
    return next(row for row in rows_of(stack, table) if row.seq >= seq)


def first_seq(row):
    return row.seq - row.event_count + 1


def findings(stack, *options):
    return audit_json(stack, "verify", *options, status=1)["findings"]


def test_a_transfer_under_a_table_with_no_name(stack):
    stack.sql("INSERT INTO riverlog_wallet.cursors VALUES (1, '')")
    stack.sql(
        "INSERT INTO riverlog_wallet.transactions"
        " VALUES (1000000, 1, 1, 2, 'cash_out', 'x', 'x', '', '')"
    )
    stack.sql(
        """
        INSERT INTO riverlog_wallet.entries
        SELECT 1000000, account_id, 15 - 10 * row_number() OVER (), row_number() OVER (), player_id
        FROM (SELECT * FROM riverlog_wallet.accounts ORDER BY balance DESC LIMIT 2) richest
        """
    )
    assert any("transaction 1000000" in found["reason"] for found in findings(stack))


def test_a_time_that_is_no_number(stack):
    table = stack.tables.pop()
    row = row_with(stack, table, 9)
    change(stack, table, row.seq, "time = 'infinity'")
    # The time is a part of each of the row's events, and so of its hash.
    found = findings(stack, "--table", table)[0]
    assert (found["seq"], "hash does not follow" in found["reason"]) == (first_seq(row), True)


async def test_an_event_moved_to_the_end_of_all_numbers(stack):
    table = stack.tables.pop()
    last = rows_of(stack, table)[-1]
    change(stack, table, last.seq, "seq = %s", 2**63 - 1)
    marked = "SELECT 1 FROM riverlog_audit.progress WHERE indexed_seq = %s"
    await eventually(lambda: stack.sql(marked, (2**63 - 1,)))
    assert (table, first_seq(last)) in [(found["table"], found["seq"]) for found in findings(stack)]


def test_a_hand_that_cannot_be_retold_is_named(stack):
    table = stack.tables.pop()
    audit(stack, "export", "--format", "phh", "--table", table)  # It waits for the index.
    row = row_with(stack, table, events_of(stack, table, "player_acted")[0].seq)
    events = events_in([row])
    next(event for event in events if event.HasField("player_acted")).player_acted.seat = 99
    change(stack, table, row.seq, "payload = %s", pack(events)[0])
    stack.sql(
        "UPDATE riverlog_audit.hands SET results = '\\xff' WHERE table_id = %s AND number = 2",
        (pack_id(table),),
    )
    for hand in (f"{table}-1", f"{table}-2"):
        for command in (("show",), ("export", "--format", "phh", "--hand")):
            assert f"Hand {hand} cannot be read" in audit(stack, *command, hand, status=2)


@pytest.mark.parametrize("damaged", [b"\xff", SignedCheckpoint(body=b"\xff").SerializeToString()])
def test_a_damaged_checkpoint_is_a_finding_and_signing_goes_on(stack, damaged):
    [(number,)] = stack.sql("SELECT max(number) FROM riverlog_audit.checkpoints")
    stack.sql(
        "UPDATE riverlog_audit.checkpoints SET signed = %s WHERE number = %s", (damaged, number)
    )
    stack.sql("DELETE FROM riverlog_audit.heads WHERE table_id = ''")
    assert json.loads(audit(stack, "checkpoints").splitlines()[-1])["number"] == number + 1
    assert any("not signed by" in found["reason"] for found in findings(stack))


async def test_a_job_that_cannot_go_on_says_so_and_the_service_stays(stack):
    pid = stack.pid("audit")
    stack.sql("UPDATE riverlog_audit.heads SET seq = -1 WHERE table_id = ''")
    listed = "SELECT 1 FROM riverlog_audit.findings WHERE reason LIKE 'signing%%'"
    await eventually(lambda: stack.sql(listed))
    assert stack.pid("audit") == pid


async def test_a_damaged_row_behind_a_snapshot_does_not_stop_the_table_service(stack):
    table = stack.tables.pop()
    [(snapshot_seq,)] = await eventually(
        lambda: stack.sql("SELECT seq FROM riverlog_table.snapshots WHERE table_id = %s", (table,))
    )
    settled = events_of(stack, table, "hand_settled")[0]
    assert settled.seq < snapshot_seq
    change(stack, table, row_with(stack, table, settled.seq).seq, "payload = '\\xff'")
    # As after an outage of NATS and the wallet, the new owner must read the log from far back.
    stack.sql(
        "UPDATE riverlog_table.tables SET published_seq = 0, paid_seq = 0 WHERE table_id = %s",
        (table,),
    )
    stack.kill("table-0")
    caught_up = """
        SELECT 1 FROM riverlog_table.tables
        WHERE table_id = %s AND published_seq >= %s AND paid_seq > 0
    """
    await eventually(lambda: stack.sql(caught_up, (table, snapshot_seq)))
