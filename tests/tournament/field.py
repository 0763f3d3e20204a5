"""A whole tournament in memory: real tables, a clock that the test moves, and a wallet.

Directives and reports wait in queues, so a test decides what arrives when. `Field.log` has the
tournament's events, and `Field.table_logs` each table's.
"""

import itertools
import random
from collections import Counter

from riverlog.cardroom.dealer import Dealer
from riverlog.cardroom.state import TableState
from riverlog.cardroom.table import Table
from riverlog.cardroom.views import picture_of
from riverlog.ids import encode_id
from riverlog.tournament.plans import complete_plan
from riverlog.tournament.rerun import Rerun
from riverlog.tournament.state import TournamentState
from riverlog.tournament.tournament import Tournament
from riverlog.v1 import game_pb2 as game
from riverlog.v1.table_pb2 import Command
from riverlog.v1.tournament_events_pb2 import MoneyMoved, TournamentEvent
from riverlog.v1.tournament_pb2 import Pace, TournamentPlan
from riverlog_runtime.crypto.keys import KeyRing
from riverlog_runtime.crypto.sealing import DeckSeal, HoleCardSeal

TOURNAMENT_ID = "testtournamentaa"
KEYS = KeyRing({"test": bytes(range(32))})
PACE = Pace(turn_ms=15_000, time_bank_ms=0, hand_pause_ms=0, street_pause_ms=0, call_ms=0)
START_MS = 1_000_000
BY = {"operator_id": "operator", "why": "a test"}


def player_id(number):
    return encode_id(number.to_bytes(10))


