"""A week's work in the browser, with real money: the console, and the player's own pages."""

import asyncio
import json
import os
import time
from pathlib import Path

import pyotp
import pytest
from playwright.async_api import expect

from riverlog.client import Client
from riverlog.v1.game_pb2 import ACTION_KIND_BET, ACTION_KIND_CALL, ACTION_KIND_CHECK
from tests.browser.looks import DESKTOP, UPRIGHT, faults_at_each_size
from tests.harness import office
from tests.harness.office import STRONG_PASSWORD, Caller, admin, operator_of
from tests.harness.provider import Provider
from tests.harness.waiting import eventually

SCREENSHOTS = os.environ.get("RIVERLOG_TEST_SCREENSHOTS")
RUDE = "<img src=x onerror=alert(1)> fool"

pytestmark = pytest.mark.timeout(400)


@pytest.fixture(scope="module")
def provider():
    with Provider() as made:
        yield made


@pytest.fixture(scope="module")
def room(start_stack, provider):
    stack = start_stack(
        play_money=False,
        rooms=[office.room("binh-dan", rake_bp=500, rake_cap=10_000)],
        timing={"hand_pause_ms": 600_000, "turn_ms": 120_000},
        **provider.settings,
    )
    provider.redirect_uris.append(f"{stack.http_url}/")
    provider.start()
    return stack


async def look_at(person, name):
    page = person.page
    await expect(page.get_by_text("Loading…")).to_have_count(0)
    assert await faults_at_each_size(page, sizes=[UPRIGHT, DESKTOP], ignore=".notices") == [], name
    if SCREENSHOTS:
        await page.screenshot(path=Path(SCREENSHOTS, f"{name}.png"), full_page=True)


async def fill(scope, answers):
    for label, answer in answers.items():
        field = scope.get_by_label(label).first
        if await field.evaluate("field => field.tagName") == "SELECT":
            await field.select_option(label=answer)
        else:
            await (field.check() if answer is True else field.fill(answer))


async def act(person, button, answers, *, closes=True):
    await person.button(button).first.click()
    await fill(person.dialog, answers)
    await person.dialog.get_by_role("button", name=button, exact=True).click()
    if closes:
        await expect(person.dialog).to_be_hidden()


async def go(person, link):
    await person.page.get_by_role("link", name=link, exact=True).first.click()


async def download(person, button):
    async with person.page.expect_download() as saved:
        await person.button(button).click()
    return await asyncio.to_thread((await (await saved.value).path()).read_text, "utf-8")


async def start_work(person, room, name, role):
    """From the code that a new colleague is given, to the console."""
    page, code = person.page, admin(room, "add-staff", name, role, "--why", "Hired")["code"]
    await page.goto(f"{person.url}/#/staff")
    await person.button("Sign in").click()
    await person.button("I have a code for a new password").click()
    await fill(
        page, {"One-time code": code, "New password": STRONG_PASSWORD, "again": STRONG_PASSWORD}
    )
    await person.button("Set the password").click()
    await person.submit_password("Sign in", name, STRONG_PASSWORD)
    await expect(page.get_by_role("heading", name="Second factor")).to_be_visible()
    await fill(page, {"Password": STRONG_PASSWORD})
    await person.button("Make a secret").click()
    app = pyotp.TOTP(await page.locator(".secret").inner_text())
    await look_at(person, "second-factor")
    await fill(page, {"Code from": app.now()})
    await person.button("Confirm").click()
    await expect(page.get_by_role("navigation", name="Console")).to_be_visible()
    return app


