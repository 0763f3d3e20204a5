"""Table options and the host's controls, as a player at a browser uses them."""

import asyncio
import os
from pathlib import Path

import pytest
from playwright.async_api import expect

from riverlog.history import Status, judge_history
from riverlog.v1.game_pb2 import ACTION_KIND_FOLD
from tests.browser.looks import axe_faults, layout_faults
from tests.browser.playing import UNHURRIED_MS
from tests.browser.staging import hand_in_play
from tests.browser.visitor import DESKTOP, PHONE

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def room(start_stack):
    clocks = dict.fromkeys(("turn_ms", "top_up_answer_ms"), UNHURRIED_MS)
    return start_stack(timing=clocks | {"hand_pause_ms": 300, "street_pause_ms": 100})


async def look(person, name):
    if folder := os.environ.get("RIVERLOG_TEST_SCREENSHOTS"):
        width = person.page.viewport_size["width"]
        await person.page.screenshot(path=Path(folder, f"{name}-{width}.png"))
    assert await layout_faults(person.page) + await axe_faults(person.page) == [], name


async def open_private_table(person, choices):
    """Returns the table's id and code."""
    await person.enter("Chủ bàn")
    await person.button("Create a table").click()
    await person.dialog.get_by_label("Private").check()
    await person.dialog.get_by_role("textbox", name="Stake").fill("1000")
    await person.dialog.get_by_role("textbox", name="Buy-in").fill("30,000")
    for label, choice in choices.items():
        if choice is True:
            await person.dialog.get_by_label(label).check()
        else:
            await person.dialog.get_by_role("combobox", name=label).select_option(label=choice)
    await look(person, "create")
    await person.button("Create and sit down").click()
    await expect(person.own_stack).to_have_text("30,000")
    return person.page.url.split("/")[-2:]


async def from_the_menu(person, *names):
    await person.button("Table menu").click()
    for name in names:
        await person.dialog.get_by_role("button", name=name, exact=True).click()


async def toggle(person, label, on=True):
    box = person.dialog.get_by_label(label)
    await box.click()
    await expect(box).to_be_checked(checked=on)


async def close_dialog(person):
    await person.dialog.get_by_role("button", name="Close", exact=True).click()
    await expect(person.dialog).to_be_hidden()


async def raise_the_most(table):
    while await table.until(lambda t: t.turn or t.view.hand.over) is not True:
        most = table.turn.actions[-1]
        await table.act(most.kind, most.max_amount)


@pytest.mark.parametrize("size", [DESKTOP, PHONE], ids=["desktop", "phone"])
@pytest.mark.parametrize(
    ("game", "antes", "held"),
    [("Pot-limit Omaha", "From every player", 4), ("No-limit Hold'em", "From the big blind", 2)],
    ids=["omaha", "holdem"],
)
async def test_every_option_to_a_showdown_with_a_side_pot(visitor, sdk, size, game, antes, held):
    person = await visitor(size)
    page = person.page
    choices = {"Game": game, "Antes": antes, "Allow straddles": True, "Allow running it": True}
    table_id, code = await open_private_table(person, choices)
    await person.button("Table menu").click()
    await toggle(person, "Straddle 2,000")
    await toggle(person, "Run it twice if")
    await look(person, "menu")
    await person.button("Host's controls").click()
    await toggle(person, "Pause after this hand")
    others = []
    for name, buy_in in (("Bình", 10_000), ("Chi", 20_000)):
        others.append(table := await (await sdk(name)).sit_down(table_id, buy_in, code))
        await table.set_straddle(True)
        await table.set_run_twice(True)
    await toggle(person, "Pause after this hand", on=False)
    hand_id = await hand_in_play(others[0])
    await toggle(person, "Pause after this hand")
    await close_dialog(person)

    await person.cards(".seat.own", held)
    playing = asyncio.gather(*map(raise_the_most, others))
    result = page.locator(".result")
    while True:
        await expect(person.actions.or_(result)).to_be_visible()
        if await result.is_visible():
            break
        # Each turn has a form of its own, and the next can come at once.
        form = await person.actions.element_handle()
        if await (presets := person.actions.locator(".presets button")).count():
            await presets.last.click()
            await look(person, f"turn-{held}")
        await person.actions.locator(".moves button").last.click()
        await form.wait_for_element_state("hidden")
    await playing
    hand = others[0].view.hand
    assert hand.straddle_seat and [pot.run for pot in hand.results] == [1, 1, 2, 2]
    assert set(await person.cards(".board", len({*hand.board, *hand.second_board}))) == {
        *hand.board,
        *hand.second_board,
    }
    await person.cards(".seat", 3 * held)
    await look(person, f"showdown-{held}")

    await page.goto(f"{person.url}/#/hand/{hand_id}")
    await expect(page.locator(".caption")).to_contain_text("Straddle: ")
    await page.keyboard.press("End")
    await expect(page.locator(".caption")).to_contain_text("Run 2 · Side pot 1")
    await look(person, f"replay-{held}")
    await person.button("Verify this deal").click()
    await expect(person.dialog.locator(".verdict.valid")).to_be_visible()
    await person.cards(".seen-cards", 3 * held + len({*hand.board, *hand.second_board}))
    await close_dialog(person)
    if size is DESKTOP:
        async with page.expect_download() as saved:
            await person.button("Export OHH").click()
        text = await asyncio.to_thread((await (await saved.value).path()).read_bytes)
        assert [verdict.status for verdict in judge_history(text)] == [Status.OK]


@pytest.mark.parametrize("size", [DESKTOP, PHONE], ids=["desktop", "phone"])
async def test_a_host_runs_the_table(visitor, sdk, size):
    host, guest = await visitor(size), await visitor(size)
    table_id, old_code = await open_private_table(host, {})
    await from_the_menu(host, "Host's controls")
    await toggle(host, "Let only the players watch")
    await host.button("Change the invitation code").click()
    link = await host.dialog.get_by_role("textbox").input_value()
    assert old_code not in link and host.page.url.endswith(link[-16:])
    await close_dialog(host)

    await guest.enter("Khách", link)
    await expect(guest.page.get_by_role("alert")).to_contain_text("lets only the players watch")
    await look(guest, "unseen")
    await guest.page.get_by_role("textbox", name="Buy-in").fill("10000")
    await guest.button("Sit down").click()
    await guest.cards(".seat.own", 2)

    await from_the_menu(host, "Host's controls")
    await host.dialog.get_by_role("combobox", name="Player").select_option(label="Khách")
    await host.button("Remove and bar").click()
    await expect(host.button("Let Khách back in")).to_be_visible()
    await look(host, "controls")
    await close_dialog(host)
    folder = host if await host.actions.is_visible() else guest
    await folder.actions.get_by_role("button", name="Fold").click()
    await expect(guest.page.get_by_role("alert")).to_contain_text("has barred you")

    await from_the_menu(host, "Who is up and down")
    won = "+500" if folder is guest else "-500"
    await expect(host.dialog.get_by_role("row", name="Chủ bàn")).to_contain_text(won)
    await look(host, "scores")
    await close_dialog(host)

    other = await (await sdk("Bình")).sit_down(table_id, 10_000, link[-16:])
    await from_the_menu(host, "Host's controls", "Close the table")
    await host.dialog.locator("form button.primary").click()
    await other.until(lambda table: table.view.closing and table.view.hand.turn.id)
    if other.turn:
        await other.act(ACTION_KIND_FOLD)
    else:
        await host.actions.get_by_role("button", name="Fold").click()
    await expect(host.dock).to_contain_text("This table has closed.")
