"""Tournaments, as a player and an operator at a browser see them."""

import asyncio
import os
import re
import time
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import pytest
from playwright.async_api import TimeoutError as PageTimeout
from playwright.async_api import expect

from riverlog.client import Refusal
from riverlog.v1 import game_pb2 as game
from riverlog.v1.tournament_pb2 import TournamentPlan
from tests.browser.looks import DESKTOP, SIZES, UPRIGHT, axe_faults, layout_faults
from tests.browser.playing import UNHURRIED_MS
from tests.browser.staging import open_as
from tests.browser.test_console import act, fill, go
from tests.harness.office import STRONG_PASSWORD, new_staff, operator_of
from tests.harness.waiting import eventually

pytestmark = [pytest.mark.long, pytest.mark.timeout(400)]

SCREENSHOTS = os.environ.get("RIVERLOG_TEST_SCREENSHOTS")
HOUR_MS = 3_600_000
LEVELS = [
    {"small_blind": 15, "big_blind": 40, "length_ms": HOUR_MS, "break_ms": 300_000},
    {"small_blind": 1_000, "big_blind": 2_000, "ante": 2_000, "length_ms": HOUR_MS},
]
PUSH = (game.ACTION_KIND_ALL_IN, game.ACTION_KIND_CALL)
GIVE_UP = (game.ACTION_KIND_FOLD, game.ACTION_KIND_CHECK)
STAY = (game.ACTION_KIND_CHECK, game.ACTION_KIND_CALL)


@pytest.fixture(scope="module")
def room(start_stack):
    return start_stack(
        timing={"turn_ms": UNHURRIED_MS, "hand_pause_ms": 300, "street_pause_ms": 50}
    )


def plan(name, **terms):
    usual = {"buy_in": 1_000, "starting_stack": 30_000, "levels": LEVELS, "pace": {"call_ms": 0}}
    return TournamentPlan(name=name, **usual | terms)


async def announce(room, name, **terms):
    answer = await operator_of(room).CreateTournament(
        command_id=name.encode().hex()[:24], plan=plan(name, once=True, **terms), why="A test"
    )
    return answer.tournament.listing.tournament_id


async def look_at(person, name, sizes=(UPRIGHT, DESKTOP)):
    page, original = person.page, person.page.viewport_size
    await expect(page.get_by_text(re.compile("Loading…|Đang tải…"))).to_have_count(0)
    for size in sizes:
        await page.set_viewport_size(size)
        faults = await layout_faults(page, ignore=".notices") + await axe_faults(page)
        if SCREENSHOTS:
            path = Path(SCREENSHOTS, f"{name}-{size['width']}.png")
            await page.screenshot(path=path, full_page=not await person.dialog.count())
        person.faults += [f"{name} at {size['width']}: {fault}" for fault in faults]
    await page.set_viewport_size(original)


async def look_in_both_languages(person, name, sizes=(UPRIGHT, DESKTOP)):
    await look_at(person, name, sizes)
    await person.button("Tiếng Việt").click()
    await look_at(person, f"{name}-vi", sizes)
    await person.button("English").click()


@asynccontextmanager
async def playing(tournament_id, styles):
    """Each client takes the first allowed action of its style, which the body may change.

    One that has been moved only checks and calls.
    """

    async def play(client):
        first_table_id = None
        async for table in client.tournaments.play(tournament_id):
            first_table_id = first_table_id or table.id
            if table.id != first_table_id:
                styles[client] = STAY
            async for _ in table:
                if table.turn:
                    allowed = [action.kind for action in table.turn.actions]
                    with suppress(Refusal):
                        await table.act(next(kind for kind in styles[client] if kind in allowed))

    async with asyncio.TaskGroup() as group:
        tasks = [group.create_task(play(client)) for client in styles]
        yield
        for task in tasks:
            task.cancel()


