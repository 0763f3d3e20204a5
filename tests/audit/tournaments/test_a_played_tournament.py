"""Bots play a tournament on a whole stack, which audits it meanwhile and archives its tables."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from riverlog.fairness.deck import commitment_of
from riverlog.fairness.proof import Status, check_proof
from riverlog.v1.history_pb2 import GetProofRequest
from riverlog.v1.history_pb2_grpc import HistoryServiceStub
from riverlog_cli.local.readiness import channel_to
from tests.audit.auditing import audit, audit_json
from tests.harness.waiting import wait_until

pytestmark = pytest.mark.long

_UNARCHIVED = """
    SELECT FROM riverlog_table.events
    WHERE strpos(type, 'reported') > 0
        AND table_id NOT IN (SELECT table_id FROM riverlog_table.log_objects)
"""
_UNSWEPT = "SELECT FROM riverlog_audit.sweeps WHERE started_ms < %s OR after_id IS NOT NULL"


@pytest.fixture(scope="module")
def stack(start_stack):
    stack = start_stack(
        own_servers=True, archive_after_s=1, checkpoint_interval_s=1, sweep_interval_s=3
    )
    with ThreadPoolExecutor() as threads:
        playing = threads.submit(stack.cli, "simulate", "--tournament", 14, "--seats", 4, "--json")
        while not playing.done():
            audit(stack, "verify")
    assert playing.result().returncode == 0, playing.result().stderr
    stack.tournament_id = json.loads(playing.result().stdout)["tournament_id"]
    audited = "SELECT FROM riverlog_tournament.tables WHERE audited"
    wait_until(lambda: stack.sql(audited))
    wait_until(lambda: not stack.sql(_UNARCHIVED))
    return stack


def test_nothing_is_found_once_its_tables_are_archived(stack, tmp_path):
    whole = audit_json(stack, "verify")
    assert (whole["tournaments"], whole["escrow"], len(whole["skipped"])) == (1, 0, 1)
    audit(stack, "bundle", tmp_path / "b", "--tournament", stack.tournament_id)
    bundled = audit_json(stack, "verify", "--bundle", tmp_path / "b")
    assert (bundled["events"], bundled["hands"]) == (whole["events"], whole["hands"])
    [(now_ms,)] = stack.sql("SELECT (extract(epoch FROM now()) * 1000)::bigint")
    wait_until(lambda: not stack.sql(_UNSWEPT, [now_ms]))
    assert stack.sql("SELECT reason FROM riverlog_audit.findings") == []


def test_its_hands_are_found_shown_proved_and_exported(stack, tmp_path):
    chosen = ("--tournament", stack.tournament_id)
    [hand] = audit_json(stack, "search", *chosen, "--limit", 1)["hands"]
    shown = audit_json(stack, "show", hand["hand_id"])
    assert shown["summary"] == hand
    assert stack.tournament_id == hand["tournament_id"] in audit(stack, "show", hand["hand_id"])
    assert audit_json(stack, "verify", "--table", hand["table_id"])["tournaments"] == 1
    token = (("authorization", f"Bearer {stack.staff_token('auditor')}"),)
    with channel_to(stack.record, "gateway") as channel:
        request = GetProofRequest(hand_id=hand["hand_id"])
        proof = HistoryServiceStub(channel).GetProof(request, metadata=token).proof
    cards = {each["seat"]: each["cards"] for each in shown["hole_cards"]}
    seen = {
        "seats": proof.seats,
        "hole_cards": cards,
        "board": shown["steps"][-1]["table"]["hand"]["board"],
    }
    assert check_proof(proof, commitment_of(proof.card_hashes), **seen).status is not Status.INVALID
    for form, name in (("phh", "hands.phhs"), ("ohh", "hands.ohh")):
        (tmp_path / name).write_text(audit(stack, "export", "--format", form, *chosen))
        assert stack.cli("replay", tmp_path / name).returncode == 0
    results = stack.cli("admin", "results", hand["players"][0]["profile"]["player_id"]).stdout
    assert "0 hands" in results and "Tournaments: entered 1 time" in results
