"""Reads finished hands from the log, and opens their secrets. It opens no other."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import structlog
from google.protobuf.message import DecodeError

from riverlog.cardroom.hand_replay import HAND_KINDS, FinishedHand
from riverlog.errors import Refusal
from riverlog.log import BrokenLog, unpack
from riverlog.v1 import errors_pb2
from riverlog.v1.events_pb2 import Event
from riverlog_audit.index.search import IndexedHand
from riverlog_audit.log.source import LAST_SEQ, LogSource, Stretch
from riverlog_runtime.crypto.sealing import DeckSeal, SealError
from riverlog_runtime.owned_log.store import Record

log = structlog.get_logger()

_EVENTS_AFTER_THE_END = 200
"""How far after a hand's settlement to look for cards shown by choice."""
_EVENTS_BETWEEN_HANDS = 20
"""The next hand has nearly always begun by then, so that the rest need not be read."""


def unreadable(what: str, cause: Exception | str) -> Refusal:
    return Refusal(errors_pb2.REASON_RECORD_UNREADABLE, f"{what} cannot be read: {cause}.")


@contextmanager
def reading(hand_id: str) -> Iterator[None]:
    """Whatever a damaged hand makes its reader raise, the caller is told which hand it is."""
    try:
        yield
    except (DecodeError, BrokenLog, SealError) as error:
        raise unreadable(f"Hand {hand_id}", error) from None
    except (LookupError, ValueError, ArithmeticError, OSError, RuntimeError) as error:
        log.warning("a hand cannot be read", hand=hand_id, exc_info=error)
        raise unreadable(f"Hand {hand_id}", "its events do not fit together") from None


class HandReader:
    def __init__(self, source: LogSource, deck_seal: DeckSeal | None) -> None:
        self._source = source
        self._deck_seal = deck_seal

    async def read(self, hands: Sequence[IndexedHand], viewer: str | None) -> list[FinishedHand]:
        found = await self._rows(hands, _EVENTS_BETWEEN_HANDS)
        unsure = [n for n, hand in enumerate(hands) if _may_go_on(hand, found[n])]
        further = await self._rows([hands[n] for n in unsure], _EVENTS_AFTER_THE_END)
        for n, rows in zip(unsure, further, strict=True):
            found[n] = rows
        return [self._open(hand, rows, viewer) for hand, rows in zip(hands, found, strict=True)]

    async def _rows(self, hands: Sequence[IndexedHand], beyond: int) -> list[list[Record]]:
        if not hands:
            return []
        wanted = [
            Stretch(h.summary.table_id, h.key.first_seq - 1, min(h.last_seq + beyond, LAST_SEQ))
            for h in hands
        ]
        # Table by table, so that an archived object is still cached for the next hand in it.
        in_order = sorted(wanted)
        try:
            found = await self._source.rows(in_order, max(s.last_seq - s.after_seq for s in wanted))
        except BrokenLog as error:
            what = f"Hand {hands[0].key.hand_id}" if len(hands) == 1 else "Some of the hands"
            raise unreadable(what, error) from None
        rows_of = dict(zip(in_order, found, strict=True))
        return [rows_of[stretch] for stretch in wanted]

    def _open(self, hand: IndexedHand, rows: list[Record], viewer: str | None) -> FinishedHand:
        hand_id = hand.key.hand_id
        if self._deck_seal is None:
            raise unreadable(f"Hand {hand_id}", "the audit service has no deck key")
        with reading(hand_id):
            events = list(_events_of(hand.summary.number, rows))
            if not any(event.hand_settled.hand_id == hand_id for event in events):
                raise BrokenLog("the log does not hold its end")
            secret = self._deck_seal.open(hand_id, events[0].hand_started.secret)
            return FinishedHand(events, secret, viewer)


def _may_go_on(hand: IndexedHand, rows: list[Record]) -> bool:
    """Whether the rows end before both the next hand and the log do."""
    return (
        bool(rows)
        and rows[-1].section <= hand.summary.number
        and rows[-1].seq >= hand.last_seq + _EVENTS_BETWEEN_HANDS
    )


def _events_of(number: int, rows: list[Record]) -> Iterator[Event]:
    """One step can end a hand and begin the next, so a row can hold events of both."""
    for row in rows:
        # A row of the first release names its one event, whatever the kind.
        if row.event_count is not None or (row.section == number and row.types in HAND_KINDS):
            for event in map(Event.FromString, unpack(row)):
                if event.hand == number and event.WhichOneof("kind") in HAND_KINDS:
                    yield event
        if row.section > number:
            return
