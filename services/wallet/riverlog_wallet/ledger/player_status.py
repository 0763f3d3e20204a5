"""What the lobby knows of an account, such as a suspension or a break, decides what WIN may move.

The wallet keeps no copy, which could fall behind. It reads the lobby's row, and holds it locked
until the WIN has moved.
"""

from riverlog.errors import Refusal
from riverlog.v1 import errors_pb2
from riverlog_wallet.store.protocol import LedgerSession
from riverlog_wallet.store.rows import PlayerStatus

_UNKNOWN = PlayerStatus(deleted=False, suspended=False, staff=False, guest=True)


async def read_statuses(
    session: LedgerSession, player_ids: list[str], *, lock: bool = True
) -> dict[str, PlayerStatus]:
    """An id that the lobby does not know has no password, and so counts as a guest's."""
    return dict.fromkeys(player_ids, _UNKNOWN) | await session.read_player_statuses(
        player_ids, lock=lock
    )


async def lock_status(session: LedgerSession, player_id: str) -> PlayerStatus:
    return (await read_statuses(session, [player_id]))[player_id]


def why_no_buy_in(status: PlayerStatus) -> errors_pb2.Reason.ValueType:
    """0 if the account may buy in."""
    bars = (
        (status.deleted, errors_pb2.REASON_PLAYER_NOT_FOUND),
        (status.staff, errors_pb2.REASON_FORBIDDEN),
        (status.suspended, errors_pb2.REASON_SUSPENDED),
        (status.on_break, errors_pb2.REASON_ON_A_BREAK),
        (status.held, errors_pb2.REASON_ACCOUNT_ON_HOLD),
    )
    return next((reason for barred, reason in bars if barred), errors_pb2.REASON_UNSPECIFIED)


def why_not_paid(status: PlayerStatus, play_money: bool) -> Refusal | None:
    """Why no deposit, grant or refill may go to this account."""
    if status.deleted:
        return _refusal(errors_pb2.REASON_PLAYER_NOT_FOUND, "This account has been deleted.")
    if status.staff:
        message = "Staff get no deposits, grants or refills."
        return _refusal(errors_pb2.REASON_FORBIDDEN, message)
    if status.on_break:
        message = "The player is on a break, and takes no WIN in until it ends."
        return _refusal(errors_pb2.REASON_ON_A_BREAK, message)
    if status.guest and not play_money:
        message = "A guest's wallet is lost with its token, so the player must register first."
        return _refusal(errors_pb2.REASON_NOT_REGISTERED, message)
    return None


def why_frozen(status: PlayerStatus) -> Refusal | None:
    if status.suspended:
        message = "This account is suspended, and its WIN is frozen."
        return _refusal(errors_pb2.REASON_SUSPENDED, message)
    return None


def _refusal(reason: errors_pb2.Reason.ValueType, message: str) -> Refusal:
    return Refusal(reason, message, field="player_id")
