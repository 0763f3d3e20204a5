"""Tables' logs, wherever their rows are now."""

from collections.abc import Sequence

from riverlog_audit.log.postgres import PostgresLogSource
from riverlog_audit.log.source import Stretch
from riverlog_runtime.archive.archive import Archive
from riverlog_runtime.owned_log.store import Record
from riverlog_runtime.postgres.database import Database


class ArchivedLogSource:
    def __init__(self, archive: Archive, database: Database) -> None:
        self._archive = archive
        self._database = database
        self._postgres = PostgresLogSource(database)

    async def rows(
        self, wanted: Sequence[Stretch], most: int, kinds: Sequence[str] = ()
    ) -> list[list[Record]]:
        found = await self._postgres.rows(wanted, most, kinds)
        return await self._archive.complete(self._database, wanted, found, most, kinds)
