"""Signs the heads of the chains that have grown, at intervals and when an auditor asks.

A head is signed only if the chain still holds the head that was signed before it. So the latest
signature of a chain vouches for all the earlier ones.
"""

import asyncio
from collections.abc import AsyncIterator
from hashlib import sha256

from google.protobuf.message import DecodeError

from riverlog.clock import Clock
from riverlog.v1.audit_pb2 import ReadEvidenceRequest
from riverlog.v1.evidence_pb2 import ChainHead, Checkpoint, Finding, SignedCheckpoint
from riverlog.verifier.checkpoints import sign
from riverlog_audit.instance_guard import InstanceBoundDatabase, bind_to_instance
from riverlog_audit.job_cursors import JobCursor, moved, save_cursors
from riverlog_audit.verify.finding_log import FindingLog
from riverlog_runtime.crypto.keys import KeyRing
from riverlog_runtime.crypto.tokens import public_ring
from riverlog_runtime.postgres.database import Connection, Database

_JOB = "sign"
_HEADS_PER_CHECKPOINT = 5_000
_CHECKPOINTS_PER_READ = 20
_LAST_MS = (1 << 63) - 1
_HEADS = """
    SELECT given.table_id, given.seq, now.hash, signed.seq, signed.hash = was.hash
    FROM unnest(%s::text[], %s::bigint[]) AS given (table_id, seq)
    JOIN riverlog_table.log_rows now USING (table_id, seq)
    LEFT JOIN heads signed ON signed.table_id = given.table_id
    LEFT JOIN riverlog_table.log_rows was
        ON was.table_id = signed.table_id AND was.seq = signed.seq
    UNION ALL
    SELECT '', now.number, now.hash, signed.seq, signed.hash = was.hash
    FROM (SELECT * FROM riverlog_wallet.ledger_chain ORDER BY number DESC LIMIT 1) now
    LEFT JOIN heads signed ON signed.table_id = ''
    LEFT JOIN riverlog_wallet.ledger_chain was ON was.number = signed.seq
"""


def _stored(signed: bytes) -> SignedCheckpoint:
    """A damaged row comes out with no signature, and the verifier says so."""
    try:
        return SignedCheckpoint.FromString(signed)
    except DecodeError:
        return SignedCheckpoint()


class Checkpointer:
    def __init__(
        self,
        database: Database,
        keys: KeyRing,
        finding_log: FindingLog,
        clock: Clock,
        interval_s: float,
    ) -> None:
        self.public_keys = public_ring(keys).keys
        self._database = database
        self._keys = keys
        self._finding_log = finding_log
        self._clock = clock
        self._interval_s = interval_s

    async def run(self) -> None:
        while True:
            await asyncio.sleep(self._interval_s)
            await self._finding_log.run_job(self._database, "signing", self._sign_moved)

    async def sign_now(self) -> None:
        await self._sign_moved(await bind_to_instance(self._database))

    async def _sign_moved(self, database: InstanceBoundDatabase) -> None:
        job_cursors = [
            job_cursor._replace(seq=job_cursor.head) for job_cursor in await moved(database, _JOB)
        ]
        for start in range(0, len(job_cursors) or 1, _HEADS_PER_CHECKPOINT):
            async with database.transaction() as connection:
                findings = await self._sign(
                    connection, job_cursors[start : start + _HEADS_PER_CHECKPOINT]
                )
            await self._finding_log.record(database, findings)

    async def after(
        self, number: int, from_ms: int = 0, to_ms: int = 0
    ) -> AsyncIterator[SignedCheckpoint]:
        database = await bind_to_instance(self._database)
        while found := await database.fetch(
            """
            SELECT number, signed FROM checkpoints
            WHERE number > %s AND time_ms >= %s AND time_ms < %s ORDER BY number LIMIT %s
            """,
            (number, from_ms, to_ms or _LAST_MS, _CHECKPOINTS_PER_READ),
        ):
            for _, signed in found:
                yield _stored(signed)
            number = found[-1][0]

    async def covering(self, asked: ReadEvidenceRequest) -> AsyncIterator[SignedCheckpoint]:
        """A period's checkpoints; for a whole table, just the latest that names it."""
        if asked.table_id and not (asked.from_ms or asked.to_ms):
            for (signed,) in await self._database.fetch(
                "SELECT signed FROM checkpoints, heads WHERE checkpoint = number AND table_id = %s",
                (asked.table_id,),
            ):
                yield _stored(signed)
        else:
            async for checkpoint in self.after(0, asked.from_ms, asked.to_ms):
                yield checkpoint

    async def _sign(self, connection: Connection, job_cursors: list[JobCursor]) -> list[Finding]:
        # One replica signs at a time.
        await connection.execute("LOCK heads IN EXCLUSIVE MODE")
        cursor = await connection.execute(
            _HEADS,
            (
                [job_cursor.table_id for job_cursor in job_cursors],
                [job_cursor.head for job_cursor in job_cursors],
            ),
        )
        heads, findings = [], []
        for table_id, seq, digest, signed_seq, intact in await cursor.fetchall():
            if signed_seq is not None and not intact:
                reason = "the history up to here is not the one that was signed"
                findings.append(Finding(table_id=table_id, seq=signed_seq, reason=reason))
            elif seq > (signed_seq or 0):
                heads.append(ChainHead(table_id=table_id, seq=seq, hash=digest))
        if heads:
            await self._append(connection, heads)
        await save_cursors(connection, _JOB, job_cursors)
        return findings

    async def _append(self, connection: Connection, heads: list[ChainHead]) -> None:
        checkpoint = Checkpoint(number=1, time_ms=self._clock.now_ms(), heads=heads)
        cursor = await connection.execute(
            "SELECT number, signed FROM checkpoints ORDER BY number DESC LIMIT 1"
        )
        if last := await cursor.fetchone():
            checkpoint.number = last[0] + 1
            checkpoint.previous_hash = sha256(_stored(last[1]).body).digest()
        key_id = self._keys.current_id
        signed = sign(checkpoint, key_id, self._keys.keys[key_id])
        await connection.execute(
            "INSERT INTO checkpoints VALUES (%s, %s, %s)",
            (checkpoint.number, checkpoint.time_ms, signed.SerializeToString()),
        )
        await connection.execute(
            """
            INSERT INTO heads SELECT *, %s FROM unnest(%s::text[], %s::bigint[], %s::bytea[])
            ON CONFLICT (table_id) DO UPDATE
            SET seq = excluded.seq, hash = excluded.hash, checkpoint = excluded.checkpoint
            """,
            (
                checkpoint.number,
                [head.table_id for head in heads],
                [head.seq for head in heads],
                [head.hash for head in heads],
            ),
        )