async def press_until(person, goal, *, all_in):
    """Goes all-in or folds at each turn, until `goal` shows."""
    choices = person.actions.get_by_role(
        "button", name=re.compile("All-in" if all_in else "Fold|Check")
    )
    while True:
        await expect(goal.or_(person.actions).first).to_be_visible()
        if await goal.is_visible():
            return
        with suppress(PageTimeout):
            if all_in and await person.actions.locator(".presets").count():
                await choices.first.click(timeout=2_000)
            last = person.actions.locator(".moves button").last
            await (last if all_in else choices.first).click(timeout=2_000)


async def test_a_sit_and_go_is_played_to_its_end(room, visitor, sdk):
    tournament_id = await announce(room, "Cúp <b>chiều</b> thứ Sáu", max_entries=3, fee=100)
    me, *others = [await sdk(name) for name in ("Minh", "Lan", "Nguyễn Thị Diễm Quỳnh")]
    person = await open_as(await visitor(), me)
    page, balance = person.page, person.page.locator(".balance")
    await go(person, "Tournaments")
    await expect(page.get_by_role("row", name="Cúp <b>chiều</b>")).to_contain_text("1,100 WIN")
    await look_in_both_languages(person, "list", SIZES)
    await go(person, "Cúp <b>chiều</b> thứ Sáu")
    await look_in_both_languages(person, "open")

    await person.button("Enter").click()
    await expect(person.dialog).to_contain_text("1,000 goes to the prize pool, and 100 is the")
    await look_at(person, "enter")
    await person.button("Pay 1,100 WIN and enter").click()
    await expect(balance).to_have_text("998,900 WIN")
    await act(person, "Withdraw", {})
    await expect(page.locator(".hero")).to_contain_text("has been refunded")
    await expect(balance).to_have_text("1,000,000 WIN")
    await person.button("Enter").click()
    await person.button("Pay 1,100 WIN and enter").click()
    await expect(person.button("Withdraw")).to_be_visible()

    await go(person, "Wallet")
    for other in others:
        await other.tournaments.enter(tournament_id)
    await expect(page.get_by_role("alert")).to_contain_text("Your tournament seat is ready")
    await expect(page).to_have_title(re.compile("^●"))
    await look_in_both_languages(person, "called")
    await go(person, "Go to your table")

    styles = dict.fromkeys(others, STAY)
    async with playing(tournament_id, styles):
        await expect(person.actions).to_be_visible()
        band = page.locator(".tournament-band")
        await expect(band).to_contain_text(re.compile(r"Level 1 5\d:\d\d.*1,000\s/\s2,000"))
        await expect(band).to_contain_text(re.compile(r"Rank \d/3.*Average 30,000.*1 paid"))
        await expect(page.locator(".room-title")).to_contain_text("Blinds 15 / 40")
        await expect(page.locator(".room")).not_to_contain_text("WIN")
        await expect(page.locator(".table-buttons button")).to_have_text(["Sit out", "Prizes"])
        await look_in_both_languages(person, "table", SIZES)
        await band.click()
        await expect(person.dialog.get_by_role("row").last).to_have_text("13,000 WIN")
        await look_in_both_languages(person, "sheet", SIZES)
        await person.button("Close").click()

        styles |= dict.fromkeys(others, PUSH)
        outcome = person.dock.get_by_text(re.compile("You have won|You finished in place"))
        await press_until(person, outcome, all_in=True)
        entry = await me.tournaments.result(tournament_id)
        for other in others:
            await other.tournaments.result(tournament_id)
    said = "Your prize is 3,000 WIN" if entry.prize else f"in place {entry.place} of 3"
    await expect(person.dock).to_contain_text(said)
    await expect(balance).to_have_text(f"{998_900 + entry.prize:,} WIN")
    # The showdown stays on the felt although the table has unseated everybody.
    await expect(page.locator(".seat [data-card]").first).to_be_visible()
    await look_in_both_languages(person, "end", SIZES)
    await person.button("Tournament page").click()
    await expect(page.get_by_role("row", name="Minh")).to_contain_text(f"{entry.place}Minh")
    await look_in_both_languages(person, "finished")

    await go(person, "Tournaments")
    await person.button("Yours").click()
    await expect(page.get_by_role("row", name="Cúp")).to_contain_text(f"{entry.place} / 3")
    await look_in_both_languages(person, "yours")
    await eventually(me.hands)
    await go(person, "Hands")
    await expect(page.get_by_role("row").last).to_contain_text("Tournament chips")
    await look_at(person, "hands")
    await go(person, "Hand #1")
    await expect(page.locator(".replay-title")).to_contain_text("Blinds 15 / 40")
    await look_at(person, "replay")
    await person.button("Verify this deal").click()
    await expect(person.dialog).to_contain_text(re.compile("is valid|came too late|cards match"))
    await page.goto(f"{person.url}/#/results")
    await expect(page.locator(".figures").first).to_contain_text(f"{entry.prize - 1_100:+,}")
    await look_at(person, "results")


