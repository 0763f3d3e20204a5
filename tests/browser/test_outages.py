"""The built client through faults of ours: a database that goes back, and a lobby that hangs."""

import re
import signal
import time

import jwt
import pytest
from playwright.async_api import expect

from riverlog.v1.game_pb2 import ACTION_KIND_FOLD, ACTION_KIND_RAISE
from tests.browser.playing import UNHURRIED_MS, heads_up
from tests.client.backup import Backup
from tests.harness.waiting import eventually

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def room(start_stack):
    timing = {"turn_ms": UNHURRIED_MS, "sit_out_ms": UNHURRIED_MS, "hand_pause_ms": 50}
    return start_stack(timing=timing, access_token_s=4)


async def fold_hand(number, player, table):
    await table.until(lambda table: table.view.hand.number == number and table.view.hand.turn.seat)
    if table.turn:
        await table.act(ACTION_KIND_FOLD)
    else:
        await player.actions.get_by_role("button", name="Fold").click()
    await table.until(lambda table: table.view.hand.number > number or table.view.hand.over)


async def test_a_restore_is_explained_and_the_replaced_deal_verifies(
    visitor, sdk, room, postgres_server
):
    player, backup = await visitor(), Backup(room, postgres_server)
    await player.enter("An")
    await player.create_table("Restored")
    table = await (await sdk("Bình")).watch(player.page.url.rsplit("/", 1)[1])
    await table.take_seat(10_000)
    await player.cards(".seat.own", 2)
    await player.button("Sit out").click()
    await table.until(lambda table: table.view.seats[0].deadline_ms)
    await backup.take()
    await player.button("I'm back").click()
    for number in (1, 2, 3):
        await fold_hand(number, player, table)
    await backup.restore()

    # The player is sitting out again, with a fresh clock, so no hand follows the voided one.
    note = player.page.locator(".table-note")
    await expect(note).to_contain_text("Hand #1 was voided, and every bet was returned.")
    await expect(note).to_contain_text("before the fault, from the old #2 on, were undone")
    await expect(note).to_contain_text("New hands use those numbers again, and they count.")
    await expect(note).to_contain_text("database")
    await expect(player.page.locator(".result")).to_have_text("Hand voided: all bets returned")
    await expect(player.own_stack).to_have_text("10,000")
    await expect(player.dock.get_by_role("timer")).to_have_text(re.compile(r"^(600|5\d\d) s"))
    await player.button("Tiếng Việt").click()
    await expect(note).to_contain_text("Ván #1 đã bị hủy và mọi tiền cược đã được trả lại.")
    await player.button("English").click()
    await note.get_by_role("button", name="Close").click()
    await expect(note).to_be_hidden()

    await table.until(lambda table: table.view.recovery.id)
    await player.button("I'm back").click()
    for number in (2, 3):
        await fold_hand(number, player, table)
    for number in (2, 3):
        await player.page.goto(f"{player.url}/#/hand/{table.id}-{number}")
        await player.button("Verify this deal").click()
        await expect(player.dialog.get_by_role("status").get_by_role("heading")).to_have_text(
            ["The deal is valid", "The deck for this hand was replaced"]
        )
        await expect(player.dialog).to_contain_text(table.view.recovery.replaced_commitment.hex())
        await player.page.keyboard.press("Escape")


async def test_a_hand_outlasts_the_token_and_a_reload_while_the_lobby_hangs(visitor, sdk, room):
    player = await visitor()
    await player.enter("An")
    table = await heads_up(player, await sdk("Bình"))

    async def has_expired():
        token = await player.page.evaluate("JSON.parse(localStorage['riverlog.access'])")
        return jwt.decode(token, options={"verify_signature": False})["exp"] < time.time()

    async def is_renewed():
        return not await has_expired()

    room.kill("lobby", signal.SIGSTOP)
    try:
        await eventually(has_expired)
        await table.act(ACTION_KIND_RAISE, 2_000)
        await expect(player.actions).to_be_visible()
        await player.page.reload()
        await player.actions.get_by_role("button", name="Call").click()
        await expect(player.page.locator(".pot")).to_have_text("Pot 4,000")
    finally:
        room.kill("lobby", signal.SIGCONT)
    await eventually(is_renewed)
