"""Many closed tables, written in bulk as copies of one that the services have finished with.

Each copy has an id, a hash chain, ledger transactions and a signed head of its own.
"""

import os
from collections.abc import Iterator, Sequence
from hashlib import sha256
from typing import Any

import psycopg

from bench.stack import Failed, MeasuredStack
from riverlog.ids import encode_id, partition_of
from riverlog.log import FIRST_HASH, link, unpack
from riverlog.v1.evidence_pb2 import ChainHead, Checkpoint, SignedCheckpoint
from riverlog.verifier.checkpoints import sign
from riverlog_runtime.crypto.keys import KeyRing
from riverlog_runtime.owned_log.store import Record

_HEADS_PER_CHECKPOINT = 5_000
_COPIES = """
    CREATE TEMP TABLE copies (
        copy_number bigint, copy_id text, copy_partition smallint, head_hash bytea, signed_in bigint
    )
"""
_LOG_COLUMNS = "table_id, seq, event_count, hand, type, time, epoch, payload, hash"
_COLUMNS = """
    SELECT attname, atttypid = 'text'::regtype FROM pg_attribute
    WHERE attrelid = %s::regclass AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
"""
_WITH_A_TABLE_ID = """
    SELECT attrelid::regclass::text FROM pg_attribute JOIN pg_class ON oid = attrelid
    WHERE attname = 'table_id' AND relkind = 'r' AND relnamespace::regnamespace::text ~ '^riverlog_'
"""
_AT_THE_TABLE = "table_id = %(original)s"
_TRANSACTIONS = f"SELECT transaction_id FROM riverlog_wallet.transactions WHERE {_AT_THE_TABLE}"
_ESCROW = f"""
    SELECT account_id, (SELECT count(*) FROM ({_TRANSACTIONS}) posted)
    FROM riverlog_wallet.accounts WHERE {_AT_THE_TABLE}
"""
# The original's ids are the ledger's latest, so each copy's follow on in the same order.
_TRANSACTION_ID = {"transaction_id": "transaction_id + copy_number * %(transactions)s"}
_ACCOUNT_ID = {"account_id": "account_id + (account_id = %(escrow)s)::int * copy_number"}
_RENAMED_STATE = """decode(replace(
    encode(state, 'hex'), encode(%(original)s::text::bytea, 'hex'), encode(copy_id::bytea, 'hex')
), 'hex')"""
_RELATIONS: Sequence[tuple[str, str, dict[str, str]]] = (
    (
        "riverlog_table.tables",
        _AT_THE_TABLE,
        {"partition": "copy_partition", "waiting_since_ms": "%(closed_ms)s"},
    ),
    ("riverlog_table.snapshots", _AT_THE_TABLE, {"hash": "head_hash", "state": _RENAMED_STATE}),
    ("riverlog_wallet.cursors", _AT_THE_TABLE, {}),
    ("riverlog_wallet.accounts", _AT_THE_TABLE, _ACCOUNT_ID),
    ("riverlog_wallet.transactions", _AT_THE_TABLE, _TRANSACTION_ID),
    (
        "riverlog_wallet.entries",
        f"transaction_id IN ({_TRANSACTIONS})",
        _TRANSACTION_ID | _ACCOUNT_ID,
    ),
    ("riverlog_wallet.holds", _AT_THE_TABLE, _TRANSACTION_ID),
    ("riverlog_lobby.tables", _AT_THE_TABLE, {}),
    ("riverlog_lobby.bindings", _AT_THE_TABLE, {"command_id": "copy_id"}),
    ("riverlog_audit.heads", _AT_THE_TABLE, {"hash": "head_hash", "checkpoint": "signed_in"}),
)
_MOVE_SEQUENCES = """
    SELECT setval('riverlog_wallet.transaction_ids',
            (SELECT max(transaction_id) FROM riverlog_wallet.transactions)),
        setval(pg_get_serial_sequence('riverlog_wallet.accounts', 'account_id'),
            (SELECT max(account_id) FROM riverlog_wallet.accounts))
"""

_Cursor = psycopg.Cursor[tuple[Any, ...]]


