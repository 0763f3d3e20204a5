"""The ways to choose a request's table: a new one, a named one, or one with a seat to spare."""

from collections.abc import Collection

from riverlog.clock import Entropy
from riverlog.errors import Refusal
from riverlog.v1 import errors_pb2
from riverlog.v1.game_pb2 import TableSettings
from riverlog_lobby.ids import new_id
from riverlog_lobby.seating.store import PlannedTable, SeatingTransaction, SeatSearch
from riverlog_lobby.tables.rooms import Rooms, has_no_pauses

MAX_OPEN_TABLES = 100
"""For each creator."""
MAX_STANDING_TABLES = 100_000


async def plan_table(
    transaction: SeatingTransaction,
    rooms: Rooms,
    entropy: Entropy,
    creator_id: str,
    asked: TableSettings,
    *,
    quick: bool,
) -> str:
    """Make the row of a table that is yet to open. The creator's row must be locked."""
    table_id, settings = new_id(entropy), TableSettings()
    settings.CopyFrom(asked)
    settings.name = asked.name or rooms.made_up_name(asked.room_id, table_id)
    code = new_id(entropy) if settings.private else None
    separate = rooms.find(asked.room_id).separate_addresses and not settings.private
    table = PlannedTable(table_id, creator_id, settings, code, quick, separate)
    most = MAX_OPEN_TABLES if creator_id else MAX_STANDING_TABLES
    if not await transaction.add_table(table, most):
        message = f"You have opened {most} tables that are still open, the most allowed."
        raise Refusal(errors_pb2.REASON_TOO_MANY_TABLES, message, limit=most)
    return table_id


async def named_table(table_id: str, transaction: SeatingTransaction) -> str:
    if not await transaction.lock_table(table_id):
        raise Refusal(errors_pb2.REASON_TABLE_CLOSED, "The table has closed.")
    return table_id


async def find_spare_seat(
    transaction: SeatingTransaction,
    player_id: str,
    usual: TableSettings,
    stake: int,
    buy_in: int,
    avoid: Collection[str],
) -> str | None:
    """A table with the room and the options of `usual`, that has pauses if that one has."""
    no_pauses, options = has_no_pauses(usual), usual.options.SerializeToString()
    search = SeatSearch(player_id, usual.room_id, stake, buy_in, no_pauses, avoid, options)
    return await transaction.find_spare_seat(search)
