"""A table's log and ledger in memory, and the three ways in which they reach the checks."""

from collections import Counter
from itertools import groupby

from riverlog.log import FIRST_HASH, link
from riverlog.v1 import evidence_pb2 as pb
from riverlog.v1.audit_pb2 import ReadEvidenceRequest
from riverlog.verifier.checkpoints import SignedHead, sign
from riverlog.verifier.findings import Findings
from riverlog.verifier.verifier import Verifier
from riverlog_audit.verify.followed_table import FollowedTable, read_ledger
from riverlog_audit.verify.ledger_evidence import Mark
from riverlog_audit.verify.table_evidence import TableEvidence
from riverlog_runtime.crypto.sealing import DeckSeal
from riverlog_runtime.crypto.tokens import public_ring
from riverlog_runtime.owned_log.store import Record
from tests.cardroom.room import KEYS, TABLE_ID
from tests.harness.stored_events import row_of

WAYS = ("whole rows", "event by event", "followed")
_PAGE = 7


def first_release_row(previous_hash, event):
    payload, kind = event.SerializeToString(), event.WhichOneof("kind")
    digest = link(previous_hash, payload)
    return Record(event.table_id, event.seq, None, event.hand, kind, event.time_ms, payload, digest)


def rows_for(steps, old_up_to=0):
    """Steps that end by `old_up_to` are stored as the first release stored them."""
    rows = []
    for step in steps:
        if step[-1].seq > old_up_to:
            rows.append(row_of(rows[-1].hash if rows else FIRST_HASH, step))
            continue
        for event in step:
            rows.append(first_release_row(rows[-1].hash if rows else FIRST_HASH, event))
    return rows


def _moved(kind, sitting, amount, **fields):
    entries = [
        {"kind": "available", "name": sitting.player_id, "amount": -amount},
        {"kind": "escrow", "name": sitting.sitting_id, "amount": amount},
    ]
    return pb.LedgerTransaction(kind=kind, entries=entries, **fields)


class Recorded:
    """Both a `LogSource` and a ledger, which has all that the log asks of it."""

    def __init__(self, log, old_up_to=0):
        steps = [list(step) for _, step in groupby(log, lambda e: (e.time_ms, e.seq // 5))]
        self.stored = rows_for(steps, old_up_to)
        self.damaged = None
        self.signed = {}
        self.now_ms = log[-1].time_ms + 1
        self.held, self.transactions = [], []
        for event in log:
            self._apply(getattr(event, event.WhichOneof("kind")), event.WhichOneof("kind"))

    def _apply(self, what, kind):
        if kind in ("bought_in", "buy_in_refused"):
            moved = _moved("buy_in", what, what.amount) if kind == "bought_in" else None
            seq = int(what.hold_id.rpartition("-")[2])
            self.held.append(pb.LedgerHold(hold_id=what.hold_id, seq=seq, transaction=moved))
        elif kind in ("cashed_out", "buy_in_returned") and what.ledger_number:
            name = "cash_out" if kind == "cashed_out" else "buy_in_return"
            moved = _moved(name, what, -what.amount, ledger_number=what.ledger_number)
            self.transactions.append(moved)
        elif kind == "hand_settled":
            nets = [{"kind": "escrow", "name": n.sitting_id, "amount": n.net} for n in what.nets]
            number = what.ledger_number
            moved = pb.LedgerTransaction(kind="settlement", ledger_number=number, entries=nets)
            self.transactions.append(moved)

    async def rows(self, wanted, most):
        [(_, after, last)], damaged = wanted, self.damaged
        if damaged and after < damaged.last_seq and last >= damaged.first_seq:
            raise damaged
        return [[row for row in self.stored if after < row.seq <= last][: min(most, _PAGE)]]

    async def marks(self, table_ids):
        number = max((each.ledger_number for each in self.transactions), default=0)
        return [Mark(self.stored[-1].seq, number, max(hold.seq for hold in self.held))]

    async def holds(self, wanted):
        return [
            [hold for hold in self.held if after < hold.seq <= last or hold.seq in also]
            for _, after, last, also in wanted
        ]

    async def numbered(self, wanted):
        return [
            [each for each in self.transactions if after < each.ledger_number <= last]
            for _, after, last in wanted
        ]

    async def escrow_before(self, table_id, seq, number):
        escrow = Counter()
        earlier = [hold.transaction for hold in self.held if hold.seq < seq]
        for moved in earlier + [t for t in self.transactions if t.ledger_number <= number]:
            escrow.update({e.name: e.amount for e in moved.entries if e.kind == "escrow"})
        return dict(+escrow)

    async def evidence(self, **asked):
        [mark] = await self.marks([TABLE_ID])
        request = ReadEvidenceRequest(**asked)
        table = TableEvidence(self, self, DeckSeal(KEYS), request, TABLE_ID, mark)
        return [record async for records in table.read() for record in records]

    async def report(self, *, whole_rows=True, **period):
        heads = [{"table_id": TABLE_ID, "seq": seq, "hash": h} for seq, h in self.signed.items()]
        kept = sign(pb.Checkpoint(number=1, heads=heads), "test", KEYS.keys["test"])
        scope = pb.Scope(version=2 + whole_rows, time_ms=self.now_ms, **period)
        verifier = Verifier(scope, [kept], public_ring(KEYS).keys)
        if records := await self.evidence(whole_rows=whole_rows, **period):
            for record in (pb.Evidence(table_id=TABLE_ID), *records):
                verifier.take(record)
        verifier.take(pb.Evidence(end=True))
        return verifier.finish()

    def followed(self, found):
        signed = {seq: [SignedHead(digest, 1, 0)] for seq, digest in self.signed.items()}
        return FollowedTable(TABLE_ID, Findings(found.append), DeckSeal(KEYS), signed=signed)

    async def findings(self, way):
        if way == "followed":
            table = self.followed(found := [])
            for start in range(0, len(self.stored), _PAGE):
                table.take(self.stored[start : start + _PAGE])
                await read_ledger(self, [table])
            table.check.money.check_overdue(self.now_ms)
        else:
            found = (await self.report(whole_rows=way == "whole rows")).findings
        return [(finding.seq, finding.reason) for finding in found]
