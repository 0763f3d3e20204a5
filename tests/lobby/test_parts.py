"""The parts that need no server: settings, the choice of a stake, and bounds."""

import asyncio
import json
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from riverlog.errors import Refusal
from riverlog.v1.errors_pb2 import REASON_RATE_LIMITED, REASON_TOO_MANY_WATCHES
from riverlog.v1.game_pb2 import Timing
from riverlog.v1.lobby_pb2 import TableFilter, TableListing
from riverlog_lobby.accounts.names import read_name
from riverlog_lobby.accounts.passwords import hashing
from riverlog_lobby.settings import LobbySettings, RoomSettings, TimingSettings
from riverlog_lobby.tables.rooms import Rooms
from riverlog_lobby.tables.watchers import Watchers
from riverlog_runtime.crypto.keys import KeyRing
from riverlog_runtime.process.settings import SettingsError, load_settings

ROOM = {"room_id": "a", "name": "A", "min_stake": 2, "max_stake": 10}


@pytest.mark.parametrize(
    ("name", "value", "complaint"),
    [
        ("ROOMS", [], "RIVERLOG_ROOMS: .*at least 1"),
        ("ROOMS", [ROOM, ROOM], "two rooms have the id a"),
        ("ROOMS", [ROOM | {"min_stake": 12}], "ROOMS.0: .*min_stake is above max_stake"),
        ("ROOMS", [ROOM | {"min_stake": 3}], "ROOMS.0.min_stake: .*multiple of 2"),
        ("ROOMS", [ROOM | {"max_stake": 2**62}], "ROOMS.0.max_stake"),
        ("ROOMS", [ROOM | {"room_id": "a b"}], "ROOMS.0.room_id"),
        ("ROOMS", [ROOM | {"name": "\0"}], "ROOMS.0.name: .*U\\+0000"),
        ("ROOMS", [ROOM | {"max_buy_in_stakes": 9}], "ROOMS.0.max_buy_in_stakes"),
        ("ROOMS", [ROOM | {"rake": 5}], "ROOMS.0.rake: Extra"),
        ("ROOMS", [ROOM | {"timing": {"idle_ms": -1}}], "ROOMS.0.timing.idle_ms"),
        ("TIMING", {"turn_ms": 0}, "RIVERLOG_TIMING.turn_ms"),
        ("TIMING", {"turn_s": 5}, "RIVERLOG_TIMING.turn_s: Extra"),
    ],
)
def test_a_wrong_setting_is_named(monkeypatch, name, value, complaint):
    needed = dict.fromkeys(["LISTEN_ADDRESS", "TABLE_ADDRESS", "WALLET_ADDRESS"], "127.0.0.1:1")
    needed |= dict.fromkeys(["SERVICE_TOKEN", "NATS_URL", "POSTGRES_DSN"], "x" * 32)
    for key, text in (needed | {"TOKEN_SIGNING_KEYS": KeyRing.generate().to_setting()}).items():
        monkeypatch.setenv(f"RIVERLOG_{key}", text)
    load_settings(LobbySettings)
    monkeypatch.setenv(f"RIVERLOG_{name}", json.dumps(value))
    with pytest.raises(SettingsError, match=complaint):
        load_settings(LobbySettings)


def test_a_huge_name_is_refused_before_it_is_composed(monkeypatch):
    assert read_name(unicodedata.normalize("NFD", "ệᾂ" * 12)).shown == "ệᾂ" * 12
    with monkeypatch.context() as patch, pytest.raises(Refusal, match="at most 24"):
        patch.delattr(unicodedata, "normalize")
        read_name("a" + "\u0301\u0323" * 4_000)


def test_every_clock_is_a_setting():
    assert set(TimingSettings.model_fields) == set(Timing.DESCRIPTOR.fields_by_name)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.integers(1, 40), st.integers(0, 200), st.integers(10, 250), st.integers(-9, 60_000))
def test_a_quick_seat_finds_a_stake_whenever_one_suits(low, width, cap, buy_in):
    stakes = range(2 * low, 2 * (low + width) + 1, 2)
    terms = {"min_stake": stakes[0], "max_stake": stakes[-1], "max_buy_in_stakes": cap}
    rooms = Rooms(LobbySettings.model_construct(rooms=[RoomSettings(**ROOM | terms)]))
    if suiting := [stake for stake in stakes if 10 * stake <= buy_in <= cap * stake]:
        assert rooms.usual_table("a", 0, buy_in).stake in suiting
    else:
        with pytest.raises(Refusal):
            rooms.usual_table("a", 0, buy_in)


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


async def test_the_queue_of_passwords_is_bounded(monkeypatch):
    monkeypatch.setattr(hashing, "MAX_WAITING", 3)
    checker = hashing.PasswordHashing()
    burst = [checker.matches(None, "password") for _ in range(4)]
    *checked, turned_away = await asyncio.gather(*burst, return_exceptions=True)
    assert (checked, turned_away.reason) == ([False] * 3, REASON_RATE_LIMITED)
    assert await checker.matches(await checker.hash("password"), "password")
    checker.close()
