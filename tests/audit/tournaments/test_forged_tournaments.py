"""Forgeries whose hashes have been worked out again, and which the ledger has followed."""

import pytest

from riverlog.v1.events_pb2 import Directive, Entrant, TableReport
from riverlog.v1.tournament_events_pb2 import MoneyMoved
from riverlog.verifier.chips import ChipCheck
from riverlog.verifier.exchange import NO_TOURNAMENT
from tests.audit.tournaments.rig import listed, report_on
from tests.audit.tournaments.stored_tournament import entered, finished, logs_of
from tests.tournament.field import TOURNAMENT_ID


def each(log, kind):
    return [event for event in log if event.HasField(kind)]


def found_every_way(ways, log_id, words, seq=None):
    for findings in ways:
        assert any(
            blamed == log_id and words in reason and seq in (None, at)
            for blamed, at, reason in findings
        ), findings


def first_move(log):
    """The directive that seats the first entry to be lifted."""
    seating = (e for e in log if any(n.just_moved for n in e.directed.directive.seat.entrants))
    return next(seating, None)


async def test_two_places_that_were_swapped(store, logs):
    first, second, *_ = each(logs[TOURNAMENT_ID], "placed")
    first.placed.entry_id, second.placed.entry_id = second.placed.entry_id, first.placed.entry_id
    found_every_way(await (await store(logs)).every_way(), TOURNAMENT_ID, "place", first.seq)


async def test_a_prize_that_was_changed_everywhere(store, logs):
    log = logs[TOURNAMENT_ID]
    [closed] = each(log, "entry_closed")
    paid = [e.money_moved for e in log if e.money_moved.kind == MoneyMoved.KIND_PRIZE]
    placed = [e.placed for e in log if e.placed.prize]
    for index, change in ((0, 9), (-1, -9)):
        paid[index].amount += change
        placed[index].prize += change
        closed.entry_closed.prizes[placed[index].place - 1] += change
    found_every_way(await (await store(logs)).every_way(), TOURNAMENT_ID, "prizes", closed.seq)


async def test_a_prize_that_the_ledger_paid_to_another_player(store, logs):
    paid_by = logs_of(finished())[TOURNAMENT_ID]
    *_, one, other = (e for e in paid_by if e.money_moved.kind == MoneyMoved.KIND_PRIZE)
    a, b = one.money_moved, other.money_moved
    a.amount, b.amount = b.amount, a.amount
    ways = await (await store(logs, paid_by)).every_way()
    found_every_way(ways, TOURNAMENT_ID, "differs from this prize", one.seq)


async def test_a_move_to_another_table_than_the_rules_give(store, logs):
    move = first_move(logs[TOURNAMENT_ID])
    right_table = move.directed.table_id
    move.directed.table_id = next(t for t in logs if t not in (TOURNAMENT_ID, right_table))
    ways = await (await store(logs)).every_way()
    found_every_way(ways, TOURNAMENT_ID, "", move.seq)
    found_every_way(ways, right_table, "directives up to here")


async def test_a_stack_that_grew_between_tables(store):
    field = entered()
    while not first_move(field.log):
        field.step()
    first_move(field.log).directed.directive.seat.entrants[0].stack += 1
    field.send(table_id := first_move(field.log).directed.table_id)
    logs = logs_of(field)
    move = first_move(logs[TOURNAMENT_ID])
    found_every_way(await (await store(logs)).every_way(), TOURNAMENT_ID, "chips, and", move.seq)

    # Or only the table's log has the chips. It has not been heard since, so the sweep finds that.
    move.directed.directive.seat.entrants[0].stack -= 1
    rig = await store(logs)
    found_every_way([await rig.verified(), await rig.swept()], table_id, "directives up to here")


async def test_a_hand_that_the_tournament_heard_otherwise(store):
    """The tournament's own rules have nothing against it."""
    field = entered()
    while not any(e.reported.hand for waiting in field.reports.values() for e in waiting):
        field.step()
    field.deliver()
    logs = logs_of(field)
    heard = [e.heard for e in logs[TOURNAMENT_ID] if e.heard.report.hand][-1]
    richest, other = sorted(heard.report.stacks, key=lambda change: -change.after)[:2]
    richest.after, other.after = richest.after - 1, other.after + 1
    found_every_way(await (await store(logs)).every_way(), heard.table_id, "reports up to here")


