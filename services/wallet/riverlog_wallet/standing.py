"""Whether an account is deleted, suspended, staff or a guest, which decides what WIN it may move.

The wallet keeps no copy, which could fall behind. It reads the lobby's row, and holds it locked
until the WIN has moved.
"""

from typing import NamedTuple

from riverlog.errors import Refusal
from riverlog.v1 import errors_pb2
from riverlog_runtime.postgres.database import Connection


class Standing(NamedTuple):
    deleted: bool = False
    suspended: bool = False
    staff: bool = False
    guest: bool = True

    @property
    def may_buy_in(self) -> bool:
        return not (self.deleted or self.suspended or self.staff)

    def why_not_paid(self, play_money: bool) -> Refusal | None:
        """Why no deposit, grant or refill may go to this account."""
        if self.deleted:
            return _refusal(errors_pb2.REASON_PLAYER_NOT_FOUND, "This account has been deleted.")
        if self.staff:
            message = "Staff get no deposits, grants or refills."
            return _refusal(errors_pb2.REASON_FORBIDDEN, message)
        if self.guest and not play_money:
            message = "A guest's wallet is lost with its token, so the player must register first."
            return _refusal(errors_pb2.REASON_NOT_REGISTERED, message)
        return None

    def why_frozen(self) -> Refusal | None:
        if self.suspended:
            message = "This account is suspended, and its WIN is frozen."
            return _refusal(errors_pb2.REASON_SUSPENDED, message)
        return None


async def lock_standing(connection: Connection, player_id: str) -> Standing:
    """An id that the lobby does not know has no password, and so counts as a guest's."""
    query = "SELECT deleted, suspended, staff, guest FROM lock_standing(%s)"
    return Standing(*await (await connection.execute(query, (player_id,))).fetchone() or ())


def _refusal(reason: errors_pb2.Reason.ValueType, message: str) -> Refusal:
    return Refusal(reason, message, field="player_id")
