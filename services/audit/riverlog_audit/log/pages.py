"""Reads many tables at once, so that damage to one's archive keeps none of the others from it."""

from collections.abc import Sequence
from typing import NamedTuple

from riverlog_audit.log.source import LogSource, Stretch
from riverlog_runtime.archive.objects import DamagedObject
from riverlog_runtime.owned_log.store import Record


class Page(NamedTuple):
    rows: list[Record]
    last_seq: int
    """How far the log was read."""
    damage: DamagedObject | None = None
    """Why the events up to there cannot be read."""


async def read_pages(
    logs: LogSource, wanted: Sequence[Stretch], most: int, kinds: Sequence[str] = ()
) -> list[Page]:
    """The start of each stretch, up to any damage. A table may be named only once."""
    left, pages = {stretch.table_id: stretch for stretch in wanted}, dict[str, Page]()
    while left:
        try:
            found = await logs.rows(list(left.values()), most, kinds)
        except DamagedObject as damage:
            stretch = left.pop(damage.table_id)
            if stretch.after_seq < damage.first_seq - 1 < stretch.last_seq:
                left[stretch.table_id] = stretch._replace(last_seq=damage.first_seq - 1)
            else:
                pages[stretch.table_id] = Page([], damage.last_seq, damage)
        else:
            for (table_id, _, last_seq), rows in zip(left.values(), found, strict=True):
                pages[table_id] = Page(rows, rows[-1].seq if len(rows) == most else last_seq)
            break
    return [pages[stretch.table_id] for stretch in wanted]
