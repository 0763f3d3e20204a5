"""The operator's commands for tournaments, and the sit-and-go that `up` opens for its bots."""

import json
import re

import pytest

from riverlog.client import Client
from tests.harness.manual import blocks, shell
from tests.harness.waiting import eventually, wait_until

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def stack(start_stack):
    return start_stack("--tournament-replicas", 2, timing={"turn_ms": 600_000})


def admin(stack, *arguments, status=0):
    finished = stack.cli("admin", *arguments)
    assert finished.returncode == status, finished.stderr
    return finished.stderr or finished.stdout


def as_json(stack, *arguments):
    return json.loads(admin(stack, *arguments, "--json"))


def listed(stack, *options):
    return as_json(stack, "tournament", "list", *options)["tournaments"]


def test_the_manuals_commands_hold_a_guarantee_from_the_house(stack, tmp_path):
    shell(*blocks("admin.md", "Tournaments"), tmp_path, {"RIVERLOG_DATA_DIR": str(stack.data_dir)})
    wait_until(lambda: len(listed(stack)) == 2)
    assert as_json(stack, "house") == {"available": 4_000_000}
    take = ("withdraw-house", "--reference", "out", "--why", "Too much")
    assert admin(stack, *take, 4_000_001, status=2).startswith("NOT_ENOUGH_WIN")
    assert as_json(stack, *take, 4_000_000) == as_json(stack, *take, 4_000_000)
    assert "has 0 WIN" in admin(stack, "house")
    assert admin(stack, "payments").count("house funding") == 2

    plan = ("--name", "Big", "--buy-in", 1, "--starts", "1h", "--guarantee", 1, "--why", "New")
    assert "guarantee" in admin(stack, "tournament", "create", *plan, status=2).lower()


def test_a_file_is_announced_once_for_a_command_id_and_its_faults_are_named(stack, tmp_path):
    [text] = blocks("admin.md", "The plan", "toml")
    file = tmp_path / "plan.toml"
    file.write_text(text.replace('starts = "2h"', "entries = 3").replace('repeat = "7d"', ""))
    create = ("tournament", "create", file, "--why", "New")
    assert "INVALID_FIELD: late_entry_levels: " in admin(stack, *create, status=2)
    create += ("--late-entry-levels", 0, "--command-id", "once")
    made, again = as_json(stack, *create), as_json(stack, *create)
    assert made["tournament_id"] == again["tournament_id"]
    assert made["tournament"]["listing"]["plan"]["levels"][1]["break_ms"] == 300_000

    file.write_text(text.replace("small_blind = 50", "small_blind = 500"))
    assert "small_blind of level 2: " in admin(stack, *create[:5], status=2)
    assert re.search("^turbo: ", admin(stack, "tournament", "structures"), re.MULTILINE)


async def test_a_tournament_is_shown_paused_resumed_and_cancelled(stack):
    plan = ("--name", "[red]Duel", "--buy-in", 1_000, "--fee", 100, "--entries", 2, "--once")
    duel = as_json(stack, "tournament", "create", *plan, "--why", "New")["tournament_id"]

    def show():
        return admin(stack, "tournament", "show", duel.upper())

    assert "There are no entries." in show()
    async with Client(stack.grpc_address) as ann, Client(stack.grpc_address) as bao:
        for client, name in ((ann, "Ann"), (bao, "Bảo")):
            await client.register(name, "correct horse battery staple")
            await client.tournaments.enter(duel)
        await eventually(lambda: "2 of 2 entries at 1 table" in show())
        page = show()
        assert re.search(r"^Level 1: blinds \d+/\d+.*; \d+:\d\d left", page, re.MULTILINE)
        assert all(text in page for text in ("[red]Duel", "2,000 WIN for 1 place", "Bảo ("))
        assert len(as_json(stack, "tournament", "show", duel, "--limit", 1)["standings"]) == 1

        admin(stack, "tournament", "pause", duel, "--why", "Dispute")
        assert "running, paused" in show() and "the clock is stopped" in show()
        admin(stack, "tournament", "resume", duel, "--why", "Settled")
        assert "paused" not in show()
        admin(stack, "tournament", "cancel", duel, "--why", "Closing")
        await eventually(lambda: "All is paid out" in show())
        await eventually(lambda: duel in admin(stack, "tournament", "list", "--ended"))
        statement = admin(stack, "statement", "Ann")
        assert all(f" {kind} " in statement for kind in ("entry_taken", "prize", "fee_refund"))
    reasons = [action["why"] for action in as_json(stack, "log", "--limit", 3)["actions"]]
    assert reasons == ["Closing", "Settled", "Dispute"]


def test_up_keeps_one_sit_and_go_open_for_its_bots(start_stack):
    stack = start_stack("--bots", 2, welcome_grant=100_000)
    [first] = wait_until(lambda: listed(stack))
    plan = first["plan"]
    assert (plan["max_entries"], plan["buy_in"], plan["once"]) == (3, 5_000, False)
    stack.stop()
    stack.start()
    assert [each["tournament_id"] for each in listed(stack)] == [first["tournament_id"]]
    assert stack.sql("SELECT count(*) FROM riverlog_tournament.tables") == [(1,)]

    admin(stack, "tournament", "cancel", first["tournament_id"], "--why", "Enough")
    wait_until(lambda: not listed(stack))
    stack.stop()
    stack.start()
    [second] = wait_until(lambda: listed(stack))
    assert second["tournament_id"] != first["tournament_id"]
    stack.stop()


def test_up_opens_none_for_real_money(start_stack):
    stack = start_stack("--bots", 2, play_money=False)
    assert stack.sql("SELECT FROM riverlog_tournament.tables") == []
    assert "sit-and-go" not in stack.log("up")
    stack.stop()
