from contextlib import AsyncExitStack

import pytest

from riverlog_audit.verify import continuous
from tests.audit.tournaments.rig import Rig
from tests.audit.tournaments.stored_tournament import finished, logs_of, stored


@pytest.fixture
def logs():
    return logs_of(finished())


@pytest.fixture
async def store(backends, monkeypatch):
    """Puts logs into Postgres, in place of what was there."""
    monkeypatch.setattr(continuous, "_CATCH_UP_EVENTS_PER_S", 1e9)
    async with AsyncExitStack() as resources:

        async def put(logs, paid_by=None):
            await resources.aclose()
            return Rig(await stored(logs, paid_by), backends, resources)

        yield put
