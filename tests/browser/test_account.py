"""Guests, passwords and deletion in the built client. No slip may cost a guest the wallet."""

import asyncio

import pytest
from playwright.async_api import expect

from riverlog.client import Client
from riverlog.errors import Refusal
from riverlog.v1.errors_pb2 import REASON_TOKEN_INVALID
from tests.browser.playing import UNHURRIED_MS
from tests.browser.visitor import Visitor
from tests.harness.waiting import eventually

pytestmark = pytest.mark.long

PASSWORD = "long enough"
SESSION = "JSON.parse(localStorage['riverlog.session'])"


@pytest.fixture(scope="module")
def room(start_stack):
    return start_stack(timing={"idle_ms": UNHURRIED_MS}, sign_ins_per_minute=1_000)


async def session_of(player):
    await expect(player.button("Account")).to_be_visible()
    return await player.page.evaluate(SESSION)


async def cookie_holds(player, key):
    async def holds():
        cookies = await player.page.context.cookies()
        return [cookie["value"].partition(".")[2] for cookie in cookies] == ([key] if key else [])

    await eventually(holds)


async def lose_storage(player):
    """As Safari does after seven days away."""
    await player.page.goto(f"{player.url}/icon.svg")
    await player.page.evaluate("localStorage.clear()")


async def choose(player, choice):
    await player.button("Account").click()
    await player.button(choice).click()


async def is_ended(room, key):
    async with Client(room.grpc_address) as client:
        try:
            await client.resume(key)
        except Refusal as refusal:
            return refusal.reason == REASON_TOKEN_INVALID
    return False


async def test_a_guest_of_the_earlier_release_outlasts_the_storage_and_a_failing_lookup(
    visitor, sdk
):
    guest, player = await sdk("An"), await visitor()
    stored = {"id": guest.player_id, "name": "An", "guest": True}
    await lose_storage(player)
    await player.page.evaluate(
        "session => localStorage['riverlog.session'] = JSON.stringify(session)",
        stored | {"refreshToken": guest.refresh_token},
    )
    await player.page.goto(player.url)
    await cookie_holds(player, guest.refresh_token)

    await lose_storage(player)
    lookups = asyncio.Queue()
    await player.page.route("**/guest-key", lookups.put_nowait)
    await player.page.goto(player.url)
    slow = await lookups.get()
    await expect(player.page.get_by_text("Looking for a guest's wallet")).to_be_visible()
    await expect(player.button("Play as a guest")).to_be_hidden()
    await slow.fulfill(body="<html>A proxy's page</html>")
    await expect(player.page.get_by_role("alert")).to_contain_text("cannot be reached")
    await expect(player.button("Play as a guest")).to_be_hidden()

    # A lobby that is down is no verdict on the key.
    await player.page.unroute_all(behavior="ignoreErrors")
    await player.page.route("**/Refresh", lambda route: route.abort())
    await player.page.reload()
    await expect(player.page.get_by_role("alert")).to_contain_text("cannot be reached")
    await expect(player.button("Play as a guest")).to_be_hidden()

    await player.page.unroute("**/Refresh")
    assert (await session_of(player))["id"] == guest.player_id

    # The server's verdict is.
    await guest.sign_out()
    await player.page.reload()
    await expect(player.button("Play as a guest")).to_be_visible()
    await cookie_holds(player, None)


async def test_two_tabs_make_one_guest_who_survives_a_double_tap_on_sign_out(visitor):
    player = await visitor()
    other = Visitor(await player.page.context.new_page(), player.url)
    creations = asyncio.Queue()
    await player.page.context.route("**/CreateGuest", creations.put_nowait)
    for tab in (player, other):
        await tab.page.goto(tab.url)
        await tab.page.get_by_label("Name (optional)").fill("Bình")
    for tab in (player, other):
        await tab.button("Play as a guest").click()
    await (await creations.get()).continue_()
    guest = await session_of(player)
    assert await session_of(other) == guest

    await player.button("Account").click()
    await expect(player.dialog).to_contain_text("On a shared computer, register or delete")
    await player.button("Sign out").dblclick()
    await other.page.reload()
    await expect(other.button("Go on as Bình")).to_be_visible()
    await expect(other.button("Play as a guest")).to_be_hidden()
    await other.button("Go on as Bình").click()
    assert await session_of(other) == await session_of(player) == guest
    assert creations.empty() and other.faults == []


