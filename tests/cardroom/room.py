"""A table with a clock that the test moves, a wallet that answers when told, and a kept log."""

import itertools
import random

import pytest

from riverlog.cardroom.dealer import Dealer
from riverlog.cardroom.evolve import evolve
from riverlog.cardroom.state import TableState
from riverlog.cardroom.table import Table
from riverlog.cardroom.views import picture_of
from riverlog.errors import Refusal
from riverlog.internal.v1.dealer_pb2 import Ruling
from riverlog.v1 import errors_pb2, events_pb2, game_pb2, view_pb2
from riverlog.v1.table_pb2 import Command
from riverlog.verifier.findings import Findings
from riverlog.verifier.rules import RulesCheck
from riverlog_runtime.crypto.keys import KeyRing
from riverlog_runtime.crypto.sealing import DeckSeal, HoleCardSeal
from riverlog_table.log.snapshots import decode_state, encode_state

TABLE_ID = "testtabletesttab"
TIMING = {
    "turn_ms": 15_000,
    "time_bank_ms": 30_000,
    "time_bank_refill_ms": 1_000,
    "hand_pause_ms": 3_000,
    "street_pause_ms": 1_000,
    "top_up_answer_ms": 5_000,
    "top_up_hold_ms": 30_000,
    "sit_out_ms": 300_000,
    "return_ms": 1_800_000,
    "seat_offer_ms": 20_000,
    "idle_ms": 300_000,
}
KEYS = KeyRing({"test": bytes(range(32))})


def findings_in(log):
    """What the verifier says of the rules and the cards."""
    found, started = [], None
    rules = RulesCheck(TABLE_ID, Findings(found.append))
    for event in log:
        started, secret = event.hand_started if event.hand_started.players else started, None
        if event.HasField("hand_settled") and started:
            secret = DeckSeal(KEYS).open(started.hand_id, started.secret)
        rules.check(event, secret)
    return found