async def two_tables(room, visitor, sdk, name):
    """Four play hand for hand, three to a table. The browser is taken to its seat at the start."""
    tournament_id = await announce(
        room, name, max_entries=4, seats=3, prizes_bp=[5_000, 3_000, 2_000]
    )
    me, *others = [await sdk(f"{name} {number}") for number in range(4)]
    await me.tournaments.enter(tournament_id)
    person = await open_as(await visitor(), me, f"#/tournament/{tournament_id}")
    await expect(person.button("Withdraw")).to_be_visible()
    await expect(person.page.locator(".balance")).to_be_visible()
    for other in others:
        await other.tournaments.enter(tournament_id)
    await expect(person.page.locator(".tournament-band")).to_contain_text("Hand for hand")
    table = await me.watch(person.page.url.rsplit("/", 1)[1])
    here = {seat.player_id for seat in table.view.seats}
    table.unwatch()
    styles = {other: GIVE_UP if other.player_id in here else PUSH for other in others}
    return tournament_id, person, styles


async def test_a_player_is_moved_and_acts_at_the_new_table(room, visitor, sdk):
    tournament_id, person, styles = await two_tables(room, visitor, sdk, "Moved")
    page, first_url, operator = person.page, person.page.url, operator_of(room)
    await look_in_both_languages(person, "hand-for-hand")

    watcher = await open_as(await visitor(), await sdk("Watcher"), f"#/tournament/{tournament_id}")
    await look_in_both_languages(watcher, "running")
    await go(watcher, "Table 2")
    await expect(watcher.dock.get_by_role("button")).to_have_text(["Tournament page"])
    await expect(watcher.page.get_by_role("button", name="Sit here")).to_have_count(0)
    await look_at(watcher, "watching")

    async with playing(tournament_id, styles):
        notice = page.get_by_text(re.compile(r"You have been moved to table \d"))
        await press_until(person, notice, all_in=False)
        assert page.url != first_url
        await expect(page.locator(".seat")).to_have_count(3)
        await expect(page.locator(".table-strip a")).to_have_count(1)
        await expect(person.actions).to_be_visible()
        await look_in_both_languages(person, "moved", SIZES)

        await operator.PauseTournament(tournament_id=tournament_id, paused=True, why="A test")
        await expect(page.locator(".tournament-band")).to_contain_text("Paused")
        styles |= dict.fromkeys(styles, GIVE_UP)
        await person.actions.locator(".fold, .stay").first.click()
        await expect(page.get_by_role("log", name="Hand log")).to_contain_text(
            re.compile("Moved 0 (folds|checks)")
        )
        await press_until(
            person, person.dock.get_by_text("has paused the tournament"), all_in=False
        )
        await look_at(person, "paused")

    await operator.CancelTournament(tournament_id=tournament_id, why="A test")
    await expect(person.dock).to_contain_text(re.compile(r"called off.Your share is [\d,]+ WIN"))


async def test_a_player_who_was_offline_during_the_move_finds_the_new_table(room, visitor, sdk):
    tournament_id, person, styles = await two_tables(room, visitor, sdk, "Away")
    page, first_url = person.page, person.page.url
    await person.button("Sit out").click()
    await expect(person.dock).to_contain_text("You still pay the blinds")
    await look_at(person, "absent")
    await page.context.set_offline(True)
    await expect(page.get_by_text("You are offline")).to_be_visible()
    anybody = next(iter(styles))

    async def is_at_the_final_table():
        return [each.players for each in await anybody.tournaments.tables(tournament_id)] == [3]

    async with playing(tournament_id, styles):
        await eventually(is_at_the_final_table)
        await page.context.set_offline(False)
        await expect(page).not_to_have_url(first_url)
        await person.button("I'm back").click()
        await expect(person.actions).to_be_visible()
    await operator_of(room).CancelTournament(tournament_id=tournament_id, why="A test")


