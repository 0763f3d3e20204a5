"""Checks the chain of checkpoints, and that `heads` repeats what they last signed of each chain.

The rest of the sweep, and the signing of the next checkpoint, rely on `heads`.
"""

from collections.abc import Mapping

from riverlog.v1.evidence_pb2 import Finding
from riverlog.verifier.checkpoints import CASHIER, SignedHead, SignedHeads
from riverlog.verifier.findings import Findings
from riverlog_audit.jobs import Pace
from riverlog_audit.verify.checkpointer import parse_checkpoint
from riverlog_runtime.postgres.database import Database

_CHECKPOINTS_PER_STEP = 10
_EVENTS_PER_SIGNATURE = 10
_MOST_UNBACKED = 1_000
_NOT_SIGNED = "its stored head is not one that checkpoint {} signed"

_Heads = dict[str, dict[int, list[SignedHead]]]


async def check_checkpoints(
    database: Database, keys: Mapping[str, bytes], after: int, findings: Findings, pace: Pace
) -> int | None:
    """Check those that follow number `after`. Returns the last of them, or None at the end."""
    page = await database.fetch(
        "SELECT number, signed FROM checkpoints WHERE number >= %s ORDER BY number LIMIT %s",
        (after, _CHECKPOINTS_PER_STEP + 1),
    )
    heads: _Heads = {}
    faults, faulty, last = list[Finding](), set[int](), after
    chain = SignedHeads(keys, Findings(faults.append), heads, latest_only=True)
    for number, signed in page:
        # The one that the last step ended with is read again, for the next to follow from it.
        chain.take(parse_checkpoint(signed), unbroken=number > after)
        while faults:
            findings.add(CASHIER, 0, faults.pop().reason)
            faulty.add(number)
        await pace.spend(_EVENTS_PER_SIGNATURE + len(signed) // 200)
        last = number
    if last > after:
        await _compare_heads(database, heads, after, last, faulty, findings)
        return last
    for table_id, number in await database.fetch(
        """
        SELECT table_id, checkpoint FROM heads
        WHERE checkpoint > (SELECT coalesce(max(number), 0) FROM checkpoints) LIMIT %s
        """,
        (_MOST_UNBACKED,),
    ):
        findings.add(table_id, 0, _NOT_SIGNED.format(number))
    return None


async def _compare_heads(
    database: Database, heads: _Heads, after: int, last: int, faulty: set[int], findings: Findings
) -> None:
    """Heads are read after the checkpoints, so each must be this page's latest, or a later one."""
    latest = {
        chain: (seq, head.hash, head.checkpoint)
        for chain, by_seq in heads.items()
        for seq, (head, *_) in by_seq.items()
    }
    stored = await database.fetch(
        """
        SELECT table_id, seq, hash, checkpoint FROM heads WHERE table_id = ANY(%b::text[])
        UNION SELECT table_id, seq, hash, checkpoint FROM heads
        WHERE checkpoint > %s AND checkpoint <= %s
        ORDER BY table_id
        """,
        (list(latest), after, last),
    )
    for chain, seq, digest, number in stored:
        signed = latest.pop(chain, None)
        if number <= last and number not in faulty and signed != (seq, digest, number):
            findings.add(chain, 0, _NOT_SIGNED.format(signed[2] if signed else number))
    for chain, (seq, _, number) in latest.items():
        what = "the cashier's chain" if chain == CASHIER else "the table's log"
        reason = f"checkpoint {number} signed {what} at {seq}, but its stored head is gone"
        findings.add(chain, 0, reason)
