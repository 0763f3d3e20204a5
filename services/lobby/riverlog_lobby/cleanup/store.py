"""What the cleanup needs of the database. Ages are by the database's clock."""

from datetime import timedelta
from typing import Protocol


class CleanupStore(Protocol):
    async def delete_expired(self, endings_before_ms: int) -> None:
        """Endings that expired by then, and whatever else has lapsed: sessions, codes and more."""

    async def delete_repeated_place_changes(self, older_than: timedelta) -> None:
        """Those whose player has a later one. They pile up while NATS is away."""

    async def delete_assignments(self, untouched_for: timedelta) -> None: ...

    async def delete_closed_tables(self, closed_for: timedelta) -> None:
        """But for those that a request is still assigned to."""

    async def unopened_tables(self, older_than: timedelta) -> list[str]: ...

    async def delete_unopened_tables(self, table_ids: list[str], untouched_for: timedelta) -> None:
        """But for those that have opened, or have an assignment that was touched more lately."""