async def test_a_player_who_is_out_enters_again(room, visitor, sdk):
    players = [await sdk(f"Again {number}") for number in range(3)]
    starts_ms = int(time.time() * 1_000) + 4_000
    tournament_id = await announce(
        room, "Again", starts_ms=starts_ms, late_entry_levels=1, re_entries=1
    )
    for player in players:
        await player.tournaments.enter(tournament_id)

    async def who_is_out():
        standings = await players[0].tournaments.standings(tournament_id)
        return [
            each
            for each in players
            if each.player_id == standings[-1].player_id and not standings[-1].stack
        ]

    styles = dict(zip(players, (PUSH, PUSH, GIVE_UP), strict=True))
    async with playing(tournament_id, styles):
        [loser] = await eventually(who_is_out)
    [table] = await loser.tournaments.tables(tournament_id)
    person = await open_as(await visitor(), loser, f"#/table/{table.table_id}")
    await expect(person.dock).to_contain_text("You are out. Your place is not final yet.")
    await look_at(person, "out")
    await person.button("Enter again").click()
    await person.page.locator(".hero").get_by_role("button", name="Enter again").click()
    await expect(person.dialog).to_contain_text("you cannot withdraw")
    await person.button("Pay 1,000 WIN and enter").click()
    await expect(person.own_stack).to_be_visible()
    await expect(person.page.locator(".balance")).to_have_text("998,000 WIN")
    await operator_of(room).CancelTournament(tournament_id=tournament_id, why="A test")


async def test_a_break_is_said_and_the_standings_are_paged(room, visitor, sdk):
    levels = [LEVELS[0] | {"length_ms": 1_000}, LEVELS[1]]
    tournament_id = await announce(room, "Break", max_entries=21, levels=levels)
    players = [await sdk(f"Break {number}") for number in range(21)]
    for player in players:
        await player.tournaments.enter(tournament_id)
    person = await open_as(await visitor(), players[0], f"#/tournament/{tournament_id}")
    await expect(person.page.locator(".caution")).to_contain_text("There is a break")
    rows = person.page.get_by_role("row", name=re.compile(r"Break \d"))
    await expect(rows).to_have_count(20)
    await person.button("Next").click()
    await expect(rows).to_have_count(1)
    await person.page.locator(".hero").get_by_role("link", name="Go to your table").click()
    await expect(person.page.locator(".tournament-band")).to_contain_text(
        re.compile(r"Break \d:\d\d")
    )
    await look_in_both_languages(person, "break", SIZES)
    await operator_of(room).CancelTournament(tournament_id=tournament_id, why="A test")


async def test_a_private_tournament_is_entered_by_its_link(room, visitor, sdk):
    host = await open_as(await visitor(), await sdk("Host"), "#/tournaments")
    await host.button("Create a private tournament").click()
    await fill(host.dialog, {"Name": "Friends", "Buy-in": "2,000", "Players": "1"})
    await host.button("Create").click()
    await expect(host.dialog.locator("label", has_text="Players")).to_contain_text("2 to 10,000")
    await look_at(host, "private")
    await fill(host.dialog, {"Players": "3"})
    await host.button("Create").click()
    await host.button("Invite").click()
    link = await host.dialog.get_by_label("Link").input_value()
    await host.button("Close").click()

    without_code, code = link.rsplit("/", 1)
    friend = await visitor()
    await friend.enter("Friend", without_code)
    await expect(friend.page.get_by_role("alert")).to_contain_text("This tournament is private")
    for pasted in (link, code):
        await go(friend, "Lobby")
        await friend.page.get_by_label("Invitation code or link").fill(pasted)
        await friend.button("Open").click()
        await expect(friend.page.get_by_role("heading", name="Friends")).to_be_visible()
    await friend.button("Enter").click()
    await friend.button("Pay 2,000 WIN and enter").click()
    await expect(friend.page.locator(".balance")).to_have_text("998,000 WIN")
    await expect(friend.button("Call it off")).to_have_count(0)

    await go(friend, "Lobby")
    await act(host, "Call it off", {})
    await expect(friend.page.locator(".notice")).to_have_text(
        "Your tournament entry has been refunded."
    )
    await expect(friend.page.locator(".balance")).to_have_text("1,000,000 WIN")


