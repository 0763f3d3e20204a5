"""What must hold when a run is over. Each check yields a sentence for each thing that is wrong."""

import asyncio
import bisect
import json
import zlib
from collections import defaultdict

from riverlog.cardroom.happenings import tell
from riverlog.client import Client
from riverlog.v1 import errors_pb2, events_pb2, game_pb2, view_pb2
from tests.chaos import epochs
from tests.chaos.staff import create_staff
from tests.harness.stack import riverlog
from tests.harness.stored_events import count_query, events_of

_BUYS = ("take_seat", "top_up")
_MAY_CHANGE_NOTHING = (None, "answer_top_up", "set_straddle", "set_run_twice")
"""A late seed, a second yes and a preference that is so already are acknowledged and not logged."""
_TOO_LATE = (game_pb2.LEAVE_REASON_TOP_UP_TOO_LATE, game_pb2.LEAVE_REASON_SAT_OUT)
_ESCROW = "SELECT name, balance FROM riverlog_wallet.accounts WHERE kind = 'escrow' AND funded"


def lost_histories(events, losses):
    """The log as it stood before each step back. `losses` are the last seq kept and the rest."""
    return [events[:kept_seq] + lost for kept_seq, lost in losses if lost]


def places_of_commands(events):
    logged = defaultdict(list)
    for event in events:
        if event.HasField("cause"):
            logged[event.cause.player_id, event.cause.command_id].append(event.seq)
    return logged


def unsound_answers(events, answers):
    """An acknowledged command is logged where its answer says; a refused one never."""
    logged, unsound = places_of_commands(events), []
    for answer in answers:
        places = logged.get((answer.player_id, answer.command_id), [])
        if not answer.seq:
            # That the wallet refused a buy-in is logged too.
            sound = not places or answer.reason == errors_pb2.REASON_NOT_ENOUGH_WIN
        elif answer.kind in _BUYS:
            bought = events[answer.seq - 1].bought_in if answer.seq <= len(events) else None
            sound = places and bought and bought.hold_id == f"{answer.table_id}-{places[0]}"
        else:
            sound = places == [answer.seq] or (answer.kind in _MAY_CHANGE_NOTHING and not places)
        if not sound:
            unsound.append(answer)
    return unsound


def commands_once(events, answers, lost=()):
    """Only a step back of the database excuses an acknowledged command that is not in the log."""
    logged = places_of_commands(events)
    for (_, command_id), places in logged.items():
        if len(places) > 1:
            yield f"Command {command_id} is in the log at each of {places}."
    unsound = unsound_answers(events, answers)
    for history in lost:
        acknowledged = [answer for answer in unsound if answer.seq]
        unsound = [answer for answer in unsound if not answer.seq]
        unsound += unsound_answers(history, acknowledged)
    for answer in unsound:
        places = logged.get((answer.player_id, answer.command_id), [])
        yield f"The log has at {places} the command that got {answer}."


def sights_not_of(events, sights):
    told = view_pb2.Update()
    tell(told, events)
    places = [happening.seq for happening in told.happenings]
    parts = [happening.SerializeToString() for happening in told.happenings]

    def fits(sight):
        start, end = (bisect.bisect(places, seq) for seq in (sight.after_seq, sight.last_seq))
        checksum = zlib.crc32(b"".join(parts[start:end]))
        return sight.last_seq <= len(events) and checksum == sight.checksum

    return [sight for sight in sights if not fits(sight)]


def sights_whole(events, sights, lost=()):
    """A watcher saw each event once and in order, and saw one history, never parts of two."""
    recovered = any(event.HasField("deck_replaced") for event in events)
    for sight in sights:
        for where in sight.breaks:
            yield f"A watcher went {where}."
        if sight.began_again and not recovered:
            yield f"A watcher had to begin again at {sight.after_seq}."
    for history in (events, *lost):
        sights = sights_not_of(history, sights)
    for sight in sights:
        yield f"What a watcher saw from {sight.after_seq} to {sight.last_seq} is not the log."


def no_card_twice(events, losses):
    """After a loss, no hand goes on that had been dealt, and no deck is dealt that was known."""
    for kept_seq, lost in losses:
        if not lost:
            continue
        known = {e.deck_committed.commitment for e in (*events[:kept_seq], *lost)} - {b""}
        for event in events[kept_seq:]:
            if event.hand_started.commitment in known:
                yield f"The hand at {event.seq} was dealt from a deck from before a loss."
        kinds = (event.WhichOneof("kind") for event in events[kept_seq:])
        if next((kind for kind in kinds if kind != "hand_voided"), None) != "deck_replaced":
            yield f"Play went on after {kept_seq}, though what followed it was lost."


