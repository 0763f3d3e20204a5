"""The log of refusals and ended streams. Of what a client wrote, it holds only well-formed ids."""

from collections.abc import Iterable
from contextlib import suppress

import structlog

from riverlog.clock import Clock
from riverlog.errors import Refusal
from riverlog.ids import check_command_id, is_id
from riverlog.v1.errors_pb2 import Error, Reason
from riverlog_gateway.auth.rates import Buckets
from riverlog_gateway.metrics import count_refusal

log = structlog.get_logger()

LINES_PER_S = 10
_BURST = 100


def safe_table_id(table_id: str) -> str:
    return table_id if is_id(table_id) else ""


def safe_command_id(command_id: str) -> str:
    with suppress(Refusal):
        check_command_id(command_id)
        return command_id
    return ""


class Noted(Refusal):
    """A refusal that was logged where more was known of it, and is not to be logged again."""


class RefusalLog:
    """One player's flood of bad messages is not allowed to become a flood of lines.

    All callers with no good token count as one player.
    """

    def __init__(self, clock: Clock) -> None:
        self._rate = Buckets("log lines", LINES_PER_S, _BURST, clock.monotonic_s)

    def note_end(
        self, method: str, player_id: str, table_ids: Iterable[str], refusal: Refusal | None
    ) -> None:
        if not self._rate.try_take(player_id):
            reason = Reason.Name(refusal.reason) if refusal else ""
            tables = list(table_ids)
            log.info("disconnected", method=method, player=player_id, tables=tables, reason=reason)

    def note_call(self, refusal: Refusal, method: str, player_id: str) -> None:
        if not isinstance(refusal, Noted):
            self.note(refusal.error, player_id, method=method)

    def note(
        self,
        error: Error,
        player_id: str,
        table_id: str = "",
        command_id: str = "",
        *,
        method: str = "",
    ) -> None:
        count_refusal(error.reason)
        if not self._rate.try_take(player_id):
            log.info(
                "refused",
                reason=Reason.Name(error.reason),
                method=method,
                player=player_id,
                table=safe_table_id(table_id),
                command=safe_command_id(command_id),
            )
