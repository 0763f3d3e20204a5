"""Which database this replica serves. An era begins whenever it may have gone back in time.

The judging is in the schema, in the function `serve`, so that replicas cannot disagree.
"""

from datetime import datetime
from typing import NamedTuple

import structlog

from riverlog.v1 import game_pb2 as game
from riverlog_runtime.postgres import Connection
from riverlog_runtime.restores import DATABASE_INSTANCE

log = structlog.get_logger()

_SERVE = f"""
SELECT (era).number, (era).id, (era).doubt, (era).witnesses, {DATABASE_INSTANCE}, served_until,
    current_setting('synchronous_standby_names') <> ''
        AND current_setting('synchronous_commit') NOT IN ('off', 'local')
FROM serve(%s, %s)
"""


class Era(NamedTuple):
    number: int = 0
    id: str = ""
    doubt: game.Doubt.ValueType = game.DOUBT_UNSPECIFIED
    witnesses: tuple[str, ...] = ()
    """The addresses of the replicas that served the era before."""
    instance: int = 0
    """Every write names it, so that none lands in a database that may lack what it follows."""


class Eras:
    def __init__(self) -> None:
        self.current = Era()
        self.synchronous = False
        """Whether commits wait for a standby."""
        self._served_at: datetime | None = None

    async def serve(self, connection: Connection) -> None:
        """Note that the database is being served, and begin an era if it has changed."""
        cursor = await connection.execute(_SERVE, (self.current.id or None, self._served_at))
        [
            (number, era_id, doubt, witnesses, instance, self._served_at, self.synchronous)
        ] = await cursor.fetchall()
        if self.current.id not in ("", era_id):
            log.warning("the database may have gone back in time", doubt=game.Doubt.Name(doubt))
        self.current = Era(number, era_id, doubt, tuple(witnesses), instance)
