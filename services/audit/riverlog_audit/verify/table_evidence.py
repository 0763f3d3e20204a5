"""One table's evidence: its rows, each page followed by the ledger's records that answer it.

Nothing is read in a long transaction. Log and ledger only grow, and the ledger is read after the
log, so whatever the log says that the wallet has done is there to be found.
"""

from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import suppress
from itertools import takewhile

from google.protobuf.message import DecodeError

from riverlog.cardroom.proto_mapping import ledger_number_of
from riverlog.ids import hand_id_of
from riverlog.log import FIRST_HASH, SEARCHED_KINDS, BrokenLog, link, unpack
from riverlog.v1 import evidence_pb2 as pb
from riverlog.v1.audit_pb2 import ReadEvidenceRequest
from riverlog.v1.events_pb2 import Event
from riverlog.v1.evidence_pb2 import Evidence
from riverlog_audit.log.source import LogSource, Stretch
from riverlog_audit.verify.ledger_evidence import HoldsWanted, LedgerEvidence, Mark, NumbersWanted
from riverlog_runtime.archive.objects import DamagedObject
from riverlog_runtime.crypto.sealing import DeckSeal, MissingKey, SealError
from riverlog_runtime.owned_log.store import Record

_ROWS_PER_READ = 2_000
_PAYLOAD_BYTES_PER_ANSWER = 512 * 1024
"""Unpacked and with their hashes, that many still fit in a gRPC message and a bundle's record."""


def open_secret(deck_seal: DeckSeal | None, table_id: str, started: Event) -> pb.HandSecret | None:
    """For a hand that has been settled. None if the box does not open, which is a finding."""
    number, sealed = started.hand, started.hand_started.secret
    try:
        if deck_seal is None:
            raise MissingKey
        secret = deck_seal.open(hand_id_of(table_id, number), sealed)
    except MissingKey:
        return pb.HandSecret(hand=number, missing_key_id=sealed.key_id)
    except SealError:
        return None
    return pb.HandSecret(hand=number, secret=secret)


class TableEvidence:
    def __init__(
        self,
        logs: LogSource,
        ledger: LedgerEvidence,
        deck_seal: DeckSeal | None,
        asked: ReadEvidenceRequest,
        table_id: str,
        mark: Mark,
    ) -> None:
        self._logs = logs
        self._ledger = ledger
        self._deck_seal = deck_seal
        self.table_id = table_id
        self._mark = mark
        self._whole_rows = asked.whole_rows
        self._from_ms = asked.from_ms
        """0 once the period has begun."""
        self._to_ms = asked.to_ms
        self._seq, self._hash = 0, FIRST_HASH
        self._logged_number = self._given_number = self._given_hold_seq = 0
        self._started: Event | None = None

    async def read(self) -> AsyncIterator[list[Evidence]]:
        """What follows the table's id. Nothing, for a table that opened after the period."""
        mark = self._mark
        last_number, last_seq = mark.last_number, max(mark.last_hold_seq, mark.head)
        while self._seq < mark.head:
            found = await self._page()
            if isinstance(found, DamagedObject):
                self._seq = max(found.last_seq, self._seq + 1)
                if self._whole_rows:
                    yield [Evidence(lost=pb.LostEvents(last_seq=self._seq, reason=str(found)))]
                continue
            rows = _before(self._to_ms, found) if self._to_ms else found
            async for given in self._records(rows):
                yield given
            if len(rows) < len(found):
                last_number, last_seq = 0, self._seq
            if len(rows) < len(found) or not found:
                break
            if self._seq < mark.head:
                async for answers in self._answers(self._logged_number, self._seq):
                    yield answers
        if self._to_ms and not self._seq:
            return
        async for answers in self._answers(max(last_number, self._logged_number), last_seq):
            yield answers
        yield [Evidence(table_end=True)]

    async def _page(self) -> list[Record] | DamagedObject:
        """The next rows, or what is wrong with the object that holds them."""
        last_seq = self._mark.head
        while True:
            try:
                stretch = Stretch(self.table_id, self._seq, last_seq)
                return (await self._logs.rows([stretch], _ROWS_PER_READ))[0]
            except DamagedObject as damaged:
                if not self._seq + 1 < damaged.first_seq <= last_seq:
                    return damaged
                last_seq = damaged.first_seq - 1

    async def _records(self, rows: list[Record]) -> AsyncIterator[list[Evidence]]:
        if self._from_ms:
            lead_in = _before(self._from_ms, rows)
            for part in _parts(lead_in):
                yield self._given(part)
            if rows := rows[len(lead_in) :]:
                yield [await self._begin_period()]
        for part in _parts(rows):
            yield self._given(part)

    def _given(self, rows: Sequence[Record]) -> list[Evidence]:
        secrets = self._note(rows)
        if self._whole_rows:
            records = [_as_rows(rows, secrets)]
        else:
            records = _as_events(self._hash, rows, secrets)
        self._seq, self._hash = rows[-1].seq, rows[-1].hash
        return records

    def _note(self, rows: Sequence[Record]) -> list[pb.HandSecret]:
        """Keep up with the log's ledger numbers, and open the secrets of the hands that end."""
        # Only what a row says that it holds is looked for. The verifier checks that it says so.
        return [secret for row in rows if row.types for secret in self._note_row(row)]

    def _note_row(self, row: Record) -> Iterator[pb.HandSecret]:
        if row.event_count is None and row.types not in SEARCHED_KINDS:
            return
        with suppress(BrokenLog, DecodeError):  # The verifier says so.
            for event in map(Event.FromString, unpack(row)):
                kind = event.WhichOneof("kind")
                if kind == "hand_started":
                    self._started = event
                elif kind in SEARCHED_KINDS:
                    number = min(ledger_number_of(event), 1 << 62)
                    self._logged_number = max(self._logged_number, number)
                    if kind == "hand_settled" and (secret := self._secret(event.hand)):
                        yield secret

    def _secret(self, settled_hand: int) -> pb.HandSecret | None:
        if self._from_ms or self._started is None or self._started.hand != settled_hand:
            return None
        return open_secret(self._deck_seal, self.table_id, self._started)

    async def _begin_period(self) -> Evidence:
        self._from_ms, number = 0, self._logged_number
        self._given_number, self._given_hold_seq = number, self._seq
        escrow = await self._ledger.escrow_before(self.table_id, self._seq + 1, number)
        complete = self._mark.last_number >= number
        return Evidence(opening_balances=pb.OpeningBalances(escrow=escrow, complete=complete))

    async def _answers(self, last_number: int, last_seq: int) -> AsyncIterator[list[Evidence]]:
        if self._from_ms:
            return
        if self._given_hold_seq < min(last_seq, self._mark.last_hold_seq):
            wanted = HoldsWanted(self.table_id, self._given_hold_seq, last_seq)
            [holds] = await self._ledger.holds([wanted])
            yield [Evidence(hold=hold) for hold in holds]
        self._given_hold_seq = max(self._given_hold_seq, last_seq)
        while self._given_number < last_number:
            numbers = NumbersWanted(self.table_id, self._given_number, last_number)
            [page] = await self._ledger.numbered([numbers])
            if not page:
                return
            self._given_number = page[-1].ledger_number
            yield [Evidence(transaction=transaction) for transaction in page]


