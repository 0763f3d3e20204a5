"""The audit service's stores on a `MemoryDatabase`, and its background work on top of them."""

from collections import ChainMap, defaultdict
from functools import partial, wraps
from itertools import islice

from riverlog.ids import partition_of
from riverlog.v1 import evidence_pb2 as pb
from riverlog.verifier.money import HELD_KINDS
from riverlog_audit.main import wire_jobs
from riverlog_audit.store.protocols import (
    UNSEEN,
    KnownTable,
    Progress,
    Signed,
    Stores,
    SweepMark,
    Unsigned,
)
from riverlog_audit.verify.ledger_evidence import ROWS_PER_READ, Mark
from tests.simulator.stores import eras, wallet
from tests.simulator.stores.leases import MemoryLeaseStore
from tests.simulator.stores.table import records_of

_NO_MARKS = (UNSEEN,) * 3


def wire_in_memory(settings, host):
    """It answers no calls. `host.jobs` and `host.work` are for the checks."""
    host.work = defaultdict(set)
    bind = partial(bind_memory_stores, host.session, host.work)
    host.jobs = wire_jobs(settings, host, bind, MemoryLeaseStore(host.session, "audit"))


async def bind_memory_stores(session, work=None):
    """`work` gathers, for each job, the tables that it was done for."""
    database = session.database
    history = await session.run(lambda: (database.instance, eras.latest_restore(database).id))
    kinds = (_Logs, _TournamentLogs, _Ledger, _Progress, _Checkpoints, _Findings, _Sweeps)
    work = defaultdict(set) if work is None else work
    return Stores(history, *(kind(session, history[0], work) for kind in kinds))


def statement(method):
    @wraps(method)
    async def run(store, *arguments):
        def on_this_instance():
            store.require_instance()
            return method(store, *arguments)

        return await store.session.run(on_this_instance)

    return run


class _Store:
    def __init__(self, session, instance, work):
        self.session, self._instance, self._work = session, instance, work
        self._database, table = session.database, session.database.table
        # Both services' logs. A room that has no tournament service has none of the second kind.
        self._tables, self._log_heads, self._events = (
            ChainMap(table(f"table.{name}"), table(f"tournament.{name}"))
            for name in ("tables", "heads", "events")
        )
        self._tournaments = table("tournament.tables")
        self._audited, self._marks = table("audit.audited"), table("audit.progress")
        self._heads = table("audit.heads")

    def require_instance(self):
        eras.require_instance(self._database, self._instance)

    def _progress(self, table_id):
        retired, marks = self._tables[table_id].mark.retired, self._marks.get(table_id, _NO_MARKS)
        head = self._log_heads.get(table_id, 0)
        return Progress(table_id, head, retired, *marks, table_id in self._tournaments)

    def _unaudited(self, partitions=None, after_id=""):
        return [
            self._progress(table_id)
            for table_id in sorted(self._tables)
            if table_id not in self._audited
            and table_id > after_id
            and (partitions is None or partition_of(table_id) in partitions)
        ]


class _Logs(_Store):
    @statement
    def rows(self, wanted, most, kinds=()):
        def of_a_kind(row):
            return not kinds or any(kind in kinds for kind in row.types.split())

        found = (records_of(self._database, *stretch) for stretch in wanted)
        return [list(islice(filter(of_a_kind, rows), most)) for rows in found]


class _TournamentLogs(_Store):
    async def rows(self, wanted, most, kinds=()):
        assert not kinds, "a tournament's rows name none"
        return await self._rows(wanted, most) if wanted else []

    @statement
    def _rows(self, wanted, most):
        found = (records_of(self._database, *stretch, "tournament") for stretch in wanted)
        return [list(islice(rows, most)) for rows in found]


def _evidence_of(stored):
    if stored is None:
        return None
    entries = [
        pb.LedgerEntry(kind=key[0], name="".join(key[1:2]), amount=amount)
        for key, amount in stored.entries
    ]
    return pb.LedgerTransaction(**{**stored._asdict(), "entries": entries})


class _Ledger(_Store):
    @statement
    def marks(self, table_ids):
        return [
            Mark(
                self._log_heads.get(table_id, 0),
                max((each.ledger_number for each in self._numbered(table_id)), default=0),
                max((each.seq for each in self._holds(table_id)), default=0),
            )
            for table_id in table_ids
        ]

    @statement
    def holds(self, wanted):
        moved = self._database.table("wallet.transactions").get
        return [
            [
                pb.LedgerHold(
                    hold_id=h.hold_id, seq=h.seq, transaction=_evidence_of(moved(h.transaction_id))
                )
                for h in sorted(self._holds(table_id), key=lambda hold: hold.seq)
                if after_seq < h.seq <= last_seq or h.seq in also_seqs
            ]
            for table_id, after_seq, last_seq, also_seqs in wanted
        ]

    @statement
    def numbered(self, wanted):
        pages = (
            (each for each in self._numbered(table_id) if after < each.ledger_number <= last)
            for table_id, after, last in wanted
        )
        return [list(map(_evidence_of, islice(page, ROWS_PER_READ))) for page in pages]

    async def links(self, after):
        while page := await self._links(after):
            yield page
            after = page[-1].number

    @statement
    def _links(self, after):
        chain = self._database.table("wallet.chain").values()
        payments = (each for each in wallet.transactions(self._database) if each.table_id is None)
        return [
            pb.LedgerLink(number=link.number, hash=link.hash, transaction=_evidence_of(payment))
            for link, payment in zip(chain, payments, strict=True)
            if after < link.number <= after + ROWS_PER_READ
        ]

    def _numbered(self, table_id):
        everything = wallet.transactions(self._database)
        return (each for each in everything if each.table_id == table_id and each.ledger_number)

    def _holds(self, table_id):
        return (h for h in wallet.holds(self._database).values() if h.table_id == table_id)


