"""The six promises, checked when a run is over. Each check yields a sentence for each breach.

A table has one history for each time that the database went back, and then its final one.
"""

from collections import Counter, defaultdict

from riverlog.cardroom.dealer import Dealer
from riverlog.cardroom.happenings import tell
from riverlog.log import FIRST_HASH, BrokenLog, read_row
from riverlog.v1.view_pb2 import Update
from riverlog.verifier.findings import Findings
from riverlog.verifier.rules import RulesCheck
from riverlog_runtime.crypto.sealing import DeckSeal
from tests.chaos.checks import commands_once, no_card_twice, no_time_outs
from tests.simulator.stores.table import logs, stale_rows
from tests.simulator.stores.wallet import balances, transactions

_DOUBT_LASTS_MS = 120_000


class History:
    def __init__(self, rows, earlier):
        """Rows that an `earlier` history has too are not read again."""
        shared = 0
        if earlier:
            pairs = enumerate(zip(rows, earlier.rows, strict=False))
            shared = next((at for at, (a, b) in pairs if a != b), min(len(rows), len(earlier.rows)))
        self.rows, self.shared = rows, rows[shared - 1].seq if shared else 0
        """How many events it shares with the earlier one."""
        self.events = earlier.events[: self.shared] if earlier else []
        self.told = earlier.told[: self.shared] if earlier else []
        """Each event as watchers are told it."""
        previous = rows[shared - 1].hash if shared else FIRST_HASH
        for row in rows[shared:]:
            for event, _, _ in read_row(previous, row):
                if event.seq != len(self.events) + 1:
                    raise BrokenLog(f"event {event.seq} is in place {len(self.events) + 1}")
                tell(update := Update(), [event])
                self.events.append(event)
                self.told.append(list(update.happenings))
            previous = row.hash

    def has(self, update):
        if update.last_seq > len(self.events):
            return False
        told = () if update.snapshot else self.told[update.first_seq - 1 : update.last_seq]
        return [happening for each in told for happening in each] == list(update.happenings)


def check_run(cluster, recorder, check_money=None, is_excused=lambda _table_id: False):
    """Returns how many hands were settled, those that were undone later too, and what is wrong.

    At a table that `is_excused`, players may have gone for good, and so be timed out.
    """
    database, wrong, final, hands = cluster.world.database, [], {}, 0
    steps, last = recorder.steps_back, logs(database)
    seal = DeckSeal(cluster.deck_keys)
    for table_id in sorted({*last, *recorder.updates, *(t for step in steps for t in step.before)}):
        histories = []
        try:
            for each in (*(step.before for step in steps), last):
                histories.append(History(each.get(table_id, []), histories and histories[-1]))
                for row in histories[-1].rows[-1:]:
                    recorder.digest.update(row.hash)
        except BrokenLog as error:
            wrong.append(f"Promise 5, table {table_id}: {error}.")
            continue
        for each in histories:
            hands += sum(event.HasField("hand_settled") for event in each.events[each.shared :])
        events = final[table_id] = histories[-1].events
        updates, lost = recorder.updates[table_id], [each.events for each in histories[:-1]]
        timely = [] if is_excused(table_id) else histories
        for promise, check in (
            (1, commands_once(events, recorder.answers[table_id], lost)),
            (1, shown_only_if_logged(histories, updates)),
            (3, recovered_only_in_doubt(events, steps)),
            (4, no_card_leaked(table_id, histories, updates, seal)),
            (4, no_seen_card_played(table_id, histories, updates, steps)),
            (5, rules_hold(table_id, events, seal)),
            (6, (line for each in timely for line in no_time_outs(each.events[each.shared :]))),
        ):
            wrong += [f"Promise {promise}, table {table_id}: {line}" for line in check]
    for (table_id, seq), epoch in stale_rows(database).items():
        wrong.append(f"Promise 1, table {table_id}: row {seq} has the stale epoch {epoch}.")
    if not wrong:
        wrong += [f"Promise 2: {line}" for line in (check_money or money_adds_up)(database, final)]
    return hands, wrong


