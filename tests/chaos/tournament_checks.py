"""What must hold of every tournament at the end, judged from the logs and the ledger alone."""

from collections import Counter, defaultdict
from itertools import pairwise

from riverlog.log import unpack
from riverlog.v1.tournament_events_pb2 import TournamentEvent
from riverlog_runtime.owned_log.store import Record
from tests.harness.stored_events import events_of

_ROWS = """
    SELECT table_id, seq, event_count, hand, types, time_ms, payload, hash
    FROM riverlog_tournament.log_rows ORDER BY table_id, seq
"""
_WALLET_CHANGES = """
    SELECT a.name, t.kind, e.amount FROM riverlog_wallet.transactions t
    JOIN riverlog_wallet.entries e USING (transaction_id)
    JOIN riverlog_wallet.accounts a USING (account_id)
    WHERE t.table_id = %s AND a.kind = 'available'
"""
_BALANCES = """
    SELECT kind, sum(balance)::bigint FROM riverlog_wallet.accounts WHERE table_id = %s GROUP BY 1
"""


def logs_of(cluster):
    """Each tournament's events, by its id."""
    logs = defaultdict(list)
    for row in map(Record._make, cluster.sql(_ROWS)):
        logs[row.log_id] += map(TournamentEvent.FromString, unpack(row))
    return logs


def parts(events, kind):
    return [getattr(event, kind) for event in events if event.HasField(kind)]


def held_entries(events):
    """The player of each entry that the wallet held the WIN for."""
    held = {answer.hold_id for answer in parts(events, "hold_answered") if answer.held}
    return {
        entry_id: event.entry_requested.player_id
        for event in events
        if event.HasField("entry_requested")
        and (entry_id := f"{event.tournament_id}-{event.seq}") in held
    }


def table_logs(cluster, events):
    table_ids = {directed.table_id for directed in parts(events, "directed")}
    return [events_of(cluster, table_id) for table_id in sorted(table_ids)]


def sittings(tables):
    """Each as its player, entry, first time and last time, which is None if it never ended."""
    for events in tables:
        seated = {}
        for event in events:
            if event.HasField("seated"):
                entrant = event.seated.entrant
                seated[event.seated.seat] = entrant.player_id, entrant.entry_id, event.time_ms
            elif event.HasField("unseated"):
                yield *seated.pop(event.unseated.seat), event.time_ms
        yield from ((*sitting, None) for sitting in seated.values())


def nobody_sat_twice(tables):
    spans = defaultdict(list)
    for player_id, _, first_ms, last_ms in sittings(tables):
        if last_ms is None:
            yield f"Player {player_id} still has a seat."
        else:
            spans[player_id].append((first_ms, last_ms))
    for player_id, times in spans.items():
        for (_, left_ms), (sat_ms, _) in pairwise(sorted(times)):
            if sat_ms < left_ms:
                yield f"Player {player_id} had two seats at {sat_ms}."


def prizes_add_up(events, seated_entries):
    """For a tournament that nobody cancelled in play."""
    plan, placed = events[0].announced.plan, parts(events, "placed")
    if not parts(events, "ended"):
        yield "It has not ended."
    if sorted(each.entry_id for each in placed) != sorted(seated_entries):
        yield f"{len(seated_entries)} entries were seated, but not each is placed once."
    pool = max(len(seated_entries) * plan.buy_in, plan.guarantee) if seated_entries else 0
    if (paid := sum(each.prize for each in placed)) != pool:
        yield f"The prizes come to {paid:,} WIN, and not to {pool:,}."


def wallets_changed_once(events, changes):
    """`changes` has the player, the kind and the amount of each entry in a wallet."""
    plan, players = events[0].announced.plan, held_entries(events)
    price, prizes = plan.buy_in + plan.fee, {p.entry_id: p.prize for p in parts(events, "placed")}
    due = Counter()
    for entry_id, player_id in players.items():
        due[player_id, "buy_in", -price] += 1
        if entry_id not in prizes:
            due[player_id, "buy_in_return", price] += 1
        elif prizes[entry_id]:
            due[player_id, "prize", prizes[entry_id]] += 1
    for change in due - Counter(changes):
        yield f"The ledger lacks {change}."
    for change in Counter(changes) - due:
        yield f"The ledger has {change} once too often."


def only_fees_are_left(events, balances):
    fees = events[0].announced.plan.fee * len(parts(events, "placed"))
    left = {kind: amount for kind, amount in balances if amount}
    if left != ({"rake": fees} if fees else {}):
        yield f"Its accounts hold {left}, where only fees of {fees:,} WIN should be left."


def results_stand(events, results):
    placed = {each.entry_id: (each.place, each.prize) for each in parts(events, "placed")}
    for entry in results:
        if placed.get(entry.entry_id, (0, 0)) != (entry.place, entry.prize):
            yield f"Entry {entry.entry_id} was told of a place or prize that is not the log's."


def check_tournament(cluster, events, results=()):
    tournament_id, tables = events[0].tournament_id, table_logs(cluster, events)
    for check in (
        prizes_add_up(events, {entry_id for _, entry_id, *_ in sittings(tables)}),
        wallets_changed_once(events, cluster.sql(_WALLET_CHANGES, (tournament_id,))),
        only_fees_are_left(events, cluster.sql(_BALANCES, (tournament_id,))),
        nobody_sat_twice(tables),
        results_stand(events, [each for each in results if each.tournament_id == tournament_id]),
    ):
        yield from (f"Tournament {tournament_id}: {sentence}" for sentence in check)


def check_tournaments(cluster, results):
    logs = logs_of(cluster).values()
    if not any(parts(events, "placed") for events in logs):
        yield "No tournament was played."
    for events in logs:
        yield from check_tournament(cluster, events, results)


def counts_of(cluster):
    logs = logs_of(cluster).values()
    events = [event for log in logs for event in log]
    return {
        "tournaments played": len(parts(events, "started")),
        "tournaments with too few entries": len(parts(events, "cancel_ordered")),
        "entries placed": len(parts(events, "placed")),
        "entries withdrawn": len(parts(events, "entry_withdrawn")),
        "entries made after the start": sum(map(_late_entries, logs)),
        "moves between tables": sum(len(heard.report.lifted) for heard in parts(events, "heard")),
    }


def _late_entries(events):
    start = next((event.seq for event in events if event.HasField("started")), len(events))
    return sum(answer.held for answer in parts(events[start:], "hold_answered"))
