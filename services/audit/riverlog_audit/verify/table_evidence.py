"""One table's evidence: its events, each page followed by the ledger's records that answer it.

Nothing is read in a long transaction. Log and ledger only grow, and the ledger is read after the
log, so whatever the log says that the wallet has done is there to be found.
"""

from collections.abc import AsyncIterator

from google.protobuf.message import DecodeError
from psycopg.rows import TupleRow

from riverlog.cardroom.proto_mapping import LEDGER_KINDS, ledger_number_of
from riverlog.ids import hand_id_of
from riverlog.v1 import evidence_pb2 as pb
from riverlog.v1.events_pb2 import Event, Sealed
from riverlog.v1.evidence_pb2 import Evidence
from riverlog_audit.verify.ledger_evidence import LedgerEvidence
from riverlog_runtime.crypto.sealing import DeckSeal, MissingKey, SealError
from riverlog_runtime.postgres.database import Database

_EVENTS_PER_READ = 1_000
_NOTED = {"buy_in_requested", "hand_started", *LEDGER_KINDS}


class TableEvidence:
    """Keeps its place, so each `read` gives only what is new."""

    def __init__(
        self,
        database: Database,
        deck_seal: DeckSeal | None,
        table_id: str,
        from_ms: int = 0,
        to_ms: int = 0,
    ) -> None:
        self.seq = 0
        self._database = database
        self._ledger = LedgerEvidence(database)
        self._deck_seal = deck_seal
        self._table_id = table_id
        self._from_ms = from_ms
        """0 once the period has begun."""
        self._to_ms = to_ms
        self._logged_number = 0
        self._given_number = 0
        self._holds_given_seq = 0
        self._last_hold_seq = 0
        """The ledger's, as of the log's head."""
        self._open_holds: set[int] = set()
        self._sealed_secret = (0, Sealed())

    @property
    def awaiting_ledger(self) -> bool:
        return bool(self._open_holds) or self._given_number < self._logged_number

    async def read(self) -> AsyncIterator[list[Evidence]]:
        # One statement, so that a ledger that is ahead of this log is so in truth.
        [(head, last_number, self._last_hold_seq)] = await self._database.fetch(
            """
            SELECT
                (SELECT coalesce(max(seq), 0) FROM riverlog_table.log_events
                    WHERE table_id = %(t)s),
                (SELECT coalesce(max(ledger_number), 0) FROM riverlog_wallet.ledger_transactions
                    WHERE table_id = %(t)s AND ledger_number IS NOT NULL),
                (SELECT coalesce(max(seq), 0) FROM riverlog_wallet.ledger_holds
                    WHERE table_id = %(t)s)
            """,
            {"t": self._table_id},
        )
        while rows := await self._rows(head):
            records: list[Evidence] = []
            for seq, payload, digest, kind, hand, time_ms in rows:
                if 0 < self._to_ms <= time_ms:
                    yield records + await self._answers(self._logged_number, self.seq)
                    return
                if 0 < self._from_ms <= time_ms:
                    records.append(await self._begin_period(last_number))
                records.append(record := Evidence())
                row = record.event  # Filled in place, which takes half as long as keywords do.
                row.seq, row.payload, row.hash = seq, payload, digest
                row.type, row.hand, row.time_ms = kind, hand, time_ms
                self.seq = seq
                if kind in _NOTED:
                    self._note(row)
            yield records + await self._answers(self._logged_number, self.seq)
        last_seq = max(self._last_hold_seq, head)
        yield await self._answers(max(last_number, self._logged_number), last_seq)

    async def _rows(self, head: int) -> list[TupleRow]:
        if self.seq >= head:
            return []
        return await self._database.fetch(
            """
            SELECT seq, payload, hash, type, greatest(hand, 0), time_ms
            FROM riverlog_table.log_events
            WHERE table_id = %s AND seq > %s AND seq <= %s ORDER BY seq LIMIT %s
            """,
            (self._table_id, self.seq, head, _EVENTS_PER_READ),
        )

    def _note(self, row: pb.LoggedEvent) -> None:
        if row.type == "buy_in_requested":
            if not self._from_ms:
                self._open_holds.add(row.seq)
            return
        try:
            event = Event.FromString(row.payload)
        except DecodeError:
            return  # The verifier says so.
        self._logged_number = max(self._logged_number, min(ledger_number_of(event), 1 << 62))
        if event.HasField("hand_started"):
            self._sealed_secret = (event.hand, event.hand_started.secret)
        elif event.HasField("hand_settled") and not self._from_ms:
            self._open_secret(row, event.hand)

    def _open_secret(self, row: pb.LoggedEvent, settled_hand: int) -> None:
        number, sealed = self._sealed_secret
        if number != settled_hand:
            return
        try:
            if self._deck_seal is None:
                raise MissingKey
            row.secret = self._deck_seal.open(hand_id_of(self._table_id, number), sealed)
        except MissingKey:
            row.missing_key_id = sealed.key_id
        except SealError:
            pass  # A settlement with no secret is a finding.

    async def _begin_period(self, last_number: int) -> Evidence:
        self._from_ms = 0
        self._given_number, self._holds_given_seq = self._logged_number, self.seq
        escrow = await self._ledger.escrow_before(self._table_id, self.seq + 1, self._logged_number)
        complete = last_number >= self._logged_number
        return Evidence(opening_balances=pb.OpeningBalances(escrow=escrow, complete=complete))

    async def _answers(self, last_number: int, last_seq: int) -> list[Evidence]:
        if self._from_ms:
            return []
        records = []
        if self._open_holds or self._holds_given_seq < min(last_seq, self._last_hold_seq):
            holds = await self._ledger.holds(
                self._table_id, self._holds_given_seq, last_seq, sorted(self._open_holds)
            )
            self._open_holds -= {hold.seq for hold in holds}
            records += [Evidence(hold=hold) for hold in holds]
        self._holds_given_seq = max(self._holds_given_seq, last_seq)
        while self._given_number < last_number and (
            page := await self._ledger.numbered(self._table_id, self._given_number, last_number)
        ):
            self._given_number = page[-1].ledger_number
            records += [Evidence(transaction=transaction) for transaction in page]
        return records
