"""Finds cards in what a reader was sent, and says which of them that reader may not know."""

import base64
import re

from google.protobuf.message import Message

from riverlog.v1 import view_pb2
from riverlog_runtime.crypto.keys import KeyRing
from riverlog_runtime.crypto.sealing import DeckSeal, HoleCardSeal
from tests.harness.stored_events import events_of

CARD = "[2-9TJQKA][cdhs]"
CARDS = re.compile(rf"(?<![\w.:-])(?:{CARD})+(?![\w.:-])")


def cards_in(value):
    """Every card that is spelt out anywhere in a message or a plain value."""
    if isinstance(value, Message):
        known = type(value).FromString(value.SerializeToString())
        known.DiscardUnknownFields()
        assert known.ByteSize() == value.ByteSize(), "fields that the protos do not name"
        return cards_in([field for _, field in value.ListFields()])
    if isinstance(value, bytes):
        text = value.decode("latin-1")
        return cards_in(text) if text.isascii() and text.isprintable() else set()
    if isinstance(value, str):
        return {card for run in CARDS.findall(value) for card in re.findall(CARD, run)}
    if isinstance(value, dict):
        return cards_in([*value, *value.values()])
    return set().union(*map(cards_in, value)) if hasattr(value, "__len__") else set()


class Truth:
    """Who may know which card at each sequence number, worked out with the keys."""

    def __init__(self, stack, table_id):
        settings = stack.settings("table-0")
        decks = DeckSeal(KeyRing.parse(settings["RIVERLOG_DECK_KEYS"]))
        holes = HoleCardSeal(KeyRing.parse(settings["RIVERLOG_HOLE_CARD_KEYS"]))
        self.events = events_of(stack, table_id)
        self.secrets, self.boxes, self.known = [], [], {}
        public, own, folded = set(), {}, set()
        for event in self.events:
            if event.HasField("deck_committed"):
                hand_id = f"{table_id}-{event.hand + 1}"
                self.secrets.append(decks.open(hand_id, event.deck_committed.secret))
            if event.HasField("hand_started"):
                public, own, folded, started = set(), {}, set(), event.hand_started
                for p in started.players:
                    own[p.player_id] = holes.open(started.hand_id, p.seat, p.player_id, p.cards)
                    self.boxes.append((p.cards.box, "".join(own[p.player_id]).encode()))
            if event.player_acted.kind == 1:
                folded.add(event.player_acted.seat)
            assert event.cards_shown.seat not in folded
            public = public | {*event.board_dealt.cards, *event.cards_shown.cards}
            self.known[event.seq] = (public, own)

    def leaked(self, value, seq, reader=None):
        public, own = self.known[seq]
        return cards_in(value) - public - set(own.get(reader, ()))

    def leaked_in_update(self, update, reader=None):
        leaks = set().union(*(self.leaked(h, h.seq, reader) for h in update.happenings))
        picture = view_pb2.Update.FromString(update.SerializeToString())
        picture.ClearField("happenings")
        return leaks | self.leaked(picture, update.last_seq, reader)

    def has_a_secret(self, data):
        spellings = (bytes, base64.b64encode, lambda secret: secret.hex().encode())
        return any(spell(secret) in data for secret in self.secrets for spell in spellings)
