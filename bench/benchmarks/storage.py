"""`storage`: the bytes that `riverlog simulate` leaves in Postgres, and then in the archive."""

import asyncio

from bench.figures import Figures
from bench.stack import Failed, MeasuredStack, running_stack, until

_TABLES, _HANDS = 10, 3_000
_SETTLED = "SELECT count(*) FROM riverlog_table.events WHERE type ~ 'hand_settled'"
_INDEXED = "SELECT count(*) FROM riverlog_audit.hands"
_ROWS = "SELECT count(*) FROM riverlog_table.events"
_ARCHIVED_BYTES = "SELECT sum(size) FROM riverlog_table.log_objects"
_ARCHIVING_S = 300


def _each(sizes: dict[str, int], count: int) -> dict[str, float]:
    shares = {schema: size / count for schema, size in sizes.items()}
    return shares | {"all": sum(shares.values())}


def _beside_the_ledger(sizes: dict[str, int]) -> int:
    return sum(sizes.values()) - sizes["wallet"]


async def _archive(stack: MeasuredStack, table_ids: list[str]) -> None:
    """A closed table keeps only its last row."""
    for table_id in table_ids:
        stack.report_of("admin", "close", table_id, "--why", "To be archived")
    stack.restart(archive_after_s="1", checkpoint_interval_s="1")
    await until("all was archived", lambda: stack.number(_ROWS) == len(table_ids), _ARCHIVING_S)


async def run(scale: float) -> Figures:
    # The bots play as they would on any new stack.
    with running_stack(welcome_grant="", requests_per_second="") as stack:
        empty = stack.bytes_by_schema()
        simulate = ("simulate", "--tables", _TABLES, "--hands", round(_HANDS * scale))
        played = await asyncio.to_thread(stack.report_of, *simulate)
        hands = stack.number(_SETTLED)
        await until("every hand was indexed", lambda: stack.number(_INDEXED) == hands)
        fresh = stack.bytes_by_schema()

        await _archive(stack, played["table_ids"])
        stack.sql("VACUUM")
        reusable = stack.bytes_by_schema()
        # Postgres keeps freed pages for new rows. Only a rewrite shows what is still in use.
        stack.sql("VACUUM FULL")
        left = stack.bytes_by_schema()
        archived_bytes = stack.number(_ARCHIVED_BYTES)
        if (verified := stack.verify()["hands"]) != hands:
            raise Failed(f"`audit verify` checked {verified:,} of {hands:,} archived hands.")
    return {
        "hands": hands,
        "actions_per_hand": played["actions"] / hands,
        "bytes_per_action": _each(fresh, played["actions"]),
        "bytes_per_hand": _each(fresh, hands),
        "archived_bytes_per_hand": archived_bytes / hands,
        "left_bytes_per_hand": {
            **_each(left, hands),
            "beside_the_ledger": _beside_the_ledger(left) / hands,
            "of_which_an_empty_database": _beside_the_ledger(empty) / hands,
            "with_freed_pages": _beside_the_ledger(reusable) / hands,
        },
    }
