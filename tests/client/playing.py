"""Short ways to set up a game with the SDK, and to read what the log made of it."""

from contextlib import contextmanager
from itertools import pairwise

import pytest

from riverlog.client import Refusal
from riverlog.v1 import errors_pb2
from riverlog.v1.game_pb2 import ACTION_KIND_CALL, ACTION_KIND_CHECK
from tests.harness.stored_events import events_of
from tests.harness.waiting import eventually

GRANT = 1_000_000
BUY_IN = 20_000


@contextmanager
def refused(reason):
    with pytest.raises(Refusal) as caught:
        yield caught
    assert errors_pb2.Reason.Name(caught.value.reason) == f"REASON_{reason}"


async def heads_up(first, second):
    """Both players' tables, at the first turn of the first hand; the one to act comes first."""
    opened = await first.create_table("binh-dan", 500, BUY_IN, private=True, no_pauses=True)
    joined = await second.watch(opened.id, opened.invitation_code)
    await joined.take_seat(BUY_IN)
    return await by_turn(opened, joined)


async def by_turn(*tables):
    await eventually(lambda: len({t.seq for t in tables}) == 1 and any(t.turn for t in tables))
    return sorted(tables, key=lambda table: table.turn is None)


async def check_or_call(table):
    turn = await table.until(lambda table: table.turn)
    free = any(action.kind == ACTION_KIND_CHECK for action in turn.actions)
    await table.act(ACTION_KIND_CHECK if free else ACTION_KIND_CALL)


async def read_to_now(table):
    updates = []
    async for update in table:
        updates.append(update)
        if update.last_seq == table.seq:
            return updates
    raise AssertionError("The updates ended early.")


def assert_gapless(updates):
    assert [update.snapshot for update in updates] == [True] + [False] * (len(updates) - 1)
    assert all(after.first_seq == before.last_seq + 1 for before, after in pairwise(updates))


def logged(stack, table_id, kind):
    return [getattr(event, kind) for event in events_of(stack, table_id, kind)]
