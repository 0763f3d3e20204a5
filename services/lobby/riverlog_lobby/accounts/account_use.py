"""What the ledger holds for a player, read in the transaction that changes their account.

The wallet locks the player's row whenever it pays them or buys them in. So while the lobby has that
row locked, no WIN can arrive, and none can go to a table.
"""

from typing import NamedTuple

from riverlog_lobby.seating.assignments import is_taking_a_seat
from riverlog_lobby.tables.places import has_a_place
from riverlog_runtime.postgres.database import Connection

_WALLET = """
    SELECT in_escrow,
        CASE WHEN (SELECT play_money FROM riverlog_wallet.ledger_mode) THEN 0 ELSE available END
    FROM riverlog_wallet.ledger_wallets WHERE player_id = %s
"""


class Holdings(NamedTuple):
    seated: bool
    """They sit, wait, are on their way to a seat, or have yet to be paid out."""
    real_win: int
    """What is available, unless it is play money."""


async def read_holdings(connection: Connection, player_id: str) -> Holdings:
    """The player's row must be locked."""
    row = await (await connection.execute(_WALLET, (player_id,))).fetchone()
    in_escrow, real_win = row or (False, 0)
    seated = (
        in_escrow
        or await is_taking_a_seat(connection, player_id)
        or await has_a_place(connection, player_id)
    )
    return Holdings(seated, real_win)
