"""The database's owner changes the record, and the verifier says where."""

import json
import re
import urllib.request
from datetime import UTC, datetime
from itertools import pairwise

import psycopg
import pytest

from riverlog import ledger
from riverlog.holdem import DECK
from riverlog.v1.audit_pb2 import ReadEvidenceRequest
from riverlog.v1.audit_pb2_grpc import AuditServiceStub
from riverlog.v1.events_pb2 import Event
from riverlog.verifier.bundle import MAGIC, frame, read_bundle
from riverlog.verifier.verifier import FORMAT_VERSION, Verifier
from riverlog_cli.connection.staff import signed_in
from riverlog_runtime.crypto.keys import KeyRing
from tests.audit.auditing import audit, audit_json
from tests.audit.verify.recorded import rows_for
from tests.harness.servers import run_sql
from tests.harness.stack import riverlog
from tests.harness.stored_events import INSERT_ROW, count_query, events_of, rows_of
from tests.harness.waiting import eventually

EVENTS = "riverlog_table.events"
RESTORED = (
    EVENTS,
    "riverlog_table.tables",
    *(f"riverlog_wallet.{name}" for name in ("entries", "chain", "transactions")),
)


@pytest.fixture(scope="module")
def kept(simulated, tmp_path_factory):
    """The options that give `verify` the checkpoints and the key kept before any tampering."""
    folder = tmp_path_factory.mktemp("kept")
    (folder / "checkpoints").write_text(audit(simulated, "checkpoints"))
    (folder / "key").write_text(audit(simulated, "public-key"))
    return ["--checkpoints", folder / "checkpoints", "--public-key", folder / "key"]


def longest_table(stack):
    """How the hands fall to the tables is a matter of speed and cards."""
    return stack.sql(f"SELECT table_id FROM {EVENTS} GROUP BY 1 ORDER BY count(*) DESC")[0][0]


def moves_chips(event):
    """After an even split every net is 0, and there is neither a loser nor an entry to change."""
    return any(net.net for net in event.hand_settled.nets)


class Owner:
    """Tampers with one table and the ledger."""

    def __init__(self, stack, kept):
        self.stack, self.kept = stack, kept
        self.table = longest_table(stack)
        self.events = events_of(stack, self.table)
        self.ends = [row.seq for row in rows_of(stack, self.table)]

    def sql(self, query, *values):
        return self.stack.sql(query, values)

    def at(self, query, seq):
        self.sql(f"{query} WHERE table_id = %s AND seq = %s", self.table, seq)

    def first(self, condition):
        return next(event for event in self.events if condition(event))

    def row_near(self, seq):
        """The first and last events of the first row after that one."""
        return next((before + 1, last) for before, last in pairwise(self.ends) if before >= seq)

    def rewrite(self, old_up_to=0):
        """Store `events` as they now are, with every hash worked out again."""
        steps = [self.events[before:last] for before, last in pairwise([0, *self.ends])]
        rows = rows_for(steps, old_up_to)
        self.ends = [row.seq for row in rows]
        with psycopg.connect(self.stack.postgres_dsn) as connection:
            connection.execute(f"DELETE FROM {EVENTS} WHERE table_id = %s", (self.table,))
            connection.cursor().executemany(INSERT_ROW, rows)

    def transfer(self, transaction_id, kind, moves, table=None, number=None):
        """A transaction that balances, and that the ledger's own guards accept."""
        self.sql(
            "INSERT INTO riverlog_wallet.transactions VALUES (%s, 1, %s, 2, %s, 'x', 'x', %s, '')",
            *(transaction_id, number, kind, table),
        )
        self.sql(
            """
            INSERT INTO riverlog_wallet.entries
            SELECT %s, account_id, amount, position, player_id
            FROM unnest(%s::text[], %s::bigint[]) WITH ORDINALITY AS move (name, amount, position)
            JOIN riverlog_wallet.accounts USING (name)
            """,
            *(transaction_id, list(moves), list(moves.values())),
        )

    def rich_players(self):
        query = "SELECT name FROM riverlog_wallet.accounts ORDER BY balance DESC LIMIT 2"
        return [name for (name,) in self.sql(query)]

    def findings(self, *, with_kept=False):
        report = audit_json(self.stack, "verify", *(self.kept if with_kept else ()), status=1)
        assert report["ok"] is False
        return [(found["table"], found["seq"], found["reason"]) for found in report["findings"]]

    def caught(self, table, seq, words, **options):
        findings = self.findings(**options)
        assert any(f[:2] == (table, seq) and words in f[2] for f in findings), findings
        assert {found[0] for found in findings} <= {table, ""}, "another table was blamed"


