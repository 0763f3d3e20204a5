"""Signs the heads of the chains that have grown, at intervals and when an auditor asks.

A head is signed only if the chain still holds the head that was signed before it. So the latest
signature of a chain vouches for all the earlier ones.

All replicas add to one chain of checkpoints. Each reads the last checkpoint before it reads the
heads, and starts again if another has taken the next number meanwhile.
"""

import asyncio
from collections.abc import Sequence
from hashlib import sha256

from google.protobuf.message import DecodeError

from riverlog.clock import Clock
from riverlog.errors import unavailable
from riverlog.ids import PARTITIONS
from riverlog.v1.evidence_pb2 import ChainHead, Checkpoint, Finding, SignedCheckpoint
from riverlog.verifier.checkpoints import sign
from riverlog_audit.jobs import LEDGER_PARTITION, Held, report, run_job
from riverlog_audit.store.protocols import Bind, StoredCheckpoint, Stores, Unsigned
from riverlog_runtime.crypto.keys import KeyRing

_TABLES_PER_CHECKPOINT = 5_000
_ATTEMPTS = 50


def parse_checkpoint(signed: bytes) -> SignedCheckpoint:
    """A damaged row comes out with no signature, and the verifier says so."""
    try:
        return SignedCheckpoint.FromString(signed)
    except DecodeError:
        return SignedCheckpoint()


class Checkpointer:
    def __init__(
        self, bind: Bind, held: Held, keys: KeyRing, clock: Clock, interval_s: float
    ) -> None:
        self._bind = bind
        self._held = held
        self._keys = keys
        self._clock = clock
        self._interval_s = interval_s

    async def run(self) -> None:
        while True:
            await asyncio.sleep(self._interval_s)
            await run_job(self._bind, "signing", lambda stores: self._sign(stores, self._held()))

    async def sign_now(self) -> None:
        """Every chain, whichever replica owns it."""
        await self._sign(await self._bind(), range(PARTITIONS))

    async def _sign(self, stores: Stores, partitions: Sequence[int]) -> None:
        tables = await self._sign_page(stores, partitions, "")
        while len(tables) == _TABLES_PER_CHECKPOINT:
            tables = await self._sign_page(stores, partitions, tables[-1].table_id)

    async def _sign_page(
        self, stores: Stores, partitions: Sequence[int], after_id: str
    ) -> list[Unsigned]:
        store, with_cashier = stores.checkpoints, LEDGER_PARTITION in partitions and not after_id
        for _ in range(_ATTEMPTS):
            last = await store.last()
            tables = await store.unsigned(partitions, after_id, _TABLES_PER_CHECKPOINT)
            cashier = await store.cashier() if with_cashier else None
            heads, findings = _judge([*tables, cashier] if cashier else tables)
            await report(stores.findings, findings)
            if not heads or await store.append(self._after(last, heads), heads):
                await store.note_signed([(table.table_id, table.seq) for table in tables])
                return tables
        raise unavailable("The chain of checkpoints")

    def _after(self, last: StoredCheckpoint | None, heads: list[ChainHead]) -> StoredCheckpoint:
        checkpoint = Checkpoint(number=1, time_ms=self._clock.now_ms(), heads=heads)
        if last is not None:
            checkpoint.number = last.number + 1
            checkpoint.previous_hash = sha256(parse_checkpoint(last.signed).body).digest()
        key_id = self._keys.current_id
        signed = sign(checkpoint, key_id, self._keys.keys[key_id])
        return StoredCheckpoint(checkpoint.number, checkpoint.time_ms, signed.SerializeToString())


def _judge(chains: Sequence[Unsigned]) -> tuple[list[ChainHead], list[Finding]]:
    heads, findings = [], []
    for table_id, seq, digest, signed_seq, intact in chains:
        if signed_seq is not None and not intact:
            reason = "the history up to here is not the one that was signed"
            findings.append(Finding(table_id=table_id, seq=signed_seq, reason=reason))
        elif seq > (signed_seq or 0):
            heads.append(ChainHead(table_id=table_id, seq=seq, hash=digest))
    return heads, findings
