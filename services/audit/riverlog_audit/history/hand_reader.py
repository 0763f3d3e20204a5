"""Reads finished hands from the log, and opens their secrets. It opens no other."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import structlog
from google.protobuf.message import DecodeError

from riverlog.cardroom.hand_replay import HAND_KINDS, FinishedHand
from riverlog.errors import Refusal
from riverlog.log import BrokenLog
from riverlog.v1 import errors_pb2
from riverlog.v1.events_pb2 import Event
from riverlog_audit.index.search import IndexedHand
from riverlog_runtime.crypto.sealing import DeckSeal, SealError
from riverlog_runtime.postgres.database import Database

log = structlog.get_logger()

_EVENTS_AFTER_THE_END = 200
"""How far after a hand's settlement to look for cards shown by choice."""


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
    def __init__(self, database: Database, deck_seal: DeckSeal | None) -> None:
        self._database = database
        self._deck_seal = deck_seal

    async def read(self, hands: Sequence[IndexedHand], viewer: str | None) -> list[FinishedHand]:
        found = await self._database.fetch(
            """
            SELECT ARRAY(
                SELECT payload FROM riverlog_table.log_events
                WHERE table_id = given.table_id AND seq BETWEEN given.first AND given.last + %s
                    AND hand = given.number AND type = ANY(%s)
                ORDER BY seq
            )
            FROM unnest(%s::text[], %s::bigint[], %s::bigint[], %s::bigint[])
                WITH ORDINALITY AS given (table_id, number, first, last, place)
            ORDER BY place
            """,
            (
                _EVENTS_AFTER_THE_END,
                list(HAND_KINDS),
                [hand.summary.table_id for hand in hands],
                [hand.summary.number for hand in hands],
                [hand.key.first_seq for hand in hands],
                [hand.last_seq for hand in hands],
            ),
        )
        return [
            self._open(hand.key.hand_id, payloads, viewer)
            for hand, (payloads,) in zip(hands, found, strict=True)
        ]

    def _open(self, hand_id: str, payloads: list[bytes], viewer: str | None) -> FinishedHand:
        if self._deck_seal is None:
            raise unreadable(f"Hand {hand_id}", "the audit service has no deck key")
        with reading(hand_id):
            events = [Event.FromString(payload) for payload in payloads]
            if not any(event.hand_settled.hand_id == hand_id for event in events):
                raise BrokenLog("the log does not hold its end")
            secret = self._deck_seal.open(hand_id, events[0].hand_started.secret)
            return FinishedHand(events, secret, viewer)
