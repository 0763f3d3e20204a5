"""A person at a browser of their own, who finds things by what the page calls them."""

import shutil
from contextlib import asynccontextmanager
from urllib.parse import urlsplit

from playwright.async_api import async_playwright, expect

PATIENCE_MS = 45_000
DESKTOP = {"width": 1280, "height": 800}
PHONE = {"width": 390, "height": 700}
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]

expect.set_options(timeout=PATIENCE_MS)


@asynccontextmanager
async def chromium():
    found = shutil.which("chromium") or shutil.which("chromium", path=".tools/bin")
    assert found, "Chromium is not on the PATH; `make test` installs it."
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=found, args=QUIET)
        yield browser
        await browser.close()


class Visitor:
    """`faults` gathers script errors, policy violations, and requests to any other host."""

    def __init__(self, page, url):
        self.page, self.url = page, url.rstrip("/")
        self.faults, self.requested, self.other_hosts = [], [], set()
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: self.faults.append(f"error: {error}"))
        page.on("console", self._read_console)
        page.on("request", lambda request: self._note(request.url))
        page.on("websocket", lambda socket: self._note(socket.url))
        self.dock = page.locator(".dock")
        self.actions = page.get_by_role("form", name="Your actions")
        self.dialog = page.get_by_role("dialog")
        self.own_stack = page.locator(".seat.own .stack")

    def _note(self, url):
        self.requested.append(url)
        if urlsplit(url.removeprefix("blob:")).netloc not in {
            urlsplit(self.url).netloc,
            *self.other_hosts,
        }:
            self.faults.append(f"another host: {url}")

    def _read_console(self, message):
        # Chromium also logs each refused call and broken connection, which tests cause on purpose.
        expected = ("Failed to load resource", "WebSocket connection to")
        if message.type == "error" and not message.text.startswith(expected):
            self.faults.append(f"console: {message.text}")

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    async def enter(self, name, url=None):
        await self.page.goto(url or self.url)
        await self.page.get_by_label("Name (optional)").fill(name)
        await self.button("Play as a guest").click()
        await expect(self.page.locator(".balance")).to_have_text("1,000,000 WIN")

    async def submit_password(self, purpose, name, password):
        await self.page.get_by_label("Name", exact=True).fill(name)
        await self.page.get_by_label("Password").fill(password)
        await self.page.locator("form").get_by_role("button", name=purpose).click()

    async def create_table(self, name, *, seats=2, private=False):
        """At a stake where no bot plays, with the smallest buy-in."""
        await self.button("Create a table").click()
        await self.dialog.get_by_label("Table name").fill(name)
        await self.dialog.get_by_label("Seats").select_option(str(seats))
        await self.dialog.get_by_label("Private").set_checked(private)
        await self.dialog.get_by_role("textbox", name="Stake").fill("1000")
        await self.dialog.get_by_role("textbox", name="Buy-in").fill("10,000")
        await self.button("Create and sit down").click()
        await expect(self.own_stack).to_have_text("10,000")

    async def sit_down(self):
        await self.dock.get_by_role("button", name="Sit down").click()
        await self.dialog.get_by_role("textbox", name="Amount").fill("10000")
        await self.dialog.get_by_role("button", name="Sit down").click()
        await expect(self.dialog).to_be_hidden()

    async def cards(self, selector, count):
        """The cards that are face up there, once there are that many."""
        cards = self.page.locator(f"{selector} [data-card]")
        await expect(cards).to_have_count(count)
        return await cards.evaluate_all("cards => cards.map(card => card.dataset.card)")
