"""A room where bots have played. RIVERLOG_AUDIT_HANDS is its size.

It verifies, other programs read its exports, and each report finds what is planted for it. They
share a module because the bots' play is most of their time.
"""

import io
import json
import random
import re
import tomllib
import warnings
from collections import Counter

import psycopg
import pytest
from pokerkit import HandHistory

from riverlog.cardroom.dealer import Dealer
from riverlog.cardroom.state import TableState
from riverlog.cardroom.table import Table
from riverlog.fairness import deck
from riverlog.ids import partition_of
from riverlog.log import FIRST_HASH
from riverlog.v1 import events_pb2, game_pb2
from riverlog.v1.game_pb2 import ACTION_KIND_BET, ACTION_KIND_RAISE
from riverlog.v1.table_pb2 import Command
from riverlog_runtime.crypto.keys import KeyRing
from riverlog_runtime.crypto.sealing import DeckSeal, HoleCardSeal
from tests.audit.auditing import audit, audit_json
from tests.cardroom.room import TIMING
from tests.harness.players import Game
from tests.harness.stored_events import INSERT_ROW, events_of, row_of

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def as_played(simulated):
    """What the auditor gets before anything is planted."""
    exports = {name: audit(simulated, "export", "--format", name) for name in ("phh", "pokerstars")}
    return {**exports, "verify": audit_json(simulated, "verify")}


@pytest.fixture(scope="module")
def stack(simulated, as_played):
    """The same room, to plant things in."""
    return simulated


def test_verify_finds_nothing_and_replay_agrees_with_every_export(simulated, as_played, tmp_path):
    report, phh = as_played["verify"], as_played["phh"]
    assert (report["findings"], report["escrow"]) == ([], 0)
    (tmp_path / "all.phhs").write_text(phh)
    lines = simulated.cli("replay", tmp_path / "all.phhs", "--json").stdout.splitlines()
    assert Counter(json.loads(line)["status"] for line in lines) == {"ok": report["hands"]}
    assert report["hands"] >= simulated.report["hands"]
    assert "??" not in phh


def test_an_export_of_what_does_not_exist_is_refused(simulated):
    export, table_id = ("export", "--format", "phh"), "a" * 16
    assert "TABLE_NOT_FOUND" in audit(simulated, *export, "--table", table_id, status=2)
    assert f"{table_id}-1" in audit(simulated, *export, "--hand", f"{table_id}-1", status=2)


def raised_after_two_all_ins(stack):
    """The hands where short all-ins may have reopened the betting, which pokerkit can miss."""
    found, all_ins = set(), Counter()
    for table in stack.report["table_ids"]:
        for event in events_of(stack, table, "player_acted"):
            if event.player_acted.kind in (ACTION_KIND_BET, ACTION_KIND_RAISE):
                hand_id = f"{table}-{event.hand}"
                if all_ins[hand_id] >= 2:
                    found.add(hand_id)
                all_ins[hand_id] += event.player_acted.all_in
    return found


@pytest.mark.parametrize("file_format", ["phh", "pokerstars"])
def test_pokerkit_reaches_our_finishing_stacks(simulated, as_played, file_format):
    split_pots = {
        event.hand_settled.hand_id: sum(len(pot.winners) - 1 for pot in event.hand_settled.pots)
        for table in simulated.report["table_ids"]
        for event in events_of(simulated, table, "hand_settled")
    }
    ours = list(tomllib.loads(as_played["phh"]).values())
    text = as_played[file_format]
    texts = re.split(r"^(?=\[\d+\]$|PokerStars Hand #)", text, flags=re.MULTILINE)[1:]
    disputed = raised_after_two_all_ins(simulated)
    odd_chips = 0
    for hand, text in zip(ours, texts, strict=True):
        if hand["_hand_id"] in disputed:
            continue
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # pokerkit warns of each fold where a check was free.
            if file_format == "phh":
                [history] = HandHistory.load_all(io.BytesIO(text.encode()))
            else:
                [history] = HandHistory.from_pokerstars(text, error_status=True)
            end = list(history)[-1]
        assert not end.status, hand["_hand_id"]
        # pokerkit gives all of a pot's odd chips to one winner, and merges pots before splitting.
        differences = [a - b for a, b in zip(end.stacks, hand["finishing_stacks"], strict=True)]
        assert sum(differences) == 0
        assert max(map(abs, differences)) <= split_pots[hand["_hand_id"]], hand["_hand_id"]
        odd_chips += any(differences)
    print(f"{len(ours)} hands: {len(disputed)} left out, and {odd_chips} differ by odd chips")


