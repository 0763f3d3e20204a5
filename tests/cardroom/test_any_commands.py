"""A table under any commands, legal or not, any answers from the wallet and any passage of time."""

import contextlib
import itertools
from collections import Counter

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from riverlog.cardroom.evolve import evolve
from riverlog.cardroom.state import TableState
from riverlog.cardroom.views import picture_after, picture_of
from riverlog.errors import Refusal
from riverlog.internal.v1.dealer_pb2 import Ruling
from riverlog.v1 import events_pb2, game_pb2, view_pb2
from riverlog_table.log.snapshots import encode_state
from tests.cardroom.room import TABLE_ID, Room, findings_in

players = st.integers(1, 7)
amounts = st.sampled_from([1_000, 1_050, 1_337, 2_500, 20_000, 0, -1, 1, 999, 20_001, 2**63 - 1])
commands = st.one_of(
    st.fixed_dictionaries({name: st.fixed_dictionaries(fields)})
    for name, fields in {
        "take_seat": {"seat": st.integers(0, 7), "buy_in": amounts},
        "top_up": {"amount": amounts},
        "answer_top_up": {"yes": st.booleans()},
        "set_auto_top_up": {"to": amounts},
        "act": {"turn": st.integers(0, 200), "kind": st.integers(0, 7), "amount": amounts},
        "sit_out": {},
        "sit_in": {},
        "leave": {},
        "join_waiting_list": {},
        "leave_waiting_list": {},
        "chat": {},
        "set_straddle": {"on": st.booleans()},
        "set_run_twice": {"on": st.booleans()},
    }.items()
)
host_orders = st.one_of(
    *(st.fixed_dictionaries({name: st.booleans()}) for name in ("pause", "no_spectators", "close")),
    *(
        st.fixed_dictionaries({name: players.map("p{}".format)})
        for name in ("remove_player_id", "bar_player_id", "unbar_player_id", "new_host_id")
    ),
)
ALL_CHOICES = {"straddle": True, "run_twice": True}
OPTIONS = [
    None,
    {"game": game_pb2.GAME_OMAHA, "ante": 100, "big_blind_ante": True, **ALL_CHOICES},
    {"ante": 333, **ALL_CHOICES},
]
seen = Counter()


def is_an_expiry(event):
    late = (game_pb2.LEAVE_REASON_SAT_OUT, game_pb2.LEAVE_REASON_TOP_UP_TOO_LATE)
    return (
        event.player_acted.origin == events_pb2.ORIGIN_TIME_OUT
        or event.waiting_list_left.offer_expired
        or event.cashed_out.reason in late
    )