async def test_a_seated_guest_visits_an_account_and_returns(visitor, sdk, room):
    owner, player = await sdk("Chi"), await visitor()
    await owner.register("Chi", PASSWORD)
    await player.enter("Passer-by")
    await player.create_table("Waiting for me")
    guest = await session_of(player)
    await choose(player, "I have an account")
    await expect(player.dialog).to_contain_text("Its clock runs on without you")
    await player.submit_password("Sign in", "Chi", PASSWORD)
    await expect(player.page.locator(".own-name")).to_have_text("Chi")
    key = (await session_of(player))["refreshToken"]

    await choose(player, "Sign out")
    await eventually(lambda: is_ended(room, key))
    await player.button("Go on as Passer-by").click()
    await expect(player.page.locator(".balance")).to_have_text("990,000 WIN")
    assert await session_of(player) == guest


async def test_a_guest_registers_changes_the_password_and_signs_out_offline(visitor):
    player = await visitor()
    await player.enter("Dũng")
    await player.create_table("Kept")
    await cookie_holds(player, (await session_of(player))["refreshToken"])
    await player.button("Account").click()
    await player.submit_password("Register", "Dũng", "short")
    await expect(player.page.get_by_role("alert")).to_contain_text("8 to 128 characters")
    await player.submit_password("Register", "Dũng", PASSWORD)
    await cookie_holds(player, None)

    await player.button("Change password").click()
    field = player.dialog.get_by_label
    await field("Current password").fill("not the password")
    await field("New password", exact=True).fill("longer still")
    await field("New password again").fill("longer stil")
    await expect(player.dialog).to_contain_text("The two do not match.")
    await expect(player.button("Change password")).to_be_disabled()
    await field("New password again").fill("longer still")
    await player.button("Change password").click()
    await expect(player.page.get_by_role("alert")).to_have_text(
        "That is not your current password."
    )
    await field("Current password").fill(PASSWORD)
    await player.button("Change password").click()
    await expect(player.dialog).to_be_hidden()

    await player.page.route("**/riverlog.v1.*/*", lambda route: route.abort())
    await player.button("Account").click()
    await player.button("Sign out").dblclick()
    await expect(player.dialog.get_by_role("link")).to_have_text("Kept")
    await player.dialog.get_by_label("Let the clocks run").check()
    await player.button("Sign out anyway").click()
    await expect(player.page.get_by_role("status")).to_contain_text("signed out on this device")
    await player.page.unroute_all()
    await player.page.reload()
    await expect(player.button("Play as a guest")).to_be_visible()

    await player.button("Sign in").click()
    await player.submit_password("Sign in", "Dũng", PASSWORD)
    await expect(player.page.get_by_role("alert")).to_contain_text("password is wrong")
    await player.submit_password("Sign in", "Dũng", "longer still")
    await expect(player.page.locator(".balance")).to_have_text("990,000 WIN")

    await player.button("Tiếng Việt").click()
    await player.button("Tài khoản").click()
    await player.button("Xóa tài khoản").click()
    await field("Nhập tên của bạn").fill("Dũng")
    await field("Mật khẩu").fill("longer still")
    await player.button("Xóa vĩnh viễn").click()
    await expect(player.page.get_by_role("alert")).to_contain_text("Hãy rời mọi bàn")


async def test_deleting_a_guest_takes_the_name_and_says_what_is_lost(visitor, room):
    player = await visitor()
    await player.enter("Đặng Em")
    key = (await session_of(player))["refreshToken"]
    await cookie_holds(player, key)
    await choose(player, "Delete account")
    await expect(player.dialog).to_contain_text("The wallet holds 1,000,000 WIN.")
    await player.dialog.get_by_label("Type your name").fill("Đặng")
    await expect(player.button("Delete for good")).to_be_disabled()
    await player.dialog.get_by_label("Type your name").fill("đặng em ")
    await player.button("Delete for good").click()
    await expect(player.page.get_by_role("status")).to_have_text("The account has been deleted.")
    await expect(player.button("Play as a guest")).to_be_visible()
    await cookie_holds(player, None)
    assert await is_ended(room, key)
