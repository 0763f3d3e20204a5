"""Hands and their replaced decks are read the same however the log is cut into rows."""

from itertools import groupby

import pytest

from riverlog.cardroom.hand_replay import summary_of
from riverlog.errors import Refusal, unavailable
from riverlog.log import FIRST_HASH, BrokenLog
from riverlog.v1 import errors_pb2
from riverlog_audit.history.hand_reader import HandReader
from riverlog_audit.history.replaced_decks import replacements_of
from riverlog_audit.index.queries import Key
from riverlog_audit.index.search import IndexedHand
from riverlog_runtime.crypto.sealing import DeckSeal
from tests.audit.history.finished_hands import finished
from tests.cardroom.room import KEYS, TABLE_ID, Room
from tests.harness.stored_events import row_of


def first_release_row(event):
    row = row_of(FIRST_HASH, [event])
    return row._replace(
        event_count=None, types=event.WhichOneof("kind"), payload=event.SerializeToString()
    )


class Stored:
    """A room's log and index. The events up to `upgraded_at` are in the first release's rows."""

    def __init__(self, room, upgraded_at=0):
        self.failure, self.asked = None, []
        moments = groupby(room.log[upgraded_at:], lambda event: event.time_ms)
        self.log = [first_release_row(event) for event in room.log[:upgraded_at]]
        self.log += [row_of(FIRST_HASH, list(events)) for _, events in moments]
        starts = {event.hand: event for event in room.log if event.HasField("hand_started")}
        self.hands = [
            IndexedHand(
                Key(end.time_ms, starts[end.hand].seq, end.hand_settled.hand_id),
                end.seq,
                summary_of(starts[end.hand], end.hand_settled, end.time_ms),
            )
            for end in room.log
            if end.HasField("hand_settled")
        ]
        self.reader = HandReader(self, DeckSeal(KEYS))

    async def rows(self, wanted, most, kinds=()):
        if self.failure:
            raise self.failure
        self.asked += wanted
        return [
            [
                row
                for row in self.log
                if row.seq > after_seq
                and row.seq - (row.event_count or 1) < last_seq
                and (not kinds or set(kinds) & set(row.types.split()))
            ][:most]
            for _, after_seq, last_seq in wanted
        ]

    async def start_of_hand_before(self, _table_id, number):
        return max((h.key.first_seq for h in self.hands if h.summary.number < number), default=0)


def play(room, hands):
    for _ in range(hands):
        room.wait(1)
        room.check_or_call()
        room.wait(1)
        room.next_hand()


@pytest.mark.parametrize("pause_ms", [0, 3_000])
async def test_a_hand_is_the_same_wherever_the_log_was_upgraded(pause_ms):
    """With no pause, one row ends a hand and begins the next."""
    room = Room({1: 5_000, 2: 5_000}, timing={"hand_pause_ms": pause_ms, "street_pause_ms": 0})
    for _ in range(3):
        number = room.view.hand.number
        while room.view.hand.number == number:
            room.wait(1_000)
            if room.turn.id:
                room.check_or_call()
    expected = [finished(room, number=number).events for number in (1, 2, 3)]
    for upgraded_at in range(0, len(room.log) + 1, 3):
        stored = Stored(room, upgraded_at)
        newest_first = await stored.reader.read(stored.hands[::-1], None)
        assert [hand.events for hand in newest_first] == expected[::-1]
        assert len(stored.asked) == 3
        assert stored.asked == sorted(stored.asked)


@pytest.mark.parametrize("upgraded_at", [0, 1_000])
async def test_cards_shown_long_after_the_end_belong_to_the_hand(upgraded_at):
    room = Room({1: 5_000, 2: 5_000})
    play(room, 1)
    room.fold_hand()
    for more in range(40):
        room.wait(1)
        room.send(1, set_auto_top_up={"to": 1_000 + more})
    room.wait(1)
    room.send(2, show_cards={"hand_id": room.view.hand.hand_id})
    stored = Stored(room, upgraded_at)
    hands = await stored.reader.read(stored.hands, "p1")
    assert [sorted(hand.hole_cards) for hand in hands] == [[1], [1, 2]]


@pytest.mark.parametrize("upgraded_at", [0, 10_000])
async def test_replaced_decks_are_looked_for_only_since_the_hand_before(upgraded_at):
    room = Room({1: 5_000, 2: 5_000})
    play(room, 2)
    room.recover()  # It voids hand 3, and replaces the deck of hand 4.
    room.wait(3_000)
    room.rule(pause=True)
    for _ in range(120):  # The first voids hand 4. They are more than one read gives.
        room.wait(1)
        room.recover()
    room.rule(pause=False)
    room.wait(3_000)
    play(room, 2)

    stored, found = Stored(room, upgraded_at), {}
    for hand in await stored.reader.read(stored.hands, None):
        stored.asked.clear()
        found[hand.number] = [each.id for each in await replacements_of(stored, stored, hand)]
    replaced = [event.recovery_id for event in room.events("deck_replaced")]
    assert found == {1: [], 2: [], 5: replaced[1:], 6: []}
    assert [stretch.after_seq for stretch in stored.asked] == [stored.hands[2].key.first_seq]


@pytest.mark.parametrize(
    ("failure", "reason", "words"),
    [
        (BrokenLog("object 12ab is cut"), errors_pb2.REASON_RECORD_UNREADABLE, "object 12ab"),
        (unavailable("The archive"), errors_pb2.REASON_UNAVAILABLE, "The archive"),
    ],
)
async def test_what_the_source_cannot_give_is_named(failure, reason, words):
    room = Room({1: 5_000, 2: 5_000})
    play(room, 2)
    stored = Stored(room)
    stored.failure = failure
    for call in (
        stored.reader.read(stored.hands, None),
        stored.reader.read(stored.hands[:1], None),
        replacements_of(stored, stored, finished(room)),
    ):
        with pytest.raises(Refusal, match=words) as caught:
            await call
        assert caught.value.reason == reason


async def test_a_damaged_row_spoils_only_its_own_hand():
    room = Room({1: 5_000, 2: 5_000})
    play(room, 3)
    stored = Stored(room)
    place = [row.section for row in stored.log].index(2) + 1
    stored.log[place] = stored.log[place]._replace(payload=b"\xff")
    assert len(await stored.reader.read(stored.hands[::2], None)) == 2
    with pytest.raises(Refusal, match=f"Hand {TABLE_ID}-2 cannot be read"):
        await stored.reader.read(stored.hands, None)