def level(big, ante=0, length_ms=60_000, **more):
    return {"small_blind": big // 2, "big_blind": big, "ante": ante, "length_ms": length_ms, **more}


class Field:
    """Unless the plan has a time to start at, it is a sit-and-go that the players fill."""

    def __init__(self, players=0, *, seed=1, invitation_hash=b"", **plan):
        self.now = START_MS
        self.random = random.Random(seed)
        self.ids = itertools.count()
        self.tournament = Tournament(TournamentState(TOURNAMENT_ID), self.random.randbytes)
        self.state = self.tournament.state
        self.log, self.tables, self.table_logs = [], {}, {}
        self.directives, self.reports = {}, {}
        """By table, those that have not arrived."""
        defaults = {"name": "Test", "buy_in": 100, "starting_stack": 1_000, "levels": [level(20)]}
        if "starts_ms" not in plan:
            defaults["max_entries"] = players
        asked = TournamentPlan(**defaults | plan)
        self.plan = complete_plan(asked, PACE, bool(invitation_hash), self.now)
        announced = {"plan": self.plan, "creator_id": "creator", "invitation_hash": invitation_hash}
        self.take(announced=announced)
        if self.plan.guarantee:
            self.answer(f"{TOURNAMENT_ID}-1")
        for number in range(players):
            self.enter(player_id(number))

    # The tournament.

    def take(self, **asked):
        return self._logged(self.tournament.take(TournamentEvent(**asked), self.now))

    def _logged(self, events):
        self.log += events
        for event in events:
            if event.HasField("directed"):
                directed = event.directed
                self.directives.setdefault(directed.table_id, []).append(directed.directive)
        return events

    def ask(self, player, command_id=None):
        """Returns the hold's id."""
        asked = {"player_id": player, "command_id": command_id or f"c{next(self.ids)}"}
        return f"{TOURNAMENT_ID}-{self.take(entry_requested=asked)[0].seq}"

    def answer(self, hold_id, held=True):
        return self.take(hold_answered={"hold_id": hold_id, "held": held})

    def enter(self, player):
        self.answer(hold_id := self.ask(player))
        return hold_id

    def withdraw(self, player):
        return self.take(entry_withdrawn={"player_id": player, "command_id": f"c{next(self.ids)}"})

    def cancel(self):
        return self.take(cancel_ordered={"cancellation": "CANCELLATION_ORDERED", "by": BY})

    def pause(self, paused):
        return self.take(pause_ordered={"paused": paused, "by": BY})

    def wait(self, ms):
        self.now += ms
        self._logged(self.tournament.tick(self.now))
        for table_id, table in self.tables.items():
            self.note(table_id, table.tick(self.now))

    # The tables.

    def note(self, table_id, events):
        self.table_logs.setdefault(table_id, []).extend(events)
        for event in events:
            if event.HasField("reported"):
                self.reports.setdefault(table_id, []).append(event)
        return events

    def send(self, table_id):
        if table_id not in self.tables:
            entropy = self.random.randbytes
            seals = DeckSeal(KEYS, nonces=entropy), HoleCardSeal(KEYS, nonces=entropy)
            self.tables[table_id] = Table(TableState(table_id), Dealer(table_id, entropy, *seals))
        self.note(table_id, self.tables[table_id].obey(self.directives.pop(table_id), self.now))

    def hear(self, table_id):
        for event in self.reports.pop(table_id):
            heard = {"seq": event.seq, "time_ms": event.time_ms, "report": event.reported}
            self.take(heard={"table_id": table_id, **heard})

    def deliver(self):
        """Everything arrives, and all that follows from it."""
        while self.directives or self.reports:
            for table_id in list(self.directives):
                self.send(table_id)
            for table_id in list(self.reports):
                self.hear(table_id)

    def command(self, table_id, player, **kind):
        command = Command(id=f"c{next(self.ids)}", table_id=table_id, **kind)
        return self.note(table_id, self.tables[table_id].command(player, command, self.now).events)

    def view(self, table_id):
        return picture_of(self.tables[table_id].state).update.table

    def act(self, table_id, choose):
        """`choose` takes the player's id and their legal actions. Says whether it was a turn."""
        state = self.tables[table_id].state
        if state.live_hand is None or state.live_hand.turn is None:
            return False
        turn = self.view(table_id).hand.turn
        player = state.seats[turn.seat].player_id
        kind = choose(player, [action.kind for action in turn.actions])
        self.command(table_id, player, act={"turn": turn.id, "kind": kind})
        return True

    def wild(self, _player, kinds):
        passive = game.ACTION_KIND_CHECK if game.ACTION_KIND_CHECK in kinds else kinds[1]
        choices = [kinds[0], kinds[0], passive]
        return self.random.choice(choices + [k for k in kinds if k == game.ACTION_KIND_ALL_IN])

    def step(self):
        """One thing happens, at random."""
        roll, open_ids = self.random.random(), [t for t in self.tables if self.is_open(t)]
        if roll < 0.15 and self.directives:
            self.send(self.random.choice(list(self.directives)))
        elif roll < 0.3 and self.reports:
            self.hear(self.random.choice(list(self.reports)))
        elif not (roll < 0.9 and open_ids and self.act(self.random.choice(open_ids), self.wild)):
            self.wait(self.random.randrange(200))

    def is_open(self, table_id):
        return not self.tables[table_id].state.closed

    def play_out(self, each_step=lambda: None):
        for _ in range(200_000):
            if self.state.ended_ms:
                return self
            self.step()
            each_step()
        raise AssertionError("the tournament does not end")

    # What came of it.

    def events(self, kind):
        return [getattr(event, kind) for event in self.log if event.HasField(kind)]

    def results(self):
        """Each entry's place and prize."""
        return {placed.entry_id: (placed.place, placed.prize) for placed in self.events("placed")}

    def moved(self):
        """The WIN of each kind of record."""
        sums = Counter()
        for record in self.events("money_moved"):
            sums[MoneyMoved.Kind.Name(record.kind).removeprefix("KIND_").lower()] += record.amount
        return sums

    def faults(self):
        rerun = Rerun(TOURNAMENT_ID)
        return [(event.seq, fault) for event in self.log if (fault := rerun.take(event))]
