"""What must hold of every tournament when a run is over, from the stored rows alone."""

from collections import Counter

from riverlog.log import FIRST_HASH, BrokenLog, check_row, unpack
from riverlog.tournament.rerun import Rerun
from riverlog.v1.events_pb2 import Event
from riverlog.v1.tournament_events_pb2 import TournamentEvent
from riverlog.v1.tournament_pb2 import Entry, TournamentListing
from tests.chaos.tournament_checks import parts, prizes_add_up, wallets_changed_once
from tests.simulator.stores.table import logs, stale_rows
from tests.simulator.stores.wallet import balances, transactions


def tournament_logs(database):
    found = {}
    for tournament_id, rows in logs(database, "tournament").items():
        digest, events = FIRST_HASH, found.setdefault(tournament_id, [])
        for row in rows:
            events += map(TournamentEvent.FromString, check_row(digest, row)[0])
            digest = row.hash
    return found


def check_tournaments(database, tables):
    """`tables` has each table's events."""
    yield from (f"Row {row} has a stale epoch." for row in stale_rows(database, "tournament"))
    yield from nobody_sat_twice(database)
    directed = set()
    for tournament_id, events in tournament_logs(database).items():
        own = {each.table_id for each in parts(events, "directed")}
        directed |= own
        for check in (
            rules_hold(events),
            logs_agree(events, {table_id: tables.get(table_id, []) for table_id in own}),
            ledger_agrees(database, events),
            lists_agree(database, events),
        ):
            yield from (f"Tournament {tournament_id}: {sentence}" for sentence in check)
    yield from (
        f"Table {each} has no tournament." for each in tables.keys() - directed if tables[each]
    )
    for account, balance in balances(database).items():
        if balance and account[0] in ("escrow", "prize_pool"):
            yield f"{account} still holds {balance:,} WIN."


def nobody_sat_twice(database):
    """The stand-in keeps all rows in the order of their commits, whatever the clocks say."""
    seats = Counter()
    for row in database.table("table.events").values():
        for event in map(Event.FromString, unpack(row)):
            seats[event.unseated.entrant.player_id] -= 1
            seats[player_id := event.seated.entrant.player_id] += 1
            if player_id and seats[player_id] > 1:
                yield f"Player {player_id} got a second seat, at {event.table_id}."
    yield from (f"Player {each} still sits." for each, count in seats.items() if each and count)


def rules_hold(events):
    rerun = Rerun(events[0].tournament_id)
    try:
        yield from (f"At {e.seq}, {fault}." for e in events if (fault := rerun.take(e)))
    except BrokenLog as error:
        yield f"Its log is broken: {error}."


def logs_agree(events, tables):
    heard = sorted(
        (h.table_id, h.seq, h.report.SerializeToString()) for h in parts(events, "heard")
    )
    reported = sorted(
        (table_id, event.seq, event.reported.SerializeToString())
        for table_id, logged in tables.items()
        for event in logged
        if event.HasField("reported")
    )
    if heard != reported:
        yield "What it heard is not what its tables reported."
    for table_id, logged in tables.items():
        obeyed = parts(logged, "obeyed")
        given = [each.directive for each in parts(events, "directed") if each.table_id == table_id]
        if obeyed != given[: len(obeyed)]:
            yield f"Table {table_id} did not obey what it was told."
    gone = [each.entrant for logged in tables.values() for each in parts(logged, "unseated")]
    come = [each.entrant for logged in tables.values() for each in parts(logged, "seated")]
    if sum(each.stack for each in gone) != sum(each.stack for each in come):
        yield "Its tables made or lost chips."
    if not parts(events, "cancel_ordered"):
        yield from prizes_add_up(events, {each.entry_id for each in come})


def ledger_agrees(database, events):
    tournament_id, plan = events[0].tournament_id, events[0].announced.plan
    changes = [
        (account[1], transaction.kind, amount)
        for transaction in transactions(database)
        if transaction.table_id == tournament_id
        for account, amount in transaction.entries
        if account[0] == "available"
    ]
    yield from wallets_changed_once(events, [c for c in changes if c[1] != "fee_refund"])
    placed = parts(events, "placed")
    shared_out = sum(each.place <= 1 for each in placed) if parts(events, "cancel_ordered") else 0
    if sum(c[2] for c in changes if c[1] == "fee_refund") != plan.fee * shared_out:
        yield "The fees that were refunded are not those of the entries that were still in."
    if balances(database).get(("rake", tournament_id), 0) != plan.fee * (len(placed) - shared_out):
        yield "The rake is not the fees."


def lists_agree(database, events):
    tournament_id = events[0].tournament_id
    row = database.table("tournament.listings")[tournament_id]
    if not TournamentListing.FromString(row.listing).ended_ms:
        yield "The list does not say that it has ended."
    listed = {
        row.entry_id: ((entry := Entry.FromString(row.entry)).place, entry.prize, row.settled)
        for row in database.table("tournament.entries").values()
        if row.tournament_id == tournament_id and not row.refunded
    }
    if listed != {p.entry_id: (p.place, p.prize, True) for p in parts(events, "placed")}:
        yield "Its players' results are not the log's."