class _Progress(_Store):
    @statement
    def unaudited(self, partitions, most_retired):
        listed = self._unaudited(partitions)
        retired = [
            each
            for each in listed
            if each.retired
            and (min(each.indexed_seq, each.verified_seq) < each.head or each.finished)
        ]
        return [each for each in listed if not each.retired] + retired[:most_retired]

    @statement
    def unindexed(self, table_id, after_id, most):
        listed = (t for t in self._unaudited(None, after_id) if table_id in ("", t.table_id))
        return [t for t in listed if max(t.indexed_seq, 0) < t.head and not t.tournament][:most]

    async def save(self, advances, entries):
        if advances:
            await self._save(advances, entries)

    @statement
    def _save(self, advances, entries):
        for entry in entries:
            self._database.table("audit.hands").setdefault((entry.table_id, entry.number), entry)
        for table_id, after_seq, indexed_seq, verified_seq in advances:
            if table_id not in self._audited:
                indexed, verified, signed = self._marks.get(table_id, _NO_MARKS)
                if after_seq <= max(indexed, 0):
                    indexed = max(indexed, indexed_seq)
                self._marks[table_id] = indexed, max(verified, verified_seq), signed
            if table_id and verified_seq != UNSEEN:
                self._work["verified"].add(table_id)

    @statement
    def finish(self, table_ids):
        for table_id in table_ids:
            if table_id in self._tables and self._progress(table_id).finished:
                self._audited[table_id] = True
                del self._marks[table_id]

    @statement
    def cashier_verified(self):
        return max(0, self._marks.get("", _NO_MARKS)[1])


class _Checkpoints(_Store):
    @statement
    def last(self):
        stored = self._database.table("audit.checkpoints")
        return stored.get(max(stored, default=0))

    @statement
    def unsigned(self, partitions, after_id, most):
        events, listed = self._events, self._unaudited(partitions, after_id)
        return [
            self._unsigned(
                each.table_id, each.head, lambda seq, t=each.table_id: events.get((t, seq))
            )
            for each in listed
            if each.signed_seq != each.head
        ][:most]

    @statement
    def cashier(self):
        chain = self._database.table("wallet.chain")
        return self._unsigned("", max(chain), chain.get) if chain else None

    @statement
    def append(self, checkpoint, heads):
        stored = self._database.table("audit.checkpoints")
        if checkpoint.number in stored:
            return False
        stored[checkpoint.number] = checkpoint
        for head in heads:
            self._heads[head.table_id] = Signed(head.seq, head.hash, checkpoint.number)
        self._work["signed"].update(head.table_id for head in heads if head.table_id)
        return True

    @statement
    def note_signed(self, heads):
        for table_id, seq in heads:
            if table_id in self._tables and table_id not in self._audited:
                self._marks[table_id] = *self._marks.get(table_id, _NO_MARKS)[:2], seq

    def _unsigned(self, chain, head, row_at):
        def hash_at(seq):
            return row.hash if (row := row_at(seq)) else b""

        signed = self._heads.get(chain)
        intact = signed is not None and signed.hash == hash_at(signed.seq)
        return Unsigned(chain, head, hash_at(head), signed and signed.seq, intact)


class _Findings(_Store):
    @statement
    def record(self, findings):
        stored, new = self._database.table("audit.findings"), []
        for finding in findings:
            if (key := (finding.table_id, finding.seq, finding.reason)) not in stored:
                stored[key] = True
                new.append(finding)
        return new

    @statement
    def count(self):
        return len(self._database.table("audit.findings"))


class _Sweeps(_Store):
    @statement
    def marks(self, partitions):
        return list(map(self._mark, sorted(partitions)))

    @statement
    def begin(self, marks, now_ms):
        for mark in self._same_passes(marks):
            self._save(SweepMark(mark.partition, now_ms, ""))

    @statement
    def advance(self, marks, after_id):
        for mark in self._same_passes(marks):
            if mark.after_id is not None and (after_id is None or after_id > mark.after_id):
                self._save(mark._replace(after_id=after_id))

    @statement
    def table_ids(self, after_id, most):
        known = {*self._tables, *wallet.cursors(self._database), *self._heads}
        return sorted(table_id for table_id in known if table_id > after_id)[:most]

    @statement
    def tables(self, table_ids):
        self._work["swept"].update(table_ids)
        return [
            KnownTable(t, self._log_heads.get(t, 0), self._heads.get(t), t in self._tournaments)
            for t in table_ids
        ]

    @statement
    def escrow(self, table_ids):
        held = {}
        for each in self._database.table("wallet.accounts").values():
            if each.kind in HELD_KINDS and each.balance > 0 and each.table_id in table_ids:
                held[each.table_id] = held.get(each.table_id, 0) + each.balance
        return held

    def _mark(self, partition):
        return self._database.table("audit.sweeps").get(partition, SweepMark(partition, 0, None))

    def _save(self, mark):
        self._database.table("audit.sweeps")[mark.partition] = mark

    def _same_passes(self, marks):
        pairs = ((self._mark(mark.partition), mark) for mark in marks)
        return [stored for stored, given in pairs if stored.started_ms == given.started_ms]