def _before(time_ms: int, rows: list[Record]) -> list[Record]:
    return list(takewhile(lambda row: row.time_ms < time_ms, rows))


def _parts(rows: list[Record]) -> Iterator[list[Record]]:
    start = size = 0
    for end, row in enumerate(rows, 1):
        size += len(row.payload)
        if size >= _PAYLOAD_BYTES_PER_ANSWER or end == len(rows):
            yield rows[start:end]
            start, size = end, 0


def _as_rows(rows: Sequence[Record], secrets: Sequence[pb.HandSecret]) -> Evidence:
    record = Evidence()
    record.rows.secrets.extend(secrets)
    add = record.rows.rows.add
    for _, seq, count, hand, types, time_ms, payload, digest in rows:
        row = add()  # Filled in place, which takes half as long as keywords do.
        row.seq, row.hand, row.time_ms, row.payload, row.hash = seq, hand, time_ms, payload, digest
        if types:
            row.types = types
        if count is not None:
            row.event_count = count
    return record


def _as_events(
    digest: bytes, rows: Sequence[Record], secrets: Sequence[pb.HandSecret]
) -> list[Evidence]:
    by_hand, records = {secret.hand: secret for secret in secrets}, []
    for row in rows:
        for logged in _events_of(digest, row):
            if logged.type == "hand_settled" and (secret := by_hand.get(logged.hand)):
                logged.secret, logged.missing_key_id = secret.secret, secret.missing_key_id
            records.append(Evidence(event=logged))
        digest = row.hash
    return records


def _events_of(digest: bytes, row: Record) -> list[pb.LoggedEvent]:
    """The last has the row's own hash and hand, so that a verifier sees what is wrong with them."""
    whole = pb.LoggedEvent(
        seq=row.seq,
        payload=row.payload,
        hash=row.hash,
        type=row.types,
        hand=max(row.section, 0),
        time_ms=row.time_ms,
    )
    try:
        payloads = [] if row.event_count is None else unpack(row)
    except BrokenLog:
        return [whole]
    events = []
    for seq, payload in enumerate(payloads, row.seq - len(payloads) + 1):
        digest = link(digest, payload)
        logged = pb.LoggedEvent(seq=seq, payload=payload, hash=digest, time_ms=row.time_ms)
        with suppress(DecodeError):
            event = Event.FromString(payload)
            logged.type, logged.hand = event.WhichOneof("kind") or "", event.hand
        events.append(logged)
    if not events:
        return [whole]
    last = events[-1]
    last.hash, last.hand = whole.hash, whole.hand
    if " ".join(each.type for each in events if each.type in SEARCHED_KINDS) != row.types:
        last.type = f"one of: {row.types}"
    return events
