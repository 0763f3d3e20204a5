"""Players, sessions, tables and requests, put in through the stores."""

from datetime import timedelta
from hashlib import sha256

from riverlog.v1.account_pb2 import ROLE_PLAYER
from riverlog.v1.game_pb2 import TableSettings
from riverlog.v1.view_pb2 import (
    SEAT_STATUS_BUYING_IN,
    SEAT_STATUS_PLAYING,
    SEAT_STATUS_SITTING_OUT,
    TableView,
    Update,
)
from riverlog_lobby.accounts.players import Player
from riverlog_lobby.accounts.store import NewSession
from riverlog_lobby.seating.requests import SeatRequest
from riverlog_lobby.seating.store import PlannedTable
from riverlog_lobby.tables.occupancy import occupancy_of

_USUAL = {
    "room_id": "a",
    "stake": 10,
    "seats": 6,
    "min_buy_in": 100,
    "max_buy_in": 2_000,
    "timing": {"hand_pause_ms": 1},
}


def player(player_id, registered=False):
    return Player(player_id, player_id.title(), "hash" if registered else None, ROLE_PLAYER, False)


async def add_players(stores, *player_ids, registered=False):
    async with stores.accounts.connection() as connection:
        for player_id in player_ids:
            assert await connection.add_player(player(player_id, registered), player_id, None)


def hash_of(session_id):
    return sha256(session_id.encode()).digest()


def session(session_id, player_id, expires_ms=100, restore_id="", lapses_in=None):
    return NewSession(session_id, player_id, hash_of(session_id), expires_ms, restore_id, lapses_in)


def settings(**changes):
    return TableSettings(**_USUAL | changes)


async def write(
    stores,
    table_id,
    playing="",
    *,
    out="",
    buying="",
    waiting="",
    removed="",
    version=(0, 1),
    closed=False,
    paused=False,
    creator_id="z",
    **changes,
):
    """Write a table's picture. Each letter is a player. Returns those whose places changed."""
    statuses = dict.fromkeys(playing, SEAT_STATUS_PLAYING)
    statuses |= dict.fromkeys(out, SEAT_STATUS_SITTING_OUT)
    statuses |= dict.fromkeys(buying, SEAT_STATUS_BUYING_IN)
    seats = [
        {
            "seat": seat,
            "player_id": player_id,
            "status": status,
            "deadline_ms": 7,
            "removed": player_id in removed,
        }
        for seat, (player_id, status) in enumerate(statuses.items(), start=1)
    ]
    view = TableView(
        settings=settings(**changes),
        creator_id=creator_id,
        seats=seats,
        waiting_list=list(waiting),
        closed=closed,
        paused=paused,
        recovery={"time_ms": version[0]},
    )
    update = Update(table_id=table_id, last_seq=version[1], table=view)
    await stores.projection.write([occupancy_of(update)])
    return await take_place_changes(stores)


async def take_place_changes(stores):
    changes = await stores.projection.place_changes(list(range(256)), timedelta(days=1), 99)
    await stores.projection.delete_place_changes(list(changes))
    return set(changes.values())


async def plan(stores, table_id, creator_id="z", code=None, quick=False, most=100):
    table = PlannedTable(table_id, creator_id, settings(private=bool(code)), code, quick)
    async with stores.seating.transaction() as transaction:
        return await transaction.add_table(table, most)


def request(player_id, command_id="1"):
    return SeatRequest(player_id, command_id, b"digest")


async def assign(stores, seat_request, table_id):
    async with stores.seating.transaction() as transaction:
        return await transaction.assign(seat_request, table_id, "take")


async def count_copy(stores, seat_request):
    async with stores.seating.transaction() as transaction:
        return await transaction.count_copy(seat_request)


async def unclosed(stores):
    return [table.table_id for table in await stores.projection.unclosed_tables("", 99)]