@pytest.mark.long
async def test_a_weeks_work(room, provider, visitor):
    boss, player = await visitor(), await visitor()
    await start_work(boss, room, "Mai", "operator")
    await go(boss, "Staff and keys")
    await act(boss, "Make a key", {"What it is for": "Bank", "Reason": "Payments"}, closes=False)
    bank = Caller(room, await boss.dialog.locator(".secret").inner_text())
    await boss.button("Close").click()
    await expect(boss.button("Revoke")).to_be_visible()
    await look_at(boss, "team")

    player.other_hosts.add(provider.issuer.removeprefix("http://"))
    await player.page.goto(f"{player.url}/#/limits")
    await look_at(player, "welcome")
    await player.button("Sign in with your site account").click()
    await player.page.get_by_label("Login").fill("Đặng Thu")
    await player.button("Go on").click()
    await act(player, "Set a limit", {"On": "Deposits", "Over": "7 days", "WIN": "60,000"})
    assert player.page.url == f"{player.url}/#/limits"

    await go(boss, "Payments")
    payment = {"registered name": "đặng thu", "WIN": "70,000", "Reference": "bank-1"}
    await act(boss, "Deposit", payment, closes=False)
    await expect(boss.dialog.get_by_role("alert")).to_contain_text("leaves only 60,000 WIN")
    await boss.button("Close").click()
    await act(boss, "Deposit", payment | {"WIN": "50,000", "Reference": "bank-2"})
    await expect(boss.page.get_by_role("cell", name="bank-2")).to_be_visible()
    await look_at(boss, "payments")

    async with Client(room.grpc_address) as rival:
        await rival.register("Rival", STRONG_PASSWORD)
        await bank.Deposit(player_id=rival.player_id, amount=20_000, reference="bank-3")
        table = await rival.create_table("binh-dan", 500, 10_000)
        await player.page.goto(f"{player.url}/#/table/{table.id}")
        await player.sit_down()
        await table.until(lambda t: t.view.hand.turn.id)
        await table.chat(RUDE)
        await player.button("Rival").click()
        await look_at(player, "chat-line")
        await player.button("Report this line").click()
        if table.turn:
            await table.act(ACTION_KIND_CALL)
            await player.actions.get_by_role("button", name="Check").click()
            await player.cards(".board", 3)
            await player.actions.get_by_role("button", name="Check").click()
        else:
            await player.actions.get_by_role("button", name="Call").click()
            await table.until(lambda t: t.turn)
            await table.act(ACTION_KIND_CHECK)
        await table.until(lambda t: t.turn and t.view.hand.board)
        await table.act(ACTION_KIND_BET, 500)
        await player.actions.get_by_role("button", name="Fold").click()
        await eventually(rival.hands)

        await go(boss, "Chat reports")
        await expect(boss.page.locator(".reported")).to_have_text(f"Rival {RUDE}")
        await look_at(boss, "chat-reports")
        await act(boss, "Mute", {"Reason": "Abuse"})
        with office.refused("MUTED"):
            await table.chat("more")
        await act(boss, "Close the report", {"Reason": "Muted"})

    await go(boss, "Players")
    await fill(boss.page, {"Part of a name": "dang th"})
    await boss.button("Find").click()
    await look_at(boss, "players")
    await go(boss, "Đặng Thu")
    await act(boss, "Add a note", {"Note": "Asked about a hand"})
    await expect(boss.page.get_by_role("cell", name="Asked about a hand")).to_be_visible()
    await look_at(boss, "player")
    await boss.page.get_by_role("main").get_by_role("link", name="Hands").click()
    await go(boss, "Hand #1")
    await boss.button("Verify this deal").click()
    await expect(boss.dialog).to_contain_text("The cards match")
    await boss.button("Close").click()

    await go(boss, "Console")
    await go(boss, "Report")
    await act(boss, "Collect rake", {"WIN": "30", "Reference": "house-1", "Reason": "Payday"})
    for figure, value in {
        "Rake": "50",
        "Rake to collect": "20",
        "Owed to players": "69,950",
    }.items():
        await expect(boss.page.locator(f".figures dt:text-is('{figure}') + dd")).to_have_text(value)
    assert '"binh-dan",500,1,2,50' in await download(boss, "Download CSV")
    await look_at(boss, "report")
    await go(boss, "Rake shares")
    await look_at(boss, "rake-shares")
    await go(boss, "Cases")
    await boss.button("Scan now").click()
    await expect(boss.page.get_by_role("heading", name="Shared address")).to_be_visible()
    await look_at(boss, "cases")
    await act(boss, "Set the status", {"Status": "Cleared", "Reason": "One office"})

    await go(boss, "Maintenance")
    await act(
        boss,
        "Announce maintenance",
        {"Starts in": "At once", "Message": "New disks", "Reason": "Disks"},
    )
    await expect(player.page.locator(".banner")).to_contain_text("New disks")
    await look_at(boss, "maintenance")
    await look_at(player, "table-in-maintenance")
    await act(boss, "Resume play", {"Reason": "Done"})
    await expect(player.page.locator(".banner")).to_be_hidden()
    await go(boss, "Log")
    await look_at(boss, "log")

    await player.page.goto(f"{player.url}/#/results")
    await expect(player.page.locator(".figures")).to_contain_text("-500")
    await look_at(player, "results")
    await go(player, "Limits")
    await act(player, "Take a break", {"For": "7 days", "nobody can shorten": True})
    await expect(player.page.locator(".balance")).to_have_text("49,500 WIN")
    await look_at(player, "limits")
    assert json.loads(await download(player, "Download"))["limits"]
    await player.button("Account").click()
    await player.button("Devices").click()
    await look_at(player, "devices")


async def test_a_cashier_sees_only_payments_and_signs_in_with_a_code(room, visitor):
    person = await visitor()
    app = await start_work(person, room, "Lan", "cashier")
    await expect(person.page.get_by_role("navigation").get_by_role("link")).to_have_text(
        ["Console", "Payments"]
    )
    await person.button("Account").click()
    await person.button("Sign out").click()
    await person.button("Sign in").click()
    await person.submit_password("Sign in", "Lan", STRONG_PASSWORD)
    await fill(person.page, {"Code from": app.at(time.time() + 30)})
    await person.page.locator("form").get_by_role("button", name="Sign in").click()
    await expect(person.button("Deposit")).to_be_visible()
    await expect(person.page.get_by_role("alert")).to_have_count(0)


async def test_a_code_from_somebody_elses_trip_signs_nobody_in(room, provider, visitor):
    person = await visitor()
    await person.page.goto(f"{person.url}/?code={provider.code('Mallory')['code']}&state=theirs")
    await expect(person.page.get_by_role("alert")).to_contain_text("not begun in this tab")
    assert not (await operator_of(room).FindPlayers(text="Mallory")).players
