import grpc
import pytest

from tests.lobby.visitors import Visitor, inside


@pytest.fixture
async def anonymous(stack):
    """Somebody at the gateway with no token."""
    async with grpc.aio.insecure_channel(stack.grpc_address) as channel:
        yield Visitor(channel)
    assert "Traceback" not in stack.log("lobby")


@pytest.fixture
async def an(anonymous):
    return await anonymous.guest(name="An")


@pytest.fixture
async def binh(anonymous):
    return await anonymous.guest(name="Bình")


@pytest.fixture
async def service(stack):
    """Another service, on the lobby's own port."""
    address = stack.settings("lobby")["RIVERLOG_LISTEN_ADDRESS"]
    async with grpc.aio.insecure_channel(address) as channel:
        yield inside(channel, stack)
