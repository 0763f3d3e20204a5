from contextlib import AsyncExitStack

import pytest

from riverlog.client import Client
from tests.client.link import Link
from tests.client.scripted_gateway import scripted_gateway


@pytest.fixture
async def resources():
    async with AsyncExitStack() as stack:
        yield stack


@pytest.fixture
def connect(resources):
    """`await connect(address)`: a client that is closed when the test ends."""
    return lambda address, **options: resources.enter_async_context(Client(address, **options))


@pytest.fixture
def guest(connect):
    async def sign_up(address, *, bot=False, **options):
        client = await connect(address, **options)
        await client.create_guest(bot=bot)
        return client

    return sign_up


@pytest.fixture
async def gateway():
    async with scripted_gateway() as scripted:
        yield scripted


@pytest.fixture
async def link(stack, resources):
    return await resources.enter_async_context(Link(stack.grpc_address))
