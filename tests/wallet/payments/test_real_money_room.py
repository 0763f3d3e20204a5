"""A whole room with real money, which was then started without the setting."""

import grpc
import pytest

from tests.harness.backups import secrets_of
from tests.harness.stack import riverlog
from tests.lobby.visitors import PASSWORD, Visitor, refused


@pytest.fixture(scope="module")
def servers(backends):
    return {"postgres_dsn": backends.postgres_dsn, "nats_url": backends.nats_url}


@pytest.fixture(scope="module")
def stack(start_stack, servers):
    first = start_stack(play_money=False, **servers)
    first.stop()
    return start_stack(kept_secrets=secrets_of(first), ways_in="guest,password", **servers)


@pytest.fixture
async def door(stack):
    async with grpc.aio.insecure_channel(stack.grpc_address) as channel:
        yield Visitor(channel)


async def test_plain_up_grants_nothing(door):
    assert await (await door.guest()).available() == 0


async def test_only_a_registered_account_is_paid_and_it_is_emptied_to_be_deleted(door, stack):
    cashier = Visitor(
        door.channel, metadata=[("authorization", f"Bearer {stack.operator_token()}")]
    )
    guest = await door.guest()
    payment = {"player_id": guest.id, "amount": 70}
    with refused("NOT_REGISTERED"):
        await cashier.Deposit(reference="early", **payment)
    player = await guest.register()
    await cashier.Deposit(reference="in", **payment)
    with refused("ACCOUNT_IN_USE", limit=70):
        await player.DeleteAccount(password=PASSWORD)
    await cashier.Withdraw(reference="out", **payment)
    await player.DeleteAccount(password=PASSWORD)
    with refused("PLAYER_NOT_FOUND"):
        await cashier.Deposit(reference="late", **payment)


def test_up_ends_when_the_setting_contradicts_the_ledger(stack, servers):
    stack.stop()
    ended = riverlog("up", "--port", 0, data_dir=stack.data_dir, play_money=True, **servers)
    assert ended.returncode == 2
    assert "is true, but this ledger holds real money" in " ".join(ended.stderr.split())
    assert "restarted" not in ended.stdout
