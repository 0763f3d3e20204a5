"""Each test module gives its own `room`: the stack that its browsers and clients go to."""

from contextlib import AsyncExitStack

import pytest

from riverlog.client import Client
from tests.browser.visitor import DESKTOP, Visitor, chromium


@pytest.fixture(scope="module")
async def browser():
    async with chromium() as started:
        yield started


@pytest.fixture
async def visitor(browser, room):
    """Opens browsers. Any fault in one fails the test, as does a request to another host."""
    visitors = []

    async def arrive(viewport=DESKTOP, locale="en-US"):
        context = await browser.new_context(
            viewport=viewport, locale=locale, reduced_motion="reduce"
        )
        visitors.append(Visitor(await context.new_page(), room.http_url))
        return visitors[-1]

    yield arrive
    for each in visitors:
        await each.page.context.close()
    assert [fault for each in visitors for fault in each.faults] == []


@pytest.fixture
async def sdk(room):
    """Makes players who need no browser."""
    async with AsyncExitStack() as clients:

        async def join(name):
            client = await clients.enter_async_context(Client(room.grpc_address))
            await client.create_guest(name)
            return client

        yield join
