"""Which database this replica serves. An era begins whenever it may have gone back in time.

The judging is in the schema, in the function `serve`, so that replicas cannot disagree.
"""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

import structlog

from riverlog.v1 import game_pb2 as game
from riverlog_runtime.postgres.database import Connection
from riverlog_runtime.postgres.restores import DATABASE_INSTANCE

log = structlog.get_logger()

_SERVE = f"""
SELECT (era).number, (era).id, (era).doubt, (era).witnesses, (era).synchronous, {DATABASE_INSTANCE},
    served_until, is_synchronous,
    CASE WHEN (era).lost IS NOT FALSE THEN (extract(epoch FROM (era).began_at) * 1000)::bigint END
FROM serve(%s, %s, %s)
"""


class Era(NamedTuple):
    number: int = 0
    id: str = ""
    doubt: game.Doubt.ValueType = game.DOUBT_UNSPECIFIED
    witnesses: Sequence[str] = ()
    """The addresses of the replicas that served the era before."""
    synchronous: bool = False
    """Whether commits waited for a standby in the era before."""
    instance: int = 0
    """Every write names it, so that none lands in a database that may lack what it follows."""


class Eras:
    def __init__(self, address: str) -> None:
        self.current = Era()
        self.synchronous = False
        """Whether commits wait for a standby."""
        self.restored_ms = 0
        """When the era began, if that was or may yet prove a restore, which signs players out."""
        self._address = address
        self._served_at: datetime | None = None

    async def serve(self, connection: Connection) -> None:
        """Note that the database is being served, and begin an era if it has changed."""
        before = self.current.id or None
        cursor = await connection.execute(_SERVE, (self._address, before, self._served_at))
        [(*era, self._served_at, self.synchronous, restored_ms)] = await cursor.fetchall()
        self.current, self.restored_ms = Era(*era), restored_ms or 0
        if before not in (None, self.current.id):
            doubt = game.Doubt.Name(self.current.doubt)
            log.warning("the database may have gone back in time", doubt=doubt)