def shown_only_if_logged(histories, updates):
    for _, update in updates:
        if update.last_seq and not any(history.has(update) for history in reversed(histories)):
            yield f"Events {update.first_seq} to {update.last_seq} were shown, and never committed."


def recovered_only_in_doubt(events, steps):
    times = [step.time_ms for step in steps if step.excuses_recovery]
    for event in events:
        is_recovery = event.HasField("deck_replaced") or event.hand_voided.doubt
        if is_recovery and not any(-10_000 < event.time_ms - at < _DOUBT_LASTS_MS for at in times):
            yield f"It recovered at {event.seq}, though its log cannot have lost anything."


def no_card_leaked(table_id, histories, updates, seal):
    """Each picture holds the viewer's own cards, and otherwise only what the log has turned up."""
    dealer = Dealer(table_id, None, seal, None)
    held, public = {}, defaultdict(dict)
    for history in histories:
        commitment = b""
        for at, event in enumerate(history.events):
            if event.HasField("hand_started"):
                commitment = (started := event.hand_started).commitment
                for index, player in enumerate(started.players if at >= history.shared else ()):
                    cards = dealer.hole_cards(started, event.hand, index)
                    held.setdefault((commitment, player.player_id), []).append(cards)
            for card in (*event.board_dealt.cards, *event.cards_shown.cards):
                public[commitment][card] = min(event.seq, public[commitment].get(card, event.seq))
    for player_id, update in updates:
        table, own = update.table, list(update.own.cards)
        if own and own not in held.get((table.hand.commitment, player_id), ()):
            yield f"{player_id} was sent cards that are not theirs at {update.last_seq}."
        turned_at = public[table.hand.commitment]
        shown = (card for seat in table.seats for card in seat.shown_cards)
        for card in (*table.hand.board, *table.hand.second_board, *shown):
            if turned_at.get(card, update.last_seq + 1) > update.last_seq:
                yield f"{card} was in the picture at {update.last_seq}, before it was turned up."


def no_seen_card_played(table_id, histories, updates, steps):
    for step, before, after in zip(steps, histories, histories[1:], strict=False):
        kept = step.kept.get(table_id, 0)
        shown = (u for _, u in updates if u.happenings and u.last_seq > kept)
        if len(after.events) > kept and any(before.has(u) and not after.has(u) for u in shown):
            if not kept:  # A tournament has opened it again, with decks of its own.
                if not any(event.HasField("deck_replaced") for event in after.events):
                    yield "It was opened again, and did not tell its watchers."
                continue
            # A new replica can restart a clock before an older one has told of the loss.
            since = [each for each in after.events[kept:] if not each.HasField("clock_restarted")]
            yield from no_card_twice(after.events[:kept] + since, [(kept, before.events[kept:])])


def rules_hold(table_id, events, seal):
    """The auditor's check: the rules give these events, and the committed decks these cards."""
    found, started = [], None
    rules = RulesCheck(table_id, Findings(found.append))
    for event in events:
        started = event.hand_started if event.HasField("hand_started") else started
        is_settled = event.HasField("hand_settled")
        rules.check(event, seal.open(started.hand_id, started.secret) if is_settled else None)
    return [f"At {finding.seq}, {finding.reason}." for finding in found]


def money_adds_up(database, final):
    """All have cashed out, so each wallet holds its grants and what the logs say that it won."""
    expected = Counter()
    for transaction in transactions(database):
        if transaction.kind in ("welcome_grant", "refill"):
            expected.update(dict(transaction.entries))
    for table_id, events in final.items():
        for event in events:
            if event.HasField("hand_started"):
                players = {each.seat: each.player_id for each in event.hand_started.players}
            for net in event.hand_settled.nets:
                expected["available", players[net.seat]] += net.net
            expected["rake", table_id] += event.hand_settled.rake
    held = balances(database)
    for account in sorted({*held, *expected}):
        if held.get(account, 0) != expected[account]:
            yield f"{account} holds {held.get(account, 0):,} WIN, not {expected[account]:,}."
