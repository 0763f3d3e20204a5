"""A tournament's hands can be found, its chips are in no sum of WIN, and its money is in all."""

import csv
import io
from zoneinfo import ZoneInfo

import pytest

from riverlog.v1.history_pb2 import HandFilter
from riverlog_audit.index.queries import Selection
from riverlog_audit.index.search import Search
from riverlog_audit.integrity.signals import Signals
from riverlog_audit.reports.chip_flows import rank_flows
from riverlog_audit.reports.period import Period
from riverlog_audit.reports.player_results import rake_shares, results_of
from riverlog_audit.reports.spreadsheet import takings_csv
from riverlog_audit.reports.takings import report_takings
from riverlog_cli.commands.admin.reports import _show_tournaments
from tests.audit.tournaments.stored_tournament import (
    BUY_IN,
    ENTRIES,
    FEE,
    FUNDING,
    GRANT,
    GUARANTEE,
    finished,
)
from tests.tournament.field import START_MS, TOURNAMENT_ID, player_id

EVERY_HAND = Selection(HandFilter(), None)
GRANTED, FEES = (ENTRIES + 1) * GRANT, ENTRIES * FEE


@pytest.fixture
async def rig(store, logs):
    rig = await store(logs)
    await rig.followed()
    return rig


def own(player, **asked):
    return Selection(HandFilter(player_id=player, **asked), [player])


async def test_its_hands_are_found_by_the_tournament_and_name_it(rig):
    search, hands = Search(rig.pool), sum(t.state.hands for t in finished().tables.values())
    found = await search.page(Selection(HandFilter(tournament_id=TOURNAMENT_ID), None), 200)
    assert [hand.summary.tournament_id for hand in found] == [TOURNAMENT_ID] * hands
    assert await search.page(own(player_id(1), tournament_id=TOURNAMENT_ID), 200)
    assert not await search.page(own(player_id(1), tournament_id="a" * 16), 200)


async def test_its_chips_are_in_no_result_flow_or_signal(rig):
    async def sums():
        signals = Signals()
        for entry in await Search(rig.pool).entries(EVERY_HAND, 200, None, newest_first=True):
            signals.add(entry)
        results = await results_of(rig.pool, own(player_id(1)))
        flows = await rank_flows(rig.pool, EVERY_HAND, 9)
        return list(map(bool, (results.hands, results.net, flows, signals._given)))

    assert await sums() == [False] * 4
    assert not (await rake_shares(rig.pool, EVERY_HAND, 0, 9)).shares
    rig.sql("UPDATE hands SET tournament_id = NULL")
    assert await sums() == [True] * 4


async def test_a_players_results_have_their_entries_and_prizes(rig):
    state = finished().state
    for number in range(ENTRIES + 1):
        results = await results_of(rig.pool, own(player_id(number)))
        entry = state.entry_of(player_id(number))
        expected = (1, BUY_IN + FEE, entry.prize) if entry else (0, 0, 0)
        told = results.tournament_entries, results.tournament_costs, results.tournament_prizes
        assert told == expected
    for asked in ({"to_ms": START_MS}, {"tournament_id": "a" * 16}, {"min_pot": 1}):
        assert not (await results_of(rig.pool, own(player_id(1), **asked))).tournament_entries


async def test_the_houses_report_agrees_with_the_ledger_during_and_after_it(rig, capsys):
    async def report(from_ms, to_ms):
        found = await report_takings(rig.pool, Period(from_ms, to_ms, ZoneInfo("UTC")))
        paid_in = found.deposits + found.grants + found.guarantees
        assert found.owed_before + paid_in - found.withdrawals - found.rake == found.owed_to_players
        return found

    middle_ms = finished().state.started_ms + 1
    during, after = await report(0, middle_ms), await report(middle_ms, rig.time_ms)
    assert (during.house_funding, during.rake) == (FUNDING, 0)
    assert during.house_balance == FUNDING - during.guarantees
    assert during.in_prize_pools == during.guarantees + ENTRIES * BUY_IN + FEES >= GUARANTEE
    assert during.owed_to_players == after.owed_before

    whole, overlay = await report(0, rig.time_ms), GUARANTEE - ENTRIES * BUY_IN
    [(in_wallets,)] = rig.sql("SELECT sum(balance) FROM accounts WHERE kind = 'available'")
    assert (whole.owed_before, whole.in_prize_pools, whole.hands) == (0, 0, 0)
    assert whole.owed_to_players == in_wallets == GRANTED + overlay - FEES
    assert (whole.guarantees, whole.house_balance) == (overlay, FUNDING - overlay)
    assert whole.rake == whole.tournament_fees == whole.rake_uncollected == FEES
    [day] = csv.DictReader(io.StringIO(takings_csv(whole)))
    columns = ("rake", "tournament_fees", "guarantees", "house_funding")
    assert [int(day[name]) for name in columns] == [FEES, FEES, overlay, FUNDING]
    _show_tournaments(whole)
    printed = " ".join(capsys.readouterr().out.split())
    assert f"Total {FEES} {overlay} {FUNDING:,}" in printed