async def test_a_report_that_is_not_what_happened_at_the_table(store, logs):
    table_id = list(logs)[1]
    report = next(e for e in logs[table_id] if e.reported.hand)
    report.reported.stacks[0].after += 1
    found_every_way(await (await store(logs)).every_way(), table_id, "what happened", report.seq)


async def test_an_entry_seated_with_other_chips_than_its_directive_gives(store, logs):
    table_id = list(logs)[1]
    seated = each(logs[table_id], "seated")[0]
    seated.seated.entrant.stack += 1
    found_every_way(await (await store(logs)).every_way(), table_id, "no directive", seated.seq)


async def test_a_directive_that_the_tournament_never_gave(store):
    field = entered()
    while not field.tables:
        field.step()
    field.deliver()
    table_id, table = next(iter(field.tables.items()))
    own = Directive(number=table.state.direction.obeyed + 1, mark=True)
    [obeyed, *_] = field.note(table_id, table.obey([own], field.now))
    rig = await store(logs_of(field))
    found_every_way([await rig.verified(), await rig.swept()], table_id, "not give", obeyed.seq)


async def test_a_table_with_no_tournament(store, logs):
    log = logs.pop(TOURNAMENT_ID)
    ways = await (await store(logs, log)).every_way()
    for table_id in logs:
        found_every_way(ways, table_id, NO_TOURNAMENT, 2)


@pytest.mark.parametrize("kept", [0, 30], ids=["gone", "cut short"])
async def test_a_table_that_lacks_what_was_heard_from_it(store, logs, kept):
    table_id = list(logs)[1]
    logs[table_id] = logs[table_id][:kept]
    rig = await store({log_id: log for log_id, log in logs.items() if log})
    found_every_way(await rig.every_way(), table_id, "heard a report that is not")


async def test_a_changed_row(store, logs):
    rig = await store(logs)
    rig.sql("UPDATE riverlog_tournament.events SET hash = sha256(hash) WHERE seq = event_count")
    found_every_way(await rig.every_way(), TOURNAMENT_ID, "hash does not follow", 1)


async def test_a_checkpoint_finds_a_tournament_that_was_rewritten_or_cut_short(store, logs):
    rig = await store(logs)
    await rig.sign()
    rig.time_ms += 1
    kept = [r.checkpoint for r in await rig.evidence() if r.HasField("checkpoint")]
    last = "(SELECT max(seq) FROM riverlog_tournament.events)"
    rig.sql(f"DELETE FROM riverlog_tournament.events WHERE seq = {last}")
    found_every_way([await rig.verified(), await rig.swept()], TOURNAMENT_ID, "log ends at")

    logs[TOURNAMENT_ID][0].announced.creator_id = "another"
    records = await (await store(logs)).evidence()
    assert report_on(records).findings == []
    found_every_way([listed(report_on(records, kept))], TOURNAMENT_ID, "checkpoint 1 signed")


async def test_win_that_is_left_in_the_pool_of_a_finished_tournament(store, logs):
    rig = await store(logs)
    rig.sql("UPDATE accounts SET balance = 3 WHERE kind = 'prize_pool'")
    words = "3 WIN are stranded in escrow: the tournament has ended"
    found_every_way([await rig.verified(), await rig.swept()], TOURNAMENT_ID, words)


@pytest.mark.parametrize(
    ("kind", "words"),
    [
        ("guarantee", "differs from this guarantee"),
        ("buy_in", "differs from this buy_in"),
        ("buy_in_return", "differs from this buy_in_return"),
        ("entry_taken", "differs from this entry_taken"),
        ("fees", "differs from this fees"),
        ("house_funding", "the cashier's chain"),
    ],
)
async def test_an_amount_that_was_changed_in_the_ledger(store, logs, kind, words):
    rig = await store(logs)
    first = "SELECT min(transaction_id) FROM transactions WHERE kind = %s"
    rig.sql(f"UPDATE entries SET amount = amount * 2 WHERE transaction_id = ({first})", (kind,))
    found_every_way(await rig.every_way(), "" if "cashier" in words else TOURNAMENT_ID, words)


def test_chips_come_only_from_a_paid_entry_and_are_in_one_place():
    chips, a = ChipCheck(100), Entrant(entry_id="a", stack=100)
    chips.paid_for("a")
    assert "nobody paid" in chips.seat("t", Entrant(entry_id="b", stack=100))
    assert chips.seat("t", a) is None
    assert "two places" in chips.seat("u", a)
    hand = TableReport(stacks=[{"entry_id": "a", "before": 100, "after": 105}])
    assert chips.report("u", hand) == "the hand changed the tournament's chips by +5"
