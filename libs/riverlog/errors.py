"""Refusals: a stable reason, the status code that follows from it, and a sentence for people."""

from typing import Self

from riverlog.v1 import errors_pb2 as pb

_REASONS_BY_CODE: dict[str, tuple[pb.Reason.ValueType, ...]] = {
    "INVALID_ARGUMENT": (
        pb.REASON_INVALID_FIELD,
        pb.REASON_MALFORMED_MESSAGE,
        pb.REASON_ID_REUSED,
        pb.REASON_AMOUNT_TOO_SMALL,
        pb.REASON_AMOUNT_TOO_LARGE,
        pb.REASON_STAKE_OUTSIDE_ROOM,
    ),
    "UNAUTHENTICATED": (
        pb.REASON_TOKEN_MISSING,
        pb.REASON_TOKEN_EXPIRED,
        pb.REASON_TOKEN_INVALID,
        pb.REASON_WRONG_CREDENTIALS,
        pb.REASON_SECOND_FACTOR_WRONG,
        pb.REASON_OUTSIDE_SIGN_IN_FAILED,
        pb.REASON_RESET_CODE_WRONG,
    ),
    "PERMISSION_DENIED": (
        pb.REASON_FORBIDDEN,
        pb.REASON_SUSPENDED,
        pb.REASON_INVITATION_REQUIRED,
        pb.REASON_BARRED,
        pb.REASON_NO_SPECTATORS,
        pb.REASON_WAY_IN_CLOSED,
        pb.REASON_SECOND_FACTOR_NOT_SET_UP,
        pb.REASON_MUTED,
    ),
    "NOT_FOUND": (
        pb.REASON_NOT_FOUND,
        pb.REASON_PLAYER_NOT_FOUND,
        pb.REASON_ROOM_NOT_FOUND,
        pb.REASON_HAND_NOT_FOUND,
        pb.REASON_TABLE_NOT_FOUND,
        pb.REASON_TOURNAMENT_NOT_FOUND,
    ),
    "ALREADY_EXISTS": (pb.REASON_NAME_TAKEN, pb.REASON_ALREADY_SEATED, pb.REASON_ALREADY_ENTERED),
    "RESOURCE_EXHAUSTED": (
        pb.REASON_MESSAGE_TOO_LARGE,
        pb.REASON_RATE_LIMITED,
        pb.REASON_WAITING_LIST_FULL,
        pb.REASON_TOO_MANY,
        pb.REASON_TOO_MANY_TABLES,
        pb.REASON_TOO_MANY_WATCHES,
    ),
    "FAILED_PRECONDITION": (
        pb.REASON_ALREADY_REGISTERED,
        pb.REASON_NOT_REGISTERED,
        pb.REASON_ACCOUNT_IN_USE,
        pb.REASON_NOT_ENOUGH_WIN,
        pb.REASON_REFILL_NOT_DUE,
        pb.REASON_WITHDRAWALS_HELD,
        pb.REASON_DEPOSIT_LIMIT,
        pb.REASON_LOSS_LIMIT,
        pb.REASON_ON_A_BREAK,
        pb.REASON_ACCOUNT_ON_HOLD,
        pb.REASON_MAINTENANCE,
        pb.REASON_SHARED_ADDRESS,
        pb.REASON_OPTION_NOT_ALLOWED,
        pb.REASON_TABLE_CLOSED,
        pb.REASON_TABLE_FULL,
        pb.REASON_SEAT_TAKEN,
        pb.REASON_NOT_SEATED,
        pb.REASON_BUY_IN_PENDING,
        pb.REASON_RETURNING_WITH_LESS,
        pb.REASON_NO_TOP_UP_PROMPT,
        pb.REASON_LEAVING,
        pb.REASON_NOT_YOUR_TURN,
        pb.REASON_STALE_TURN,
        pb.REASON_ACTION_NOT_ALLOWED,
        pb.REASON_NOT_IN_HAND,
        pb.REASON_ENTRY_CLOSED,
        pb.REASON_TOURNAMENT_FULL,
        pb.REASON_NOT_ENTERED,
        pb.REASON_NO_MORE_ENTRIES,
        pb.REASON_TOURNAMENT_STARTED,
        pb.REASON_TOURNAMENT_OVER,
        pb.REASON_GUARANTEE_NOT_COVERED,
        pb.REASON_TOURNAMENT_TABLE,
        pb.REASON_MOVED,
    ),
    "OUT_OF_RANGE": (pb.REASON_CANNOT_RESUME,),
    "ABORTED": (pb.REASON_RESUME,),
    "UNAVAILABLE": (pb.REASON_UNAVAILABLE, pb.REASON_PAYOUT_PENDING),
    "UNIMPLEMENTED": (pb.REASON_NO_SUCH_CALL,),
    "DATA_LOSS": (pb.REASON_RECORD_UNREADABLE,),
    "INTERNAL": (pb.REASON_INTERNAL,),
}
_CODES = {reason: code for code, reasons in _REASONS_BY_CODE.items() for reason in reasons}
_RETRYABLE = {
    pb.REASON_RATE_LIMITED,
    pb.REASON_UNAVAILABLE,
    pb.REASON_PAYOUT_PENDING,
    pb.REASON_RESUME,
}


class Refusal(Exception):
    """A request that was not carried out. `error` is what travels to the caller."""

    def __init__(
        self,
        reason: pb.Reason.ValueType,
        message: str,
        *,
        limit: int | None = None,
        field: str = "",
    ) -> None:
        super().__init__(message)
        self.error = pb.Error(
            code=_CODES.get(reason, "UNKNOWN"),
            reason=reason,
            message=message,
            limit=limit,
            field=field,
            retryable=reason in _RETRYABLE,
        )

    @classmethod
    def from_error(cls, error: pb.Error) -> Self:
        """The refusal that another process sent."""
        refusal = cls(error.reason, error.message)
        refusal.error.CopyFrom(error)
        return refusal

    @property
    def reason(self) -> pb.Reason.ValueType:
        """One of the `REASON_*` values in `riverlog.v1.errors_pb2`."""
        return self.error.reason


def invalid(field: str, message: str, limit: int | None = None) -> Refusal:
    return Refusal(pb.REASON_INVALID_FIELD, message, field=field, limit=limit)


def not_found(field: str, what: str) -> Refusal:
    return Refusal(pb.REASON_NOT_FOUND, f"There is no such {what}.", field=field)


def unavailable(what: str) -> Refusal:
    return Refusal(pb.REASON_UNAVAILABLE, f"{what} is not available right now; try again.")


def check_amount(field: str, what: str, amount: int, least: int, most: int) -> None:
    """Refuse an amount outside `least` to `most`. `what` starts the sentence: "A buy-in"."""
    if amount < least:
        message = f"{what} must be at least {least:,} WIN, not {amount:,}."
        raise Refusal(pb.REASON_AMOUNT_TOO_SMALL, message, limit=least, field=field)
    if amount > most:
        message = f"{what} can be at most {most:,} WIN, not {amount:,}."
        raise Refusal(pb.REASON_AMOUNT_TOO_LARGE, message, limit=most, field=field)
