"""What the two audit replicas must have done, worked out from the stored rows alone.

After an honest run they have found nothing. Then a fault is planted at a closed table and one of
them is killed for good, and the other must find it.
"""

import asyncio

from riverlog.ids import PARTITIONS, partition_of
from riverlog.log import unpack
from riverlog.v1.events_pb2 import Event
from riverlog.v1.evidence_pb2 import SignedCheckpoint
from riverlog.verifier.checkpoints import SignedHeads
from riverlog.verifier.findings import Findings
from riverlog_audit.index.packing import pack_id
from riverlog_runtime.crypto.tokens import public_ring
from tests.simulator.cluster import AUDITS, IDLE_S, SWEEP_INTERVAL_S
from tests.simulator.stores.table import logs
from tests.simulator.stores.wallet import transactions

_PATIENCE_S = 30.0
_POLL_S = 0.5
_STATEMENT_S = 0.004


async def _within(seconds, condition):
    for _ in range(int(seconds / _POLL_S)):
        if condition():
            return True
        await asyncio.sleep(_POLL_S)
    return False


def _settled_hands(database):
    """By the index's key, where and when each was settled."""
    return {
        (pack_id(table_id), event.hand): (event.seq, event.time_ms)
        for table_id, rows in logs(database).items()
        for row in rows
        if "hand_settled" in row.types
        for event in map(Event.FromString, unpack(row))
        if event.HasField("hand_settled")
    }


def _indexed_hands(database):
    hands = database.table("audit.hands").items()
    return {key: (entry.first_seq + entry.span, entry.ended_ms) for key, entry in hands}


def _change_a_row(database, table_id, dice):
    row = dice.choice(logs(database)[table_id])
    changed = row._replace(payload=row.payload[:-1] + bytes([row.payload[-1] ^ 1]))
    return "table.events", (table_id, row.seq), changed


def _cut_the_log(database, table_id, _dice):
    return "table.heads", table_id, logs(database)[table_id][-2].seq


def _change_an_entry(database, table_id, dice):
    moved = dice.choice([each for each in transactions(database) if each.table_id == table_id])
    (account, amount), *others = moved.entries
    changed = moved._replace(entries=((account, amount + 1), *others))
    return "wallet.transactions", moved.transaction_id, changed


def _leave_escrow(database, table_id, dice):
    accounts = database.table("wallet.accounts")
    key = dice.choice(
        [k for k, a in accounts.items() if (k[0], a.table_id) == ("escrow", table_id)]
    )
    return "wallet.accounts", key, accounts[key]._replace(balance=1)


PLANTED = {
    "a changed row": _change_a_row,
    "a log cut short": _cut_the_log,
    "a changed ledger entry": _change_an_entry,
    "stranded escrow": _leave_escrow,
}


class AuditCheck:
    def __init__(self, cluster, say, complain):
        self._cluster, self._database = cluster, cluster.world.database
        self._dice = cluster.world.dice("audit check")
        self._say, self._complain = say, complain
        self._findings = self._database.table("audit.findings")
        self.shares = {}
        """By replica, how many tables were its own at the end."""

    async def search(self):
        """Either replica, asked for one table or for all, has every hand that has ended."""
        host = self._cluster.hosts[self._dice.choice(AUDITS)]
        table_id = self._dice.choice(["", self._dice.choice(sorted(logs(self._database)))])
        ended = _settled_hands(self._database)
        ended = {key for key in ended if not table_id or key[0] == pack_id(table_id)}
        await asyncio.wait([host.process.start(host.jobs.indexer.caught_up(table_id))], timeout=2)
        if missing := ended - _indexed_hands(self._database).keys():
            self._complain(f"A search on {host.process.name} misses {len(missing)} hands.")

    async def wait_for_closed_tables(self):
        """The bots have left. From here on, work that is done twice is not shared properly."""
        audited, tables = self._database.table("audit.audited"), sorted(logs(self._database))
        await asyncio.sleep(_PATIENCE_S / 3)
        for name in AUDITS:
            self._cluster.hosts[name].work.clear()
        if not await _within(IDLE_S + _PATIENCE_S, lambda: sorted(audited) == tables):
            self._complain(f"Of the tables {tables}, only {sorted(audited)} have been audited.")

    async def finish(self):
        """Needs only the audit replicas."""
        hosts = [self._cluster.hosts[name] for name in AUDITS]
        await _within(SWEEP_INTERVAL_S + _PATIENCE_S, lambda: not any(map(self._shirks, hosts)))
        wrong = [*self._honest_run(), *filter(None, map(self._shirks, hosts))]
        for sentence in wrong:
            self._complain(sentence)
        if not wrong:
            self.shares = {host.process.name: len(host.work["verified"]) for host in hosts}
            await self._plant_a_fault(self._dice.choice(hosts))

    def _honest_run(self):
        yield from (f"Audit has the finding {finding}." for finding in self._findings)
        indexed, settled = _indexed_hands(self._database), _settled_hands(self._database)
        if differing := indexed.items() ^ settled.items():
            yield f"The index differs from the log in {len(differing)} hands."
        found, signed = [], {}
        keys = public_ring(self._cluster.checkpoint_keys).keys
        chain = SignedHeads(keys, Findings(found.append), signed, latest_only=True)
        for _, stored in sorted(self._database.table("audit.checkpoints").items()):
            chain.take(SignedCheckpoint.FromString(stored.signed), unbroken=True)
        yield from (f"Audit's {finding.reason}." for finding in found)
        for table_id, (*_, last) in logs(self._database).items():
            if [head.hash for head in signed.get(table_id, {}).get(last.seq, ())] != [last.hash]:
                yield f"No checkpoint signs the end of table {table_id}."
        links = self._database.table("wallet.chain")
        if len(links) not in signed.get("", ()):
            yield "No checkpoint signs the end of the cashier's chain."

    def _shirks(self, host):
        """It must have half of the partitions, and have worked on just their tables."""
        held, name = host.jobs.held(), host.process.name
        if len(held) != PARTITIONS // len(AUDITS):
            return f"{name} has {len(held)} partitions."
        own = sorted(t for t in self._database.table("table.heads") if partition_of(t) in held)
        for job in ("verified", "signed", "swept"):
            if sorted(host.work[job]) != own:
                return f"{name} has {job} {sorted(host.work[job])}, and owns {own}."
        return None

    async def _plant_a_fault(self, victim):
        dice, database = self._dice, self._database
        table_id, kind = dice.choice(sorted(logs(database))), dice.choice(list(PLANTED))
        name, key, planted = PLANTED[kind](database, table_id, dice)
        rows, sweeps = database.table(name), database.table("audit.sweeps")
        honest = rows[key]
        await _within(_PATIENCE_S, lambda: all(m.after_id is None for m in sweeps.values()))
        with database.transaction():
            rows[key] = planted
        self._say(f"PLANTED {kind} at table {table_id}")
        # Every sweep falls due, and the victim dies as its own begins.
        first = victim.jobs.held()[0]
        with database.transaction():
            sweeps.clear()
        for _ in range(int(_PATIENCE_S / _STATEMENT_S)):
            if first in sweeps:
                break
            await asyncio.sleep(_STATEMENT_S)
        victim.kill()
        self._say(f"FAULT {victim.process.name} is killed for good")
        await _within(_PATIENCE_S, lambda: self._findings)
        if {table for table, _, _ in self._findings} != {table_id}:
            self._complain(f"For {kind} at table {table_id}, audit has {list(self._findings)}.")
        with database.transaction():
            rows[key] = honest