@pytest.fixture
def owner(simulated, kept):
    """Puts everything back afterwards."""
    for number, table in enumerate((*RESTORED, "riverlog_wallet.accounts")):
        simulated.sql(f"CREATE TABLE riverlog_audit.was_{number} AS TABLE {table}")
    yield Owner(simulated, kept)
    with psycopg.connect(simulated.postgres_dsn) as connection:
        connection.execute("ALTER TABLE riverlog_wallet.entries DISABLE TRIGGER USER")
        for number, table in enumerate(RESTORED):
            was = f"riverlog_audit.was_{number}"
            connection.execute(
                f"DELETE FROM {table} t WHERE t NOT IN (SELECT w::text::{table} FROM {was} w)"
            )
        for number, table in reversed(list(enumerate(RESTORED))):
            was = f"riverlog_audit.was_{number}"
            connection.execute(
                f"INSERT INTO {table} TABLE {was} ON CONFLICT DO NOTHING; DROP TABLE {was}"
            )
        connection.execute(
            f"""
            UPDATE riverlog_wallet.accounts a SET balance = w.balance
            FROM riverlog_audit.was_{len(RESTORED)} w WHERE a.account_id = w.account_id;
            DROP TABLE riverlog_audit.was_{len(RESTORED)};
            ALTER TABLE riverlog_wallet.entries ENABLE TRIGGER USER
            """
        )


@pytest.fixture(params=["steps", "first release"])
def either(request, owner):
    """The owner of a table whose first hundred events are in rows of either form."""
    if request.param == "first release":
        owner.rewrite(old_up_to=100)
    return owner


def test_an_untouched_record_verifies_with_nothing_skipped(simulated, kept):
    [(events,)] = simulated.sql(f"SELECT sum(event_count) FROM {EVENTS}")
    [(hands,)] = simulated.sql(count_query("hand_settled"))
    assert audit_json(simulated, "verify", *kept) == {
        "ok": True,
        "tournaments": 0,
        "tables": len(simulated.report["table_ids"]),
        "hands": hands,
        "events": events,
        "escrow": 0,
        "findings": [],
        "replacements": [],
        "skipped": [],
        "scope": {"table": "", "from_ms": 0, "to_ms": 0},
    }
    assert audit_json(simulated, "findings")["findings"] == []


def test_the_audit_service_can_write_neither_log_nor_ledger(simulated):
    dsn = simulated.settings("audit")["RIVERLOG_POSTGRES_DSN"]
    for statement in (
        "DELETE FROM riverlog_table.log_rows",
        f"DELETE FROM {EVENTS}",
        "UPDATE riverlog_wallet.ledger_accounts SET balance = 0",
        "INSERT INTO riverlog_wallet.ledger_tables VALUES ('x')",
        "DELETE FROM looks",
        "TABLE riverlog_lobby.players",
    ):
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            run_sql(dsn, statement)


