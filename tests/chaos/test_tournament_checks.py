"""The checks of tournaments notice what they are there to notice."""

import pytest

from riverlog.v1.events_pb2 import Event
from riverlog.v1.tournament_events_pb2 import TournamentEvent
from riverlog.v1.tournament_pb2 import Entry
from tests.chaos import tournament_checks as checks

KINDS = [
    {"announced": {"plan": {"buy_in": 100, "fee": 10, "guarantee": 250}}},
    *({"entry_requested": {"player_id": name}} for name in ("an", "binh", "chi")),
    *({"hold_answered": {"hold_id": f"t-{seq}", "held": True}} for seq in (2, 3, 4)),
    {"placed": {"entry_id": "t-3", "place": 2}},
    {"placed": {"entry_id": "t-2", "place": 1, "prize": 250}},
    {"ended": {}},
]
LOG = [TournamentEvent(tournament_id="t", seq=seq, **kind) for seq, kind in enumerate(KINDS, 1)]
SEATED = {"t-2", "t-3"}
CHANGES = [
    *((name, "buy_in", -110) for name in ("an", "binh", "chi")),
    ("chi", "buy_in_return", 110),
    ("an", "prize", 250),
]


def sitting(first_ms, last_ms):
    seat = {"seat": 1, "entrant": {"player_id": "an"}}
    return [Event(time_ms=first_ms, seated=seat), Event(time_ms=last_ms, unseated=seat)]


def test_a_sound_tournament_passes():
    assert not list(checks.prizes_add_up(LOG, SEATED))
    assert not list(checks.wallets_changed_once(LOG, CHANGES))
    assert not list(checks.only_fees_are_left(LOG, [("escrow", 0), ("rake", 20)]))
    assert not list(checks.nobody_sat_twice([sitting(5, 9), sitting(1, 5)]))
    assert not list(checks.results_stand(LOG, [Entry(entry_id="t-2", place=1, prize=250)]))


@pytest.mark.parametrize(
    "check",
    [
        lambda: checks.prizes_add_up(LOG[:-1], SEATED),
        lambda: checks.prizes_add_up([*LOG, LOG[-3]], SEATED),
        lambda: checks.prizes_add_up([*LOG[:-2], LOG[-1]], {"t-3"}),
        lambda: checks.wallets_changed_once(LOG, [*CHANGES, CHANGES[-1]]),
        lambda: checks.wallets_changed_once(LOG, CHANGES[:-1]),
        lambda: checks.only_fees_are_left(LOG, [("prize_pool", 1), ("rake", 20)]),
        lambda: checks.nobody_sat_twice([sitting(1, 5), sitting(4, 9)]),
        lambda: checks.nobody_sat_twice([sitting(1, 5)[:1]]),
        lambda: checks.results_stand(LOG, [Entry(entry_id="t-3", place=1)]),
    ],
    ids=[
        *("not ended", "placed twice", "pool not paid", "paid twice", "not paid", "WIN left"),
        *("two seats", "still seated", "another place"),
    ],
)
def test_a_fault_is_noticed(check):
    assert list(check())
