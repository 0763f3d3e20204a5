"""Each report finds what is planted for it."""

import random

import psycopg
import pytest

from riverlog.cardroom.dealer import Dealer
from riverlog.cardroom.state import TableState
from riverlog.cardroom.table import Table
from riverlog.fairness import deck
from riverlog.ids import partition_of
from riverlog.log import FIRST_HASH
from riverlog.v1 import events_pb2, game_pb2
from riverlog.v1.table_pb2 import Command
from riverlog_runtime.crypto.keys import KeyRing
from riverlog_runtime.crypto.sealing import DeckSeal, HoleCardSeal
from tests.audit.auditing import audit_json
from tests.cardroom.room import TIMING
from tests.harness.players import Game
from tests.harness.stored_events import INSERT_ROW, row_of


async def test_a_dumping_pair_ranks_first_among_honest_bots(simulated, join):
    giver, taker = await join(simulated), await join(simulated)
    simulated.cli("admin", "deposit", giver.id, 5_000_000, "--reference", "stolen")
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

    first, *others = audit_json(simulated, "flows")["flows"]
    assert (first["giver"]["player_id"], first["taker"]["player_id"]) == (giver.id, taker.id)
    assert len(others) == 9
    assert first["given"] - first["returned"] == sum(
        next(p["net"] for p in hand["players"] if p["profile"]["player_id"] == taker.id)
        for hand in audit_json(simulated, "search", "--table", game.id, "--limit", 200)["hands"]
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
def test_shuffle_flags_a_planted_bias_and_not_a_fair_deck(simulated, table_id, share, status):
    plant_table(simulated, table_id, share)
    report = audit_json(simulated, "shuffle", "--table", table_id, status=status)
    assert (report["hands"], report["biased"], len(report["positions"])) == (520, bool(status), 9)
    flagged = [
        (t["position"], t["most_frequent"]) for t in report["positions"] if t["p_value"] < 1e-4
    ]
    assert flagged == [("river", "As")] * status