class AnyCommands(RuleBasedStateMachine):
    @initialize(
        stacks=st.lists(st.integers(1_000, 3_000), min_size=1, max_size=5),
        spare_seats=st.integers(0, 1),
        seed=st.integers(0, 1_000),
        pauses=st.booleans(),
        newcomers_wait=st.booleans(),
        private=st.booleans(),
        options=st.sampled_from(OPTIONS),
        rake_bp=st.sampled_from([0, 500]),
        min_raise=st.sampled_from([game_pb2.MIN_RAISE_DOUBLE, game_pb2.MIN_RAISE_STANDARD]),
    )
    def open(self, stacks, spare_seats, pauses, **settings):
        timing = {} if pauses else {"hand_pause_ms": 0, "street_pause_ms": 0}
        seats = max(2, len(stacks) + spare_seats)
        self.room = Room(
            dict(enumerate(stacks, 1)), seats=seats, timing=timing, max_buy_in=3_000, **settings
        )
        self.replica = TableState(TABLE_ID)
        self.picture = b""
        self.escrow = Counter()
        self.last_accepted = self.last_logged = None

    def attempt(self, player, command):
        room = self.room
        command = {"id": f"c{next(room.ids)}", **command}
        before, logged = encode_state(room.state), len(room.log)
        try:
            outcome = room.send(player, **command)
        except Refusal as refusal:
            assert refusal.error.code != "UNKNOWN"
            assert (encode_state(room.state), len(room.log)) == (before, logged)
        else:
            self.last_accepted = (player, command, room.now)
            if any(event.cause.command_id == command["id"] for event in outcome.events):
                self.last_logged = self.last_accepted

    def seed(self):
        return {"commitment": self.room.view.next_commitment, "value": self.room.entropy(16)}

    @rule(player=players, command=commands, seeded=st.booleans())
    def anything(self, player, command, seeded):
        self.attempt(player, {**command, "seed": self.seed()} if seeded else command)

    @rule(player=players, buy_in=st.integers(1_000, 3_000))
    def sit_down(self, player, buy_in):
        self.attempt(player, {"take_seat": {"buy_in": buy_in}})

    @precondition(lambda self: self.room.turn.id)
    @rule(picks=st.lists(st.tuples(st.integers(0, 9), st.floats(0, 1)), min_size=1, max_size=8))
    def offered_actions_are_accepted(self, picks):
        for pick, size in picks:
            if actions := self.room.turn.actions:
                action = actions[-1 - pick] if pick < len(actions) else actions[1]
                amount = action.min_amount + int((action.max_amount - action.min_amount) * size)
                self.room.act(game_pb2.ActionKind.Name(action.kind)[12:], amount)

    @precondition(lambda self: self.room.turn.id)
    @rule(kind=st.sampled_from(game_pb2.ActionKind.values()), amount=amounts)
    def any_action_in_turn(self, kind, amount):
        turn = self.room.turn
        act = {"turn": turn.id, "kind": kind, "amount": amount}
        self.attempt(self.room.seat(turn.seat).player_id, {"act": act})

    @precondition(lambda self: self.room.turn.id)
    @rule(answer=st.sampled_from([{"answer_top_up": {"yes": True}}, {"top_up": {"amount": 1_000}}]))
    def all_go_all_in_and_a_loser_answers(self, answer):
        room, number = self.room, self.room.view.hand.number
        while room.turn.id and room.view.hand.number == number:
            most = room.turn.actions[-1]
            room.act(game_pb2.ActionKind.Name(most.kind)[12:], most.max_amount)
        room.wait(3_000)
        for seat in room.view.seats:
            if seat.status == view_pb2.SEAT_STATUS_ASKED_TO_TOP_UP:
                return self.attempt(seat.player_id, answer)
        return None

    @precondition(lambda self: self.room.turn.id)
    @rule(kinds=st.sampled_from([["leave"], ["sit_out"], ["sit_out", "sit_in"]]))
    def step_away_in_turn(self, kinds):
        player = self.room.seat(self.room.turn.seat).player_id
        for kind in kinds:
            self.attempt(player, {kind: {}})

    @precondition(lambda self: self.room.turn.id)
    @rule()
    def all_call_down_and_the_absent_sit_in(self):
        room, number = self.room, self.room.view.hand.number
        while room.turn.id and room.view.hand.number == number:
            room.check_or_call()
            self.replay_equals_live_state_and_chips_are_conserved()
        for seat in room.view.seats:
            if seat.status == view_pb2.SEAT_STATUS_SITTING_OUT:
                self.attempt(seat.player_id, {"sit_in": {}})

    @rule(player=players)
    def leave_before_the_wallet_answers(self, player):
        self.attempt(player, {"top_up": {"amount": 1}})
        self.attempt(player, {"leave": {}})

    @rule(player=players, to=st.sampled_from([0, 2_000]))
    def top_up_automatically(self, player, to):
        self.attempt(player, {"set_auto_top_up": {"to": to}})

    @precondition(lambda self: self.room.view.settings.options.straddle)
    @rule()
    def all_turn_the_options_on(self):
        for seat in self.room.view.seats:
            self.attempt(seat.player_id, {"set_straddle": {"on": True}})
            self.attempt(seat.player_id, {"set_run_twice": {"on": True}})

    @precondition(lambda self: self.room.view.hosting.host_id and not self.room.view.closed)
    @rule(order=st.none() | host_orders)
    def the_host_orders(self, order):
        room, host_id = self.room, self.room.view.hosting.host_id
        if order is None:
            room.log += room.table.rule(host_id, Ruling(invitation_hash=room.entropy(32)), room.now)
        else:
            self.attempt(host_id, {"host": order})

    @rule(player=st.integers(1, 2))
    def sit_out_and_in_again(self, player):
        self.attempt(player, {"sit_out": {}})
        self.attempt(player, {"sit_in": {}})

    @rule(player=players)
    def wait_for_a_seat(self, player):
        self.attempt(player, {"join_waiting_list": {}})

    @precondition(lambda self: self.room.turn.id)
    @rule(player=players, gives_up=st.booleans())
    def a_seat_is_freed_while_somebody_waits(self, player, gives_up):
        room = self.room
        self.attempt(player, {"join_waiting_list": {}})
        self.attempt(room.seat(room.turn.seat).player_id, {"leave": {}})
        if gives_up:
            self.attempt(player, {"leave_waiting_list": {}})

    @rule(player=players, choice=st.integers(0, 5), amount=st.sampled_from([0, 50, 100]))
    def choose_in_advance(self, player, choice, amount):
        hand = self.room.view.hand
        ask = {"hand_id": hand.hand_id, "street": hand.street, "choice": choice, "amount": amount}
        self.attempt(player, {"choose_in_advance": ask})

    @rule(player=players)
    def show_cards(self, player):
        self.attempt(player, {"show_cards": {"hand_id": self.room.view.hand.hand_id}})

    @precondition(lambda self: self.last_accepted)
    @rule()
    def a_retry_changes_nothing(self):
        player, command, sent_ms = self.last_accepted
        if self.room.now - sent_ms <= 600_000:
            assert self.room.send(player, **command).events == []

    @precondition(lambda self: self.room.state.holds)
    @rule(granted=st.sampled_from([True, True, False]))
    def wallet_answers(self, granted):
        self.room.grant() if granted else self.room.deny()

    @precondition(lambda self: self.room.state.payouts)
    @rule()
    def wallet_pays(self):
        self.room.log += self.room.table.payouts_made(self.room.state.ledger_number, self.room.now)

    @rule(length_ms=st.sampled_from([1, 1_000, 3_000, 5_000, 20_000, 45_000, 100_000]))
    def time_passes(self, length_ms):
        room = self.room
        logged, heard_ms = len(room.log), room.table.heard_ms
        ran_out = any(0 < end <= (heard_ms or 0) for end in room.state.players_deadlines_ms())
        room.wait(length_ms)
        if heard_ms is not None and not ran_out:
            assert not any(map(is_an_expiry, room.log[logged:])), "a clock ran out unheard"

    @rule(kind=st.sampled_from(["void"] * 4 + ["pause"] * 2 + ["resume"] * 4 + ["close"]))
    def an_operator_rules(self, kind):
        room = self.room
        ruling = {
            "void": Ruling(void_hand_id=room.view.hand.hand_id),
            "pause": Ruling(pause=True),
            "resume": Ruling(pause=False),
            "close": Ruling(close_after_hand=len(room.log) > 60),
        }[kind]
        with contextlib.suppress(Refusal):
            room.log += room.table.rule("operator", ruling, room.now)

    @rule(player=players, maintenance=st.sampled_from([None, None, True, False, False]))
    def the_lobby_orders(self, player, maintenance):
        order = (
            {"stand_up_player_id": f"p{player}"}
            if maintenance is None
            else {"maintenance": maintenance}
        )
        with contextlib.suppress(Refusal):
            self.room.rule(**order)

    @rule()
    def another_owner_takes_over_from_a_snapshot(self):
        room = self.room
        room.change_owner()
        room.restart_clocks()
        self.last_accepted = self.last_logged

    @rule(doubt=st.sampled_from(game_pb2.Doubt.values()[1:]))
    def the_log_is_in_doubt(self, doubt):
        room = self.room
        known = {room.view.next_commitment, room.view.hand.commitment}
        room.recover(doubt)
        assert room.state.live_hand is None
        assert room.state.closed or room.view.next_commitment not in known

    @rule(lag_ms=st.sampled_from([None, None, 0, 1, 2_000]), restart=st.booleans())
    def players_are_heard_late_or_again(self, lag_ms, restart):
        room = self.room
        if restart:
            room.restart_clocks()
        room.hear(None if lag_ms is None else room.now - lag_ms)

    @invariant()
    def replay_equals_live_state_and_chips_are_conserved(self):
        room = self.room
        for event in (step := room.log[self.replica.seq :]):
            evolve(self.replica, type(event).FromString(event.SerializeToString()))
            seen[event.WhichOneof("kind")] += 1
            self.escrow[event.bought_in.sitting_id] += event.bought_in.amount
            self.escrow[event.cashed_out.sitting_id] -= event.cashed_out.amount
            self.escrow[event.buy_in_returned.sitting_id] -= event.buy_in_returned.amount
            for net in event.hand_settled.nets:
                self.escrow[net.sitting_id] += net.net
        assert self.replica == room.state
        redrawn = picture_after(room.state, self.picture, [e.WhichOneof("kind") for e in step])
        assert redrawn == picture_of(room.state)
        self.picture = redrawn.SerializeToString()
        held = {sitting: amount for sitting, amount in self.escrow.items() if amount}
        seats = room.state.seats.values()
        assert held == {s.sitting_id: s.stack + s.incoming for s in seats if s.stack + s.incoming}
        view = room.view
        shown = sum(seat.stack + seat.bet + seat.incoming for seat in view.seats)
        assert shown + sum(pot.amount for pot in view.hand.pots) == sum(held.values())

    @invariant()
    def the_table_never_stalls(self):
        room, view = self.room, self.room.view
        assert room.table.tick(room.now) == [], "something was due, and no timer was set for it"
        dealing = view.HasField("hand") and not view.hand.over
        ready = (view_pb2.SEAT_STATUS_PLAYING, view_pb2.SEAT_STATUS_WAITING_FOR_BIG_BLIND)
        could_deal = sum(seat.status in ready and seat.stack >= 100 for seat in view.seats) >= 2
        if dealing or (could_deal and not view.paused):
            heard_ms = room.table.heard_ms or room.now
            assert max(view.hand.turn.bank_deadline_ms, view.pause_until_ms) > heard_ms
            assert room.table.next_deadline_ms(room.now) is not None

    def teardown(self):
        """Left alone with a working wallet, a table stands up all but a lone player."""
        if not hasattr(self, "room"):
            return
        room = self.room
        room.hear(None)
        if not room.state.closed:
            room.log += room.table.rule("operator", Ruling(pause=False), room.now)
            room.rule(maintenance=False)
            if room.view.hosting.paused:
                room.wait(60_000)
                self.attempt(room.view.hosting.host_id, {"host": {"pause": False}})
        for _ in range(30):
            room.grant()
            room.wait(100_000)
        assert len(room.view.seats) <= 1
        for seat in room.view.seats:
            room.send(seat.player_id, leave={})
        room.wait(300_000)
        assert room.state.closed
        self.replay_equals_live_state_and_chips_are_conserved()
        assert not any(self.escrow.values())
        assert findings_in(room.log) == []
        voided = {void.hand_id for void in room.events("hand_voided")}
        posters = [
            next(p.player_id for p in hand.players if p.seat == hand.big_blind_seat)
            for hand in room.events("hand_started")
            if hand.hand_id not in voided
        ]
        assert all(last != this for last, this in itertools.pairwise(posters))


def test_a_table_keeps_its_promises_under_any_commands():
    limits = settings(
        max_examples=150,
        stateful_step_count=80,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(AnyCommands, settings=limits)
    every_kind = {field.name for field in type(Room().log[0]).DESCRIPTOR.oneofs[0].fields}
    every_kind -= {"obeyed", "seated", "unseated", "reported"}  # These are a tournament's.
    assert every_kind - set(seen) == set(), "the walk never reached these events"