def no_needless_recovery(events, losses):
    """Any other fault, a synchronous failover included, leaves the hand and the deck alone."""
    steps_back = {kept_seq for kept_seq, _ in losses}
    for event in events:
        if event.HasField("deck_replaced") and not steps_back & {event.seq - 1, event.seq - 2}:
            yield f"The deck was replaced at {event.seq}, where the database had not gone back."


def no_time_outs(events):
    """Bots answer at once, so every time-out is our doing."""
    for event in events:
        if event.player_acted.origin == events_pb2.ORIGIN_TIME_OUT:
            yield f"Seat {event.player_acted.seat} was timed out at {event.seq}."
        if event.cashed_out.reason in _TOO_LATE:
            yield f"Seat {event.cashed_out.seat} was lost to a clock at {event.seq}."


def fresh_clocks(events, epoch_starts):
    """Most outages are shorter than a turn, so this shows what `no_time_outs` cannot."""
    in_turn, starts = False, set(epoch_starts)
    for event in events:
        kind = event.WhichOneof("kind")
        if kind == "rules_adopted":  # A newer release does this first.
            starts.add(event.seq + 1)
        elif in_turn and event.seq in starts and kind not in ("clock_restarted", "hand_voided"):
            yield f"The turn's clock ran on through the takeover at {event.seq}."
        in_turn = kind == "turn_started" or (
            in_turn and kind not in ("player_acted", "hand_voided")
        )


def no_stale_rows(cluster):
    for table_id, seq, epoch in cluster.sql(epochs.STALE_ROWS):
        yield f"Table {table_id}: row {seq} was appended under the stale epoch {epoch}."


def no_escrow(cluster):
    for sitting_id, amount in cluster.sql(_ESCROW):
        yield f"Sitting {sitting_id} still has {amount:,} WIN in escrow."


def no_tracebacks(cluster):
    """Faults are expected, so none should reach a service's log as a surprise."""
    for name in cluster.names:
        for line in cluster.log(name).splitlines():
            if "Traceback" in line or "Task was destroyed" in line:
                yield f"{name} logged {line[:300]} ... {line[-300:]}"


def losses_at(cluster, table_id):
    return [loss[table_id] for loss in cluster.databases.losses if table_id in loss]


def check_records(cluster, crowd):
    for table_id in crowd.table_ids:
        events = events_of(cluster, table_id)
        answers = [answer for answer in crowd.answers if answer.table_id == table_id]
        sights = [sight for sight in crowd.sights if sight.table_id == table_id]
        losses = losses_at(cluster, table_id)
        lost = lost_histories(events, losses)
        for check in (
            commands_once(events, answers, lost),
            sights_whole(events, sights, lost),
            no_card_twice(events, losses),
            no_needless_recovery(events, losses),
            no_time_outs(events),
            fresh_clocks(events, {seq for (seq,) in cluster.sql(epochs.STARTS, (table_id,))}),
        ):
            yield from (f"Table {table_id}: {sentence}" for sentence in check)
    yield from no_stale_rows(cluster)
    yield from no_escrow(cluster)
    yield from no_tracebacks(cluster)


async def auditor_token(cluster):
    password = await create_staff(cluster, "auditor")
    async with Client(cluster.grpc_address) as client:
        await client.sign_in("auditor", password)
        return client.access_token


async def audit_findings(cluster):
    """What `riverlog audit verify` finds."""
    arguments = ("audit", "verify", "--json", "--address", cluster.grpc_address)
    done = await asyncio.to_thread(riverlog, *arguments, token=await auditor_token(cluster))
    if done.returncode not in (0, 1):
        return [f"`audit verify` could not run: {done.stderr}"]
    report = json.loads(done.stdout)
    [(hands,)] = await cluster.fetch(count_query("hand_settled"))
    findings = [f"`audit verify` found {finding}." for finding in report["findings"]]
    if report["escrow"] != (held := sum(amount for _, amount in await cluster.fetch(_ESCROW))):
        findings.append(f"`audit verify` has {report['escrow']:,} WIN in escrow, not {held:,}.")
    if report["hands"] != hands:
        findings.append(f"`audit verify` checked {report['hands']:,} of {hands:,} hands.")
    return findings


async def check_all(cluster, crowd):
    records = asyncio.to_thread(lambda: list(check_records(cluster, crowd)))
    wrong, findings = await asyncio.gather(records, audit_findings(cluster))
    return [*crowd.errors, *wrong, *findings]
