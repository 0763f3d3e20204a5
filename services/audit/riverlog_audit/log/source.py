"""What the audit service needs of tables' logs. `riverlog.log` turns a row into events."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from riverlog_runtime.owned_log.store import Record

LAST_SEQ = (1 << 63) - 1


class Stretch(NamedTuple):
    """Some consecutive events of one table."""

    table_id: str
    after_seq: int
    last_seq: int = LAST_SEQ


class LogSource(Protocol):
    async def rows(
        self, wanted: Sequence[Stretch], most: int, kinds: Sequence[str] = ()
    ) -> list[list[Record]]:
        """For each stretch, in order, the first `most` rows that hold any of its events.

        With `kinds`, some of `riverlog.log.SEARCHED_KINDS`, only rows that name one of them count.
        """