def test_checkpoints_hold_whichever_form_the_rows_have(owner):
    owner.rewrite(old_up_to=len(owner.events) // 2)
    assert audit_json(owner.stack, "verify", *owner.kept)["skipped"] == []


def test_a_changed_byte(either):
    first, last = either.row_near(50)
    flipped = "set_byte(payload, length(payload) - 1, get_byte(payload, length(payload) - 1) # 1)"
    either.at(f"UPDATE {EVENTS} SET payload = {flipped}", last)
    either.caught(either.table, first, "hash does not follow")


def test_a_payload_that_is_no_event(either):
    last = either.ends[0]
    either.at(f"UPDATE {EVENTS} SET payload = '\\xffff'", last)
    either.caught(either.table, 1, "not an event" if last == 1 else "does not hold events")


def test_a_removed_row(either):
    first, last = either.row_near(50)
    either.at(f"DELETE FROM {EVENTS}", last)
    either.caught(either.table, first, f"jumps from event {first - 1} to event {last + 1}")


def test_swapped_events(owner):
    owner.rewrite(old_up_to=100)
    for was, now in ((50, 10**9), (51, 50), (10**9, 51)):
        owner.at(f"UPDATE {EVENTS} SET seq = {now}", was)
    owner.caught(owner.table, 50, "belongs in another place")


def test_swapped_rows(owner):
    rows = [row for row in rows_of(owner.stack, owner.table) if row.event_count == 2]
    one, other = rows[3].seq, rows[4].seq
    for was, now in ((one, 10**9), (other, one), (10**9, other)):
        owner.at(f"UPDATE {EVENTS} SET seq = {now}", was)
    owner.caught(owner.table, one - 1, f"hash does not follow from events {one - 1} to {one}")


def test_a_tail_cut_before_a_kept_checkpoint(owner):
    *_, left, last = owner.ends
    owner.at(f"DELETE FROM {EVENTS}", last)
    owner.caught(owner.table, left + 1, f"ends at {left}, but checkpoint", with_kept=True)


def test_a_removed_table(owner):
    for table in (EVENTS, "riverlog_table.tables"):
        owner.sql(f"DELETE FROM {table} WHERE table_id = %s", owner.table)
    owner.caught(owner.table, 1, "is gone", with_kept=True)


def test_a_wrong_winner_with_the_chain_recomputed(owner):
    event = owner.first(moves_chips)
    winner = max(event.hand_settled.nets, key=lambda net: net.net)
    loser = min(event.hand_settled.nets, key=lambda net: net.net)
    winner.net, loser.net = winner.net - 1, loser.net + 1
    event.hand_settled.pots[0].winners[0].seat = loser.seat
    owner.rewrite()
    owner.caught(owner.table, event.seq, "payout is not what the rules give")


def test_a_swapped_card_with_the_chain_recomputed(owner):
    event = owner.first(lambda e: e.HasField("board_dealt"))
    hand = [e for e in owner.events if e.hand == event.hand]
    used = {card for e in hand for card in (*e.board_dealt.cards, *e.cards_shown.cards)}
    event.board_dealt.cards[0] = next(card for card in DECK if card not in used)
    owner.rewrite()
    owner.caught(owner.table, event.seq, "board is not the one that the committed deck gives")


def test_a_rewrite_that_breaks_no_rule_is_caught_by_the_checkpoint(owner):
    owner.first(lambda e: e.HasField("player_acted")).cause.command_id = "another"
    owner.rewrite()
    findings = owner.findings(with_kept=True)
    assert all(table == owner.table and "checkpoint" in reason for table, _, reason in findings)


def test_an_edited_balance(owner):
    player = owner.rich_players()[0]
    owner.sql("UPDATE riverlog_wallet.accounts SET balance = balance + 1 WHERE name = %s", player)
    owner.caught("", 0, f"the available account {player} holds")


def test_an_edited_settlement(owner):
    event = owner.first(moves_chips)
    owner.sql(
        """
        UPDATE riverlog_wallet.entries SET amount = -amount WHERE transaction_id =
            (SELECT transaction_id FROM riverlog_wallet.transactions
                WHERE kind = 'settlement' AND reference = %s)
        """,
        event.hand_settled.hand_id,
    )
    owner.caught(owner.table, event.seq, "differs from this settlement")


def test_escrow_left_behind_by_a_table_that_is_gone(owner):
    last = max(e.cashed_out.ledger_number for e in owner.events)
    [(sitting, amount)] = [
        (e.cashed_out.sitting_id, e.cashed_out.amount)
        for e in owner.events
        if e.cashed_out.ledger_number == last
    ]
    owner.sql("UPDATE riverlog_wallet.accounts SET balance = %s WHERE name = %s", amount, sitting)
    for table in (EVENTS, "riverlog_table.tables"):
        owner.sql(f"DELETE FROM {table} WHERE table_id = %s", owner.table)
    report = audit_json(owner.stack, "verify", status=1)
    reason = f"{amount:,} WIN are stranded in escrow: the log does not have the table"
    assert {"table": owner.table, "seq": 0, "reason": reason} in report["findings"]
    assert report["escrow"] == amount


@pytest.mark.parametrize("kind", ["deposit", "buy_in", "cash_out"])
def test_an_added_transfer_that_balances(owner, kind):
    giver, taker = owner.rich_players()
    table = None if kind == "deposit" else owner.table
    owner.transfer(10**9, kind, {giver: -5, taker: 5}, table, 10**6 if kind == "cash_out" else None)
    [(blamed, _, reason)] = owner.findings()
    assert (blamed, reason.split()[:2]) == (table or "", ["transaction", "1000000000"])


def test_a_deposit_slipped_in_before_a_kept_checkpoint(owner):
    player = owner.rich_players()[0]
    owner.transfer(10**9, "deposit", {player: 777, "": -777})
    [(last, last_id)] = owner.sql(
        "SELECT number, transaction_id FROM riverlog_wallet.chain ORDER BY number DESC LIMIT 1"
    )
    [(previous,)] = owner.sql("SELECT hash FROM riverlog_wallet.chain WHERE number = %s", last - 1)
    owner.sql("DELETE FROM riverlog_wallet.chain WHERE number = %s", last)
    for number, transaction_id in ((last, 10**9), (last + 1, last_id)):
        [fields] = owner.sql(
            """
            SELECT transaction_id, time_ms, amount, kind, player_id, actor, reference, note
            FROM riverlog_wallet.transactions JOIN riverlog_wallet.entries USING (transaction_id)
            WHERE transaction_id = %s AND player_id IS NOT NULL
            """,
            transaction_id,
        )
        previous = ledger.link_hash(previous, ledger.Link(number, *fields))
        owner.sql(
            "INSERT INTO riverlog_wallet.chain VALUES (%s, %s, %s)", number, fields[0], previous
        )
    [(table, seq, reason)] = owner.findings(with_kept=True)
    assert (table, seq) == ("", last)
    assert "cashier's chain, the history up to here is not the one that checkpoint" in reason


def test_a_caller_who_does_not_ask_for_rows_gets_each_event(simulated):
    table = longest_table(simulated)
    with signed_in("auditor", simulated.data_dir, None, None) as channel:
        answers = AuditServiceStub(channel).ReadEvidence(ReadEvidenceRequest())
        first, *records = [record for answer in answers for record in answer.records]
    verifier = Verifier(first.scope)
    for record in records:
        verifier.take(record)
    assert (first.scope.version, verifier.finish().findings) == (2, [])
    events = [Event.FromString(record.event.payload) for record in records]
    assert [event for event in events if event.table_id == table] == events_of(simulated, table)


def test_a_bundle_verifies_with_no_servers_and_holds_no_key(simulated, kept, tmp_path):
    table = longest_table(simulated)
    events = events_of(simulated, table)
    times = [events[len(events) * part // 3].time_ms for part in (1, 2)]
    start, end = (f"{datetime.fromtimestamp(ms / 1000, UTC):%Y-%m-%dT%H:%M:%S.%f}" for ms in times)
    within = sum(e.HasField("hand_settled") and times[0] <= e.time_ms < times[1] for e in events)
    scopes = {
        "table": (["--table", table], sum(e.HasField("hand_settled") for e in events)),
        "both": (["--table", table, "--from", start, "--to", end], within),
        "period": (["--from", start, "--to", end], None),
    }
    keys = [v for name, v in simulated.settings("audit").items() if name.endswith("_KEYS")]
    for name, (scope, hands) in scopes.items():
        audit(simulated, "bundle", tmp_path / name, *scope)
        data = (tmp_path / name).read_bytes()
        assert not any(key in data for ring in keys for key in KeyRing.parse(ring).keys.values())
        checked = riverlog("audit", "verify", "--bundle", name, *kept, "--json", cwd=tmp_path)
        report = json.loads(checked.stdout)
        assert (checked.returncode, report["findings"]) == (0, [])
        assert report["scope"]["from_ms"] == (0 if name == "table" else times[0])
        assert report["hands"] == hands if hands else report["hands"] > within

    with (tmp_path / "both").open("rb") as file:
        records = list(read_bundle(file.read))
    opening = next(r.opening_balances for r in records if r.HasField("opening_balances"))
    opening.escrow[next(iter(opening.escrow))] += 1
    changed = MAGIC + b"".join(map(frame, records))
    records[0].scope.version = FORMAT_VERSION + 1
    for data, status, words in (
        (changed, 1, "opening balances differ"),
        (changed[:-6], 2, "ends too soon"),
        (MAGIC + frame(records[0]), 2, "needs a newer release"),
        (b"PK\x03\x04", 2, "not a Riverlog bundle"),
    ):
        (tmp_path / "bad").write_bytes(data)
        checked = riverlog("audit", "verify", "--bundle", "bad", cwd=tmp_path)
        assert (checked.returncode, words in checked.stdout + checked.stderr) == (status, True)


def test_kept_files_are_read_however_they_were_saved_and_a_wrong_key_is_a_finding(
    simulated, kept, tmp_path
):
    for name in ("checkpoints", "key"):
        text = kept[1].with_name(name).read_text()
        (tmp_path / name).write_text(f"# mine\n{text}\n", "utf-16", newline="\r\n")
    options = ["--checkpoints", tmp_path / "checkpoints", "--public-key", tmp_path / "key"]
    assert audit_json(simulated, "verify", *options)["skipped"] == []
    (tmp_path / "key").write_text(KeyRing.generate().to_setting())
    assert "not signed by the public key" in audit(simulated, "verify", *options, status=1)
    (tmp_path / "checkpoints").write_text("\n[1]\n")
    assert "line 2" in audit(simulated, "verify", *options, status=2)


async def test_the_service_finds_tampering_by_itself_and_raises_its_metric(simulated, owner):
    metrics = simulated.settings("audit")["RIVERLOG_METRICS_ADDRESS"]

    def findings_metric():
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
            f"http://{metrics}/metrics"
        ) as answer:
            return float(re.search(rb"\nriverlog_audit_findings (\S+)", answer.read())[1])

    [(before,)] = simulated.sql("SELECT count(*) FROM riverlog_audit.findings")
    first, last = owner.row_near(77)
    owner.at(f"UPDATE {EVENTS} SET hash = sha256('x')", last)
    simulated.kill("audit")
    simulated.wait_ready()
    await eventually(lambda: findings_metric() > before)
    listed = audit_json(simulated, "findings", status=1)["findings"]
    assert (owner.table, first) in [(finding["table"], finding["seq"]) for finding in listed]