async def test_an_operator_defines_pauses_and_cancels(room, visitor):
    boss = await visitor()
    page = boss.page
    await page.goto(f"{boss.url}/#/staff")
    await boss.button("Sign in").click()
    await boss.submit_password("Sign in", (await new_staff(room, "operator")).name, STRONG_PASSWORD)
    sections = page.get_by_role("navigation", name="Console")
    await sections.get_by_role("link", name="Tournaments").click()
    await act(boss, "Pay in", {"WIN": "50,000", "Reference": "house-1", "Reason": "Guarantees"})
    await expect(page.get_by_text("50,000 WIN is free")).to_be_visible()

    await go(boss, "New tournament")
    await page.get_by_role("combobox", name="Starts").select_option(label="At a set time")
    await page.get_by_label("Set the stack").check()
    tomorrow = time.strftime("%Y-%m-%dT20:00", time.localtime(time.time() + 86_400))
    terms = {
        "Name": "Nightly",
        "Buy-in": "5,000",
        "Fee": "500",
        "Guarantee": "60,000",
        "Start, in": tomorrow,
    }
    terms |= {
        "Repeats every": "1 day",
        "Late entry": "2",
        "Prizes in": "60 30",
        "Reason": "A series",
    }
    await fill(page, terms | {"Level 3: Big blind": "25", "Level 1: Length": "soon"})
    for label, complaint, mended in (
        ("Level 1: Length", "Give minutes", "7:30"),
        ("Level 3: Big blind", "big blind falls from 30 to 25", "60"),
        ("Prizes in", "add up to 90%", "62.5 37.5"),
        ("Guarantee", "50,000", "40,000"),
    ):
        await boss.button("Announce").click()
        await expect(page.get_by_role("alert")).to_contain_text(complaint)
        await expect(page.get_by_label(label)).to_have_attribute("aria-invalid", "true")
        if label.startswith("Level 3"):
            await look_in_both_languages(boss, "define")
        await page.get_by_label(label).fill(mended)
    await boss.button("Announce").click()
    await expect(page.get_by_text("10,000 WIN is free")).to_be_visible()
    row = page.get_by_role("row", name="Nightly").filter(has=boss.button("Cancel tournament"))
    await expect(row).to_be_visible()
    await look_in_both_languages(boss, "console")
    await row.get_by_role("link").click()
    await expect(page.locator(".facts")).to_contain_text("Repeats every1 day")
    await expect(page.get_by_role("row", name="10 / 20")).to_contain_text("7:30")
    await expect(page.get_by_role("cell", name="25,000 WIN")).to_be_visible()

    await act(boss, "Pause", {"Reason": "A doubt"})
    await expect(page.locator(".hero")).to_contain_text("Paused")
    await act(boss, "Resume", {"Reason": "No doubt"})
    await expect(page.locator(".hero")).to_contain_text("Taking entries")
    await go(boss, "Console")
    await go(boss, "Report")
    await expect(page.locator(".facts")).to_contain_text("Guarantees40,000Paid to the house50,000")
    await look_in_both_languages(boss, "report")
    await sections.get_by_role("link", name="Tournaments").click()
    await row.get_by_role("button", name="Cancel").click()
    await fill(boss.dialog, {"Reason": "Enough"})
    await boss.dialog.get_by_role("button", name="Cancel").click()
    await expect(page.get_by_text("50,000 WIN is free")).to_be_visible()
    await expect(row).to_have_count(0)
