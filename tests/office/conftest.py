import uuid

import pytest

from tests.harness.office import new_player, operator_of
from tests.harness.players import Player


@pytest.fixture
async def customer(stack):
    """`await customer()` gives a registered `Player` with a deposit. `.api` makes any call."""
    players = []

    async def arrive(name="", deposit=100_000):
        api = await new_player(stack, name)
        players.append(player := Player(stack))
        await player.resume(api.refresh_token)
        player.api = api
        if deposit:
            payment = {"player_id": api.id, "amount": deposit, "reference": uuid.uuid4().hex}
            await operator_of(stack).Deposit(**payment)
        return player

    yield arrive
    for player in players:
        await player.close()
