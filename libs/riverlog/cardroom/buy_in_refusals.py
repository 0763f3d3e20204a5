"""What a player is told when the wallet does not give a buy-in. The log keeps only the reason."""

from riverlog.errors import Refusal
from riverlog.v1 import errors_pb2 as pb

_BARS = {
    pb.REASON_PLAYER_NOT_FOUND: "This account has been deleted.",
    pb.REASON_FORBIDDEN: "Staff cannot sit at a table.",
    pb.REASON_SUSPENDED: "This account is suspended, and its WIN is frozen.",
    pb.REASON_ON_A_BREAK: "You are on a break, and cannot bring WIN to a table until it ends.",
    pb.REASON_ACCOUNT_ON_HOLD: "Buy-ins wait for 24 hours after a password is reset.",
    pb.REASON_MAINTENANCE: "Nobody can sit down during maintenance.",
    pb.REASON_SHARED_ADDRESS: "An account that shares your network address sits at this table.",
}


def buy_in_refusal(available: int, reason: pb.Reason.ValueType = pb.REASON_UNSPECIFIED) -> Refusal:
    """With no reason, it is for want of WIN."""
    if reason == pb.REASON_LOSS_LIMIT:
        message = f"Your limit on losses leaves only {available:,} WIN to bring to a table."
        return Refusal(reason, message, limit=available)
    if reason:
        return Refusal(reason, _BARS.get(reason, "The wallet refused the buy-in."))
    message = f"The wallet holds only {available:,} WIN."
    return Refusal(pb.REASON_NOT_ENOUGH_WIN, message, limit=available)
