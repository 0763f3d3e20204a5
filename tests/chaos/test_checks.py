"""The checks at the end of a round notice what they are there to notice."""

import pytest

from riverlog.cardroom.happenings import tell
from riverlog.log import pack
from riverlog.v1 import errors_pb2
from riverlog.v1.events_pb2 import Event
from riverlog.v1.view_pb2 import Update
from tests.chaos import checks
from tests.chaos.appends import append_of
from tests.chaos.bots import Answer, Sight
from tests.chaos.faults import FAULTS, draw


def acted(seq, command_id, **action):
    cause = {"player_id": "an", "command_id": command_id}
    return Event(seq=seq, cause=cause, player_acted={"seat": 1, **action})


def answer(command_id, seq, reason=0, kind="act"):
    return Answer("table", "an", command_id, kind, seq, reason)


def sight_of(events):
    sight = Sight("table", 0, 0)
    for event in events:
        update = Update(first_seq=event.seq, last_seq=event.seq)
        tell(update, [event])
        sight.take(update)
    return sight


LOG = [acted(1, "a"), acted(2, "b"), acted(3, "c")]


def test_a_sound_record_passes():
    answers = [answer("a", 1), answer("d", 0, errors_pb2.REASON_STALE_TURN)]
    assert not list(checks.commands_once(LOG, answers))
    assert not list(checks.sights_whole(LOG, [sight_of(LOG), sight_of(LOG[:2])]))
    assert not list(checks.no_time_outs(LOG))


@pytest.mark.parametrize(
    ("events", "answers"),
    [
        (LOG, [answer("lost", 2)]),
        (LOG, [answer("a", 2)]),
        (LOG, [answer("a", 0, errors_pb2.REASON_STALE_TURN)]),
        (LOG, [answer("a", 2, kind="top_up")]),
        ([*LOG, acted(4, "a")], []),
    ],
    ids=["lost", "elsewhere", "refused but logged", "not bought", "twice"],
)
def test_a_command_that_is_not_logged_as_answered_is_noticed(events, answers):
    assert list(checks.commands_once(events, answers))


@pytest.mark.parametrize(
    "seen",
    [LOG[::2], [*LOG, LOG[2]], [*LOG[:2], acted(3, "c", paid=5)], [*LOG, acted(4, "d")]],
    ids=["gap", "repeat", "other contents", "never committed"],
)
def test_a_watcher_who_did_not_see_the_log_is_noticed(seen):
    assert list(checks.sights_whole(LOG, [sight_of(seen)]))


def deck(seq, name):
    return Event(seq=seq, deck_committed={"commitment": name})


def dealt(seq, name):
    return Event(seq=seq, hand_started={"commitment": name})


KEPT = [deck(1, b"one"), dealt(2, b"one"), deck(3, b"two")]
LOST = [acted(4, "x"), dealt(5, b"two"), deck(6, b"three")]
RECOVERED = [*KEPT, Event(seq=4, hand_voided={}), Event(seq=5, deck_replaced={}), deck(6, b"new")]


def test_a_step_back_excuses_only_what_it_dropped():
    lost = checks.lost_histories(RECOVERED, [(3, LOST)])
    assert not list(checks.commands_once(RECOVERED, [answer("x", 4)], lost))
    assert list(checks.commands_once(RECOVERED, [answer("y", 4)], lost))
    assert not list(checks.sights_whole(RECOVERED, [sight_of(KEPT + LOST)], lost))
    assert list(checks.sights_whole(RECOVERED, [sight_of([*KEPT, LOST[0], *RECOVERED[4:]])], lost))


def test_a_seen_card_that_is_dealt_again_is_noticed():
    assert not list(checks.no_card_twice([*RECOVERED, dealt(7, b"new")], [(3, LOST)]))
    assert list(checks.no_card_twice([*RECOVERED, dealt(7, b"two")], [(3, LOST)]))
    assert list(checks.no_card_twice([*KEPT, acted(4, "the hand goes on")], [(3, LOST)]))


def test_a_deck_that_is_replaced_for_nothing_is_noticed():
    assert not list(checks.no_needless_recovery(RECOVERED, [(3, [])]))
    assert list(checks.no_needless_recovery(RECOVERED, []))


def test_a_time_out_is_noticed():
    assert list(checks.no_time_outs([Event(cashed_out={"reason": "LEAVE_REASON_SAT_OUT"})]))
    assert list(checks.no_time_outs([acted(1, "", origin="ORIGIN_TIME_OUT")]))


def test_a_clock_that_runs_on_through_a_takeover_is_noticed():
    turn, restart = Event(seq=1, turn_started={}), Event(seq=2, clock_restarted={})
    assert not list(checks.fresh_clocks([turn, restart, acted(3, "a")], {1, 2}))
    assert list(checks.fresh_clocks([turn, acted(2, "a")], {1, 2}))


def test_a_seed_gives_the_same_faults_again_and_leaves_none_out():
    groups = draw(7, len(FAULTS))
    assert groups == draw(7, len(FAULTS)) != draw(8, len(FAULTS))
    assert {fault for group in groups for fault in group} == set(FAULTS)


def test_an_append_is_known_by_any_event_of_its_row():
    long = Event(table_id="t", seq=2, time_ms=1, deck_committed={"commitment": bytes(300)})
    payload, _ = pack([Event(table_id="t", seq=1, time_ms=1, sat_out={"seat": 1}), long])
    kinds = ("sat_out", "deck_committed", "sat_in")
    assert [append_of(kind)(b"sat_in\xc4" + payload) for kind in kinds] == [True, True, False]