class Room:
    """Player "p3" takes seat 3. The stake is 100, and buy-ins are 1,000 to 20,000."""

    def __init__(self, stacks=None, *, seed=1, timing=None, invitation_hash=b"", **settings):
        self.now = 1_000_000
        self.log = []
        self.ids = itertools.count()
        self.entropy = random.Random(seed).randbytes
        self.table = Table(TableState(TABLE_ID), self.new_dealer())
        settings = {"stake": 100, "seats": 6, "min_buy_in": 1_000, "max_buy_in": 20_000, **settings}
        opened = events_pb2.TableOpened(
            settings=game_pb2.TableSettings(timing={**TIMING, **(timing or {})}, **settings),
            creator_id="p1",
            invitation_hash=invitation_hash,
        )
        stacks = stacks or {1: 5_000}
        first = Command(id="open", take_seat={"seat": 1, "buy_in": stacks[1]})
        self.log += self.table.open(opened, first, self.now).events
        # A pause keeps the first hand until everybody has sat down.
        if len(stacks) > 2:
            self.rule(pause=True)
        self.grant()
        for seat, stack in stacks.items():
            if seat != 1:
                self.sit(seat, stack)
        self.wait(1)
        self.rule(pause=False)

    @classmethod
    def loaded(cls, log):
        """A new owner has read this log, and done nothing yet."""
        room = cls()
        room.log, room.now = list(log), log[-1].time_ms
        room.ids = itertools.count(1_000_000)
        room.entropy = random.Random(len(log)).randbytes
        room.table = Table(room.replayed(), room.new_dealer())
        return room

    def change_owner(self):
        self.table = Table(decode_state(encode_state(self.state)), self.new_dealer())

    def restart_clocks(self):
        self.log += self.table.restart_clocks(self.now)

    def recover(self, doubt=game_pb2.DOUBT_COMMITS_LOST):
        self.log += self.table.recover(doubt, f"recovery-{next(self.ids)}", self.now)

    def hear(self, heard_ms):
        """Players are known to have been in reach up to then; None is always up to now."""
        self.table.heard_ms = heard_ms
        self.log += self.table.tick(self.now)

    def new_dealer(self):
        return Dealer(TABLE_ID, self.entropy, DeckSeal(KEYS), HoleCardSeal(KEYS))

    @property
    def state(self):
        return self.table.state

    @property
    def view(self):
        return picture_of(self.state).update.table

    @property
    def turn(self):
        return self.view.hand.turn

    def seat(self, number):
        return next((seat for seat in self.view.seats if seat.seat == number), None)

    def events(self, kind):
        return [getattr(event, kind) for event in self.log if event.HasField(kind)]

    def send(self, player, id=None, **kind):
        player_id = player if isinstance(player, str) else f"p{player}"
        command = Command(id=id or f"c{next(self.ids)}", table_id=TABLE_ID, **kind)
        outcome = self.table.command(player_id, command, self.now)
        self.log += outcome.events
        return outcome

    def refused(self, player, reason, **kind):
        """Send a command that must be refused for `reason`, and must change nothing."""
        before = self.replayed()
        with pytest.raises(Refusal) as caught:
            self.send(player, **kind)
        assert errors_pb2.Reason.Name(caught.value.reason) == f"REASON_{reason}"
        assert self.state == before
        return caught.value.error

    def rule(self, **ruling):
        self.log += self.table.rule("operator", Ruling(**ruling), self.now)

    def sit(self, seat, buy_in=5_000, player=None):
        self.send(player or seat, take_seat={"seat": seat, "buy_in": buy_in})
        self.grant()

    def grant(self):
        for hold_id in list(self.state.holds):
            self.log += self.table.hold_granted(hold_id, self.now)

    def deny(self, available=0):
        for hold_id in list(self.state.holds):
            self.log += self.table.hold_refused(hold_id, available, self.now)

    def wait(self, length_ms):
        """Let time pass, waking the table only when it asks to be, as the service does."""
        end = self.now + length_ms
        while (deadline := self.table.next_deadline_ms(self.now)) is not None and deadline <= end:
            if deadline <= self.now:  # A clock waits for `heard_ms`, so the service keeps asking.
                if self.now == end:
                    break
                deadline = min(self.now + 1_000, end)
            self.now = deadline
            self.log += self.table.tick(self.now)
        self.now = end

    def act(self, kind, amount=0):
        turn = self.turn
        act = {"turn": turn.id, "kind": f"ACTION_KIND_{kind}", "amount": amount}
        return self.send(self.seat(turn.seat).player_id, act=act)

    def check_or_call(self):
        self.act("CALL" if self.seat(self.turn.seat).to_call else "CHECK")

    def fold_hand(self):
        while not self.view.hand.over:
            self.act("FOLD")

    def next_hand(self):
        self.fold_hand()
        self.wait(self.state.pause_until_ms - self.now)

    def blinds(self):
        hand = self.view.hand
        return hand.button_seat, hand.small_blind_seat, hand.big_blind_seat

    def play_until_big_blind(self, seat):
        for _ in range(10):
            if self.view.hand.big_blind_seat == seat:
                return
            self.next_hand()
        raise AssertionError(f"the big blind never came to seat {seat}")

    def replayed(self):
        state = TableState(TABLE_ID)
        for event in self.log:
            evolve(state, events_pb2.Event.FromString(event.SerializeToString()))
        return state


def with_a_broke_player(**settings):
    """Two of three go all-in for equal stacks. Returns the room and the loser's seat."""
    for seed in range(1, 20):
        room = Room({1: 1_000, 2: 1_000, 3: 1_000}, seed=seed, **settings)
        room.act("FOLD")
        room.act("ALL_IN")
        room.act("CALL")
        room.wait(3_000)
        for seat in room.view.seats:  # After a split pot there is none.
            if seat.status == view_pb2.SEAT_STATUS_ASKED_TO_TOP_UP:
                return room, seat.seat
    raise AssertionError("every pot was split")