async def test_a_dumping_pair_ranks_first_among_honest_bots(stack, join):
    giver, taker = await join(stack), await join(stack)
    stack.cli("admin", "deposit", giver.id, 5_000_000, "--reference", "stolen")
    game = await Game.start([giver, taker], [100_000] * 2, no_pauses=True)
    await giver.send(game.id, set_auto_top_up={"to": 100_000})
    for _ in range(90):
        number = (await game.view()).hand.number
        while (hand := (await game.view()).hand).number == number:
            if not hand.turn.id:
                continue
            raising = next(
                (a for a in hand.turn.actions if a.kind == game_pb2.ACTION_KIND_RAISE), None
            )
            if hand.turn.seat == 2:
                await (game.act("ALL_IN") if hand.total_pot > 20_000 else game.check_or_call())
            elif raising and hand.total_pot <= 1_000 and raising.max_amount > 90_000:
                await game.act("RAISE", 90_000)
            else:
                await game.act("FOLD")

    first, *others = audit_json(stack, "flows")["flows"]
    assert (first["giver"]["player_id"], first["taker"]["player_id"]) == (giver.id, taker.id)
    assert len(others) == 9
    assert first["given"] - first["returned"] == sum(
        next(p["net"] for p in hand["players"] if p["profile"]["player_id"] == taker.id)
        for hand in audit_json(stack, "search", "--table", game.id, "--limit", 200)["hands"]
    )
    assert [hand["amount"] for hand in first["largest"]][:10] == [90_000] * 10


def plant_table(stack, table_id, favoured_share):
    """Store 520 hands. In a share of them the dealer draws secrets until the river is an ace."""
    settings, chance = stack.settings("table-0"), random.Random(5)

    class Crooked(Dealer):
        def commit(self, number):
            cheating = chance.random() < favoured_share
            while True:
                committed = super().commit(number)
                river = deck.dealing_order(committed.commitment, [])[8]
                if not cheating or self._committed[1][river] == "As":
                    return committed

    seals = [KeyRing.parse(settings[f"RIVERLOG_{name}_KEYS"]) for name in ("DECK", "HOLE_CARD")]
    table = Table(
        TableState(table_id),
        Crooked(table_id, chance.randbytes, DeckSeal(seals[0]), HoleCardSeal(seals[1])),
    )
    terms = {"stake": 2, "seats": 2, "min_buy_in": 20, "max_buy_in": 400}
    terms["timing"] = {**TIMING, "hand_pause_ms": 0}
    players, sit = ["a" * 16, "b" * 16], Command(id="sit", take_seat={"buy_in": 400})
    opened = events_pb2.TableOpened(settings=terms, creator_id=players[0])
    steps = [table.open(opened, sit, 1).events, table.command(players[1], sit, 1).events]
    steps += [table.hold_granted(hold_id, 1) for hold_id in list(table.state.holds)]
    for number in range(520):
        turn = table.state.hand.turn
        fold = Command(id=str(number), act={"turn": turn.id, "kind": game_pb2.ACTION_KIND_FOLD})
        steps.append(table.command(players[turn.seat - 1], fold, 1).events)
    rows = []
    for events in steps:
        rows.append(row_of(rows[-1].hash if rows else FIRST_HASH, events))
    with psycopg.connect(stack.postgres_dsn) as connection:
        connection.cursor().executemany(INSERT_ROW, rows)
        connection.execute(
            "INSERT INTO riverlog_table.tables (table_id, partition, retired)"
            " VALUES (%s, %s, true)",
            (table_id, partition_of(table_id)),
        )


@pytest.mark.parametrize(("table_id", "share", "status"), [("f" * 16, 0, 0), ("r" * 16, 0.1, 1)])
def test_shuffle_flags_a_planted_bias_and_not_a_fair_deck(stack, table_id, share, status):
    plant_table(stack, table_id, share)
    report = audit_json(stack, "shuffle", "--table", table_id, status=status)
    assert (report["hands"], report["biased"], len(report["positions"])) == (520, bool(status), 9)
    flagged = [
        (t["position"], t["most_frequent"]) for t in report["positions"] if t["p_value"] < 1e-4
    ]
    assert flagged == [("river", "As")] * status
