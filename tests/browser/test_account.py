"""Accounts and the wallet in the built client."""

import pytest
from playwright.async_api import expect


@pytest.fixture(scope="module")
def room(stack):
    return stack


async def test_a_guest_registers_signs_out_and_finds_the_wallet_again(visitor):
    player = await visitor()
    await player.enter("Dũng")
    await player.create_table("Kept")
    await player.button("Account").click()
    await player.submit_password("Register", "Dũng", "short")
    await expect(player.page.get_by_role("alert")).to_contain_text("8 to 128 characters")
    await player.submit_password("Register", "Dũng", "long enough")
    await expect(player.dialog.get_by_label("Password")).to_be_hidden()
    await player.button("Sign out").click()

    await player.button("Sign in").click()
    await player.submit_password("Sign in", "Dũng", "not the password")
    await expect(player.page.get_by_role("alert")).to_contain_text("password is wrong")
    await player.submit_password("Sign in", "Dũng", "long enough")
    await expect(player.page.get_by_label("Your tables").get_by_role("link")).to_have_text("Kept")
    await player.page.get_by_role("link", name="Wallet").click()
    await expect(player.page.get_by_role("row", name="Buy-in")).to_contain_text("-10,000+10,000")
    await player.button("Claim the daily refill").click()
    await expect(player.page.locator(".notice")).to_contain_text("only for those who are broke")
    await player.button("Tiếng Việt").click()
    await expect(player.page.get_by_role("row", name="Mua tẩy")).to_contain_text("-10.000+10.000")
