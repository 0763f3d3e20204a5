import json
import re
import signal
from pathlib import Path

import pytest
import yaml

from riverlog_table.metrics import Lag
from tests.harness.metrics_port import PROCESSES, get, port_of, samples, total
from tests.harness.players import Game
from tests.harness.waiting import eventually

ROOT = Path(__file__).parents[2]
GROUPS = yaml.safe_load((ROOT / "deploy/monitoring/alerts.yaml").read_text())["groups"]
RULES = [rule for group in GROUPS for rule in group["rules"]]
PANELS = json.loads((ROOT / "deploy/monitoring/dashboard.json").read_text())["panels"]
RUNBOOK = (ROOT / "docs/runbook.md").read_text("utf-8")

WORDS = {"and", "or", "unless", "offset"}
GROUPING = r"\b(?:by|on|without|ignoring) \(([^)]*)\)"
SELECTOR = r"\b([a-z_]\w*)\b(?!\s*\()(?:\{([^}]*)\})?"


def unknown_in(expression, template, exposed):
    """What a query, or the text shown beside it, names that no sample has."""
    unknown, labels = [], {"instance"}
    selectors = re.findall(
        SELECTOR, re.sub(rf"\[[^]]*\]|{GROUPING}|\bsum(?= by)|\bmax(?= by)", "", expression)
    )
    assert selectors
    for name, matchers in selectors:
        found = [sample.labels for sample in exposed if sample.name == name]
        labels.update(*found)
        if not found and name not in WORDS:
            unknown.append(name)
        for label, values in re.findall(r'(\w+)[=!~]+"([^"]*)"', matchers):
            unknown += set(values.split("|")) - {each.get(label) for each in found}
    named = re.findall(r"\w+", " ".join(re.findall(GROUPING, expression)))
    named += re.findall(r"\{\{ ?(?:\$labels\.)?(\w+)", template)
    return unknown + [label for label in named if label not in labels]


@pytest.fixture(scope="module")
def stack(start_stack):
    return start_stack(own_servers=True)


@pytest.fixture(scope="module")
def exposed(stack):
    """Before anybody has played: a series that appears late would hide its first change."""
    return [sample for name in PROCESSES for sample in samples(stack, name)]


def test_rules_and_panels_name_only_what_is_exposed(exposed):
    for rule in RULES:
        assert unknown_in(rule["expr"], rule["annotations"]["summary"], exposed) == [], rule
    for target in (target for panel in PANELS for target in panel["targets"]):
        assert unknown_in(target["expr"], target.get("legendFormat", ""), exposed) == [], target


def test_a_wrong_name_label_or_value_would_be_noticed(exposed):
    query = 'sum by (kind) (rate(riverlog_ready{component="bank"}[1m])) / riverlog_steady offset 1d'
    found = unknown_in(query, "{{ $labels.reason }} {{ $value }} {{component}}", exposed)
    assert found == ["bank", "riverlog_steady", "kind", "reason"]


def test_the_runbook_has_every_alert_and_every_metric(exposed):
    assert re.findall(r"^### (Riverlog\w+)$", RUNBOOK, re.M) == [rule["alert"] for rule in RULES]
    ours = {sample.name for sample in exposed if sample.name.startswith("riverlog_")}
    listed = re.findall(r"^\| `(riverlog_\w+)", RUNBOOK, re.M)
    assert set(listed) == {re.sub("_(bucket|sum|count)$", "", name) for name in ours}


async def test_the_metrics_follow_play_and_gain_no_series(stack, exposed, join):
    players = [await join(stack, name) for name in ("Ann Metric", "Bao Metric")]
    game = await Game.start(players, no_pauses=True)
    await players[0].record(game.id)
    for _ in range(3):
        await game.act("FOLD")
    await players[0].refused(game.id, "ALREADY_SEATED", take_seat={"buy_in": 20_000})

    def reads(process, name, **labels):
        return total(stack, process, f"riverlog_{process}_{name}", **labels)

    assert reads("gateway", "action_seconds_count") == reads("table", "hands_total") == 3
    assert reads("gateway", "action_seconds_sum") > 0
    assert reads("gateway", "streams") == reads("gateway", "watched_tables") == 1
    assert reads("gateway", "refusals_total", reason="ALREADY_SEATED") == 1
    assert reads("gateway", "reaches") == 5
    assert reads("table", "partitions") == 256
    assert 3 < reads("table", "commit_seconds_count") < reads("table", "commit_events_sum")
    count = "SELECT sum(event_count) FROM riverlog_table.events"
    await eventually(lambda: stack.sql(count) == [(reads("table", "commit_events_sum"),)])
    await eventually(lambda: reads("wallet", "transactions_total", kind="settlement") == 3)
    await eventually(lambda: reads("wallet", "escrow_win") == 40_000)
    await eventually(lambda: reads("audit", "events_verified_total"))
    assert (reads("wallet", "funded_sittings"), reads("table", "tables")) == (2, 1)

    now = [sample for name in PROCESSES for sample in samples(stack, name)]
    assert [sample[:2] for sample in now] == [sample[:2] for sample in exposed]
    pages = "".join(get(port_of(stack, name), "/metrics")[1] for name in PROCESSES)
    assert not any(private in pages for private in (game.id, players[0].id, "Ann Metric"))
    await game.cash_out()


async def test_lag_grows_while_the_wallet_and_nats_are_away_and_then_goes(stack, exposed, join):
    game = await Game.start([await join(stack), await join(stack)], no_pauses=True)
    turn = await game.turn()

    def lags():
        names = ("payout", "publish")
        return [total(stack, "table", f"riverlog_table_{name}_lag_seconds") for name in names]

    for name in ("wallet", "nats"):
        stack.kill(name, signal.SIGSTOP)
    try:
        act = {"turn": turn.id, "kind": "ACTION_KIND_FOLD"}
        await game.players[turn.seat].send(game.id, act=act)
        await eventually(lambda: min(lags()) > 0.5)
    finally:
        for name in ("wallet", "nats"):
            stack.kill(name, signal.SIGCONT)
    await game.cash_out()
    await eventually(lambda: lags() == [0, 0])


async def test_a_parked_table_and_one_that_cannot_be_loaded_are_counted(stack, exposed, join):
    game = await Game.start([await join(stack), await join(stack)], no_pauses=True)
    await game.turn()
    escrows = "UPDATE riverlog_wallet.accounts SET balance = 0 WHERE table_id = %s"
    stack.sql(escrows, [game.id])
    await game.act("FOLD")
    await eventually(lambda: total(stack, "table", "riverlog_table_parked_tables") == 1)
    assert total(stack, "table", "riverlog_logged_errors_total") > 0

    damage = "UPDATE riverlog_table.events SET hash = sha256('x') WHERE table_id = %s"
    stack.sql(damage, [game.id])
    stack.kill("table")
    await eventually(lambda: total(stack, "table", "riverlog_table_set_aside_tables") == 1)


def test_a_busy_table_that_keeps_up_has_no_lag_and_one_that_stalls_has():
    lag = Lag()
    assert [lag.sample([("busy", at, at + 5)], at) for at in (0, 10, 20)] == [0, 0, 0]
    assert [lag.sample([("busy", 24, at + 5)], at) for at in (30, 40)] == [10, 20]
    assert lag.sample([("busy", 45, 45)], 50) == lag.sample([], 60) == 0
