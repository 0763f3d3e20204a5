"""The rooms' settings, and the stake that a quick seat gets."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from riverlog.errors import Refusal
from riverlog.v1.game_pb2 import TableOptions, Timing
from riverlog_lobby.settings import LobbySettings, RoomSettings
from riverlog_lobby.tables.rooms import Rooms
from riverlog_runtime.crypto.keys import KeyRing
from riverlog_runtime.process.settings import SettingsError, load_settings
from riverlog_runtime.tables.timing import TimingSettings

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


def test_every_clock_is_a_setting():
    assert set(TimingSettings.model_fields) == set(Timing.DESCRIPTOR.fields_by_name)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.integers(1, 40), st.integers(0, 200), st.integers(10, 250), st.integers(-9, 60_000))
def test_a_quick_seat_finds_a_stake_whenever_one_suits(low, width, cap, buy_in):
    stakes = range(2 * low, 2 * (low + width) + 1, 2)
    terms = {"min_stake": stakes[0], "max_stake": stakes[-1], "max_buy_in_stakes": cap}
    rooms = Rooms(LobbySettings.model_construct(rooms=[RoomSettings(**ROOM | terms)]))
    if suiting := [stake for stake in stakes if 10 * stake <= buy_in <= cap * stake]:
        assert rooms.usual_table("a", 0, buy_in, TableOptions()).stake in suiting
    else:
        with pytest.raises(Refusal):
            rooms.usual_table("a", 0, buy_in, TableOptions())