def copy_closed_table(stack: MeasuredStack, original: str, count: int) -> None:
    """`original` must have had one sitting, and be the last that anything happened at."""
    ids = [encode_id(os.urandom(10)) for _ in range(count)]
    log = [row for row in stack.log_rows() if row.log_id == original]
    keys = KeyRing.parse(stack.settings("audit")["RIVERLOG_CHECKPOINT_KEYS"])
    with psycopg.connect(stack.postgres_dsn) as connection, connection.cursor() as cursor:
        heads = _copy_logs(cursor, log, ids)
        numbers = list(_sign(cursor, heads, keys, log[-1].time_ms))
        cursor.execute(_COPIES)
        with cursor.copy("COPY copies FROM STDIN") as copy:
            for at, (head, number) in enumerate(zip(heads, numbers, strict=True), 1):
                copy.write_row((at, head.table_id, partition_of(head.table_id), head.hash, number))
        [(escrow, transactions)] = cursor.execute(_ESCROW, {"original": original})
        values = {"original": original, "escrow": escrow, "transactions": transactions}
        for relation, where, changes in _RELATIONS:
            _copy_rows(cursor, relation, where, changes, values | {"closed_ms": log[-1].time_ms})
        cursor.execute(_MOVE_SEQUENCES)
        _check_nothing_is_left_out(cursor, original, ids[-1])


def _copy_logs(cursor: _Cursor, log: list[Record], ids: list[str]) -> list[ChainHead]:
    """Ids are all of one length, so one can stand in another's place in a payload."""
    original, heads = log[0].log_id, []
    columns = cursor.execute(
        f"SELECT {_LOG_COLUMNS} FROM riverlog_table.events WHERE table_id = %s ORDER BY seq",
        [original],
    ).fetchall()
    rows = [(unpack(row), row.payload, same[1:-2]) for row, same in zip(log, columns, strict=True)]
    with cursor.copy(f"COPY riverlog_table.events ({_LOG_COLUMNS}) FROM STDIN") as copy:
        for table_id in ids:
            digest, renaming = FIRST_HASH, (original.encode(), table_id.encode())
            for payloads, packed, same in rows:
                for payload in payloads:
                    digest = link(digest, payload.replace(*renaming))
                copy.write_row((table_id, *same, packed.replace(*renaming), digest))
            heads.append(ChainHead(table_id=table_id, seq=log[-1].seq, hash=digest))
    return heads


def _sign(cursor: _Cursor, heads: list[ChainHead], keys: KeyRing, time_ms: int) -> Iterator[int]:
    """Add checkpoints, and give the number of each head's."""
    [(number, last_ms, stored)] = cursor.execute(
        "SELECT number, time_ms, signed FROM riverlog_audit.checkpoints ORDER BY 1 DESC LIMIT 1"
    )
    signed, time_ms = SignedCheckpoint.FromString(stored), max(time_ms, last_ms)
    for start in range(0, len(heads), _HEADS_PER_CHECKPOINT):
        number, page = number + 1, heads[start : start + _HEADS_PER_CHECKPOINT]
        previous = sha256(signed.body).digest()
        checkpoint = Checkpoint(number=number, time_ms=time_ms, previous_hash=previous, heads=page)
        signed = sign(checkpoint, keys.current_id, keys.keys[keys.current_id])
        cursor.execute(
            "INSERT INTO riverlog_audit.checkpoints VALUES (%s, %s, %s)",
            (number, time_ms, signed.SerializeToString()),
        )
        yield from [number] * len(page)


def _copy_rows(
    cursor: _Cursor, relation: str, where: str, changes: dict[str, str], values: dict[str, object]
) -> None:
    columns = {
        name: f"replace({name}, %(original)s, copy_id)" if is_text else name
        for name, is_text in cursor.execute(_COLUMNS, [relation]).fetchall()
    } | changes
    cursor.execute(
        f"""
        INSERT INTO {relation} ({", ".join(columns)}) OVERRIDING SYSTEM VALUE
        SELECT {", ".join(columns.values())} FROM {relation}, copies WHERE {where}
        """,
        values,
    )


def _check_nothing_is_left_out(cursor: _Cursor, original: str, copy_id: str) -> None:
    for (relation,) in cursor.execute(_WITH_A_TABLE_ID).fetchall():
        count = f"SELECT count(*) FROM {relation} WHERE table_id = %s"
        [(same,)] = cursor.execute(f"SELECT ({count}) = ({count})", [original, copy_id])
        if not same:
            raise Failed(f"A closed table has rows in {relation}, which its copies lack.")
