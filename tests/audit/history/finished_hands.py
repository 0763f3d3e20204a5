"""Finished hands for the writers of exports, with no server."""

from riverlog.cardroom.hand_replay import HAND_KINDS, FinishedHand
from riverlog_runtime.crypto.sealing import DeckSeal
from tests.cardroom.room import KEYS


def finished(room, viewer=None, number=1):
    events = [e for e in room.log if e.hand == number and e.WhichOneof("kind") in HAND_KINDS]
    started = events[0].hand_started
    return FinishedHand(events, DeckSeal(KEYS).open(started.hand_id, started.secret), viewer)
