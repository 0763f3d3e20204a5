"""The live table list, with no server."""

import pytest

from riverlog.errors import Refusal
from riverlog.v1.errors_pb2 import REASON_TOO_MANY_WATCHES
from riverlog.v1.lobby_pb2 import TableFilter, TableListing
from riverlog_lobby.tables.watchers import Watchers


async def test_a_slow_watcher_gets_bounded_frames_and_only_the_latest_state():
    watchers = Watchers()
    for number in range(450):
        watchers.show(str(number), TableListing(table_id=str(number)))
    frames = watchers.watch("", TableFilter())
    assert [len((await anext(frames)).tables) for _ in range(3)] == [200, 200, 50]
    for waiting in range(1, 1_000):
        watchers.show("7", TableListing(table_id="7", waiting=waiting))
    watchers.show("passing", TableListing(table_id="passing"))
    watchers.show("passing", None)
    watchers.show("8", None)
    frame = await anext(frames)
    assert ([table.waiting for table in frame.tables], frame.removed_table_ids) == ([999], ["8"])
    await frames.aclose()


async def test_a_players_watches_are_limited_and_given_back():
    watchers = Watchers()
    watches = [watchers.watch("an", TableFilter()) for _ in range(18)]
    for watch in watches[:16]:
        await anext(watch)
    with pytest.raises(Refusal) as caught:
        await anext(watches[16])
    assert caught.value.reason == REASON_TOO_MANY_WATCHES
    await watches[0].aclose()
    await anext(watches[17])
    for watch in watches:
        await watch.aclose()
