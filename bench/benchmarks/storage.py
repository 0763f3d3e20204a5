"""`storage`: the bytes that `riverlog simulate` leaves in Postgres, and then in the archive."""

import asyncio

from bench.figures import Figures
from bench.stack import Failed, MeasuredStack, bytes_by_schema, running_stack, until
from tests.harness.servers import local_postgres, migrate_database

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


def _empty_database() -> dict[str, int]:
    """Every table and index has some pages before there is any hand."""
    with local_postgres() as postgres:
        migrate_database(postgres.url)
        return bytes_by_schema(postgres.url)


async def _archive(stack: MeasuredStack, table_ids: list[str]) -> None:
    """A closed table keeps only its last row."""
    for table_id in table_ids:
        stack.report_of("admin", "close", table_id, "--why", "To be archived")
    stack.restart(archive_after_s="1", checkpoint_interval_s="1")
    await until("all was archived", lambda: stack.number(_ROWS) == len(table_ids), _ARCHIVING_S)


async def run(scale: float) -> Figures:
    # The bots play as they would on any new stack.
    with running_stack(welcome_grant="", requests_per_second="") as stack:
        simulate = ("simulate", "--tables", _TABLES, "--hands", round(_HANDS * scale))
        played = await asyncio.to_thread(stack.report_of, *simulate)
        hands = stack.number(_SETTLED)
        await until("every hand was indexed", lambda: stack.number(_INDEXED) == hands)
        fresh = bytes_by_schema(stack.postgres_dsn)

        await _archive(stack, played["table_ids"])
        stack.sql("VACUUM")
        reusable = bytes_by_schema(stack.postgres_dsn)
        # Postgres keeps freed pages for new rows. Only a rewrite shows what is still in use.
        stack.sql("VACUUM FULL")
        left = bytes_by_schema(stack.postgres_dsn)
        archived_bytes = stack.number(_ARCHIVED_BYTES)
        if (verified := stack.verify()["hands"]) != hands:
            raise Failed(f"`audit verify` checked {verified:,} of {hands:,} archived hands.")
    empty = _beside_the_ledger(_empty_database())
    return {
        "hands": hands,
        "actions_per_hand": played["actions"] / hands,
        "bytes_per_action": _each(fresh, played["actions"]),
        "bytes_per_hand": _each(fresh, hands),
        "archived_bytes_per_hand": archived_bytes / hands,
        "left_bytes_per_hand": {
            **_each(left, hands),
            "beside_the_ledger": (_beside_the_ledger(left) - empty) / hands,
            "with_an_empty_databases_pages": _beside_the_ledger(left) / hands,
            "with_freed_pages_too": _beside_the_ledger(reusable) / hands,
        },
    }
