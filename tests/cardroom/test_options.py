"""Omaha, antes, straddles and running it twice, at a table."""

import pytest
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

from riverlog.cardroom.dealer import deal_of
from riverlog.cardroom.evolve import evolve
from riverlog.cardroom.state import TableState
from riverlog.cardroom.table import Table
from riverlog.cardroom.versions import UnknownEvent
from riverlog.errors import Refusal
from riverlog.fairness import Status, check_proof, deck
from riverlog.fairness.proof import build_proof
from riverlog.v1 import events_pb2 as ev
from riverlog.v1 import game_pb2 as game
from riverlog_runtime.crypto.sealing import HoleCardSeal, SealError
from tests.audit.history.finished_hands import finished
from tests.cardroom.mixed import mixed_hand, play_out, with_options
from tests.cardroom.room import KEYS, TABLE_ID, Room, findings_in
from tests.upgrades.test_kept_data import KEPT

OMAHA = {"game": game.GAME_OMAHA}
FOUR = dict.fromkeys(range(1, 5), 5_000)


def in_order(room):
    """Clockwise from the left of the button."""
    return [player.seat for player in room.events("hand_started")[-1].players]


def seated_by_position(stacks, options, **choices):
    """`stacks` go from the left of the button. The first big blind is drawn, so seeds are tried."""
    for seed in range(50):
        room = with_options(dict(enumerate(stacks, 1)), options, seed=seed, **choices)
        if in_order(room)[0] == 1:
            return room
    raise AssertionError("the button never fell on the last seat")


def offers(room):
    return {game.ActionKind.Name(a.kind)[12:]: a.max_amount for a in room.turn.actions}


def shove(actions):
    return actions[-1]


def test_the_card_rooms_own_game_has_no_trace_of_options():
    room = Room(FOUR, options={"game": game.GAME_HOLDEM})
    assert not room.events("options_set") and not room.view.settings.HasField("options")
    room.refused(1, "OPTION_NOT_ALLOWED", set_straddle={"on": True})
    room.refused(1, "OPTION_NOT_ALLOWED", set_run_twice={"on": True})


def test_the_first_release_knows_no_event_that_sets_options():
    pool = descriptor_pool.DescriptorPool()
    image = (KEPT / "1" / "protos.binpb").read_bytes()
    for file in descriptor_pb2.FileDescriptorSet.FromString(image).file:
        pool.Add(file)
    older = message_factory.GetMessageClass(pool.FindMessageTypeByName("riverlog.v1.Event"))
    log = with_options(FOUR, OMAHA).log
    kinds = [older.FromString(event.SerializeToString()).WhichOneof("kind") for event in log[:2]]
    assert kinds == ["table_opened", None]


@pytest.mark.parametrize("newer", [b"\x08\x07", b"\x78\x01"], ids=["a game", "a field"])
def test_an_option_of_a_newer_release_is_refused(newer):
    room, options = with_options(FOUR, OMAHA), game.TableOptions.FromString(newer)
    opened, options_set = room.log[:2]
    options_set.options_set.options.CopyFrom(options)
    evolve(state := TableState(TABLE_ID), opened)
    with pytest.raises(UnknownEvent):
        evolve(state, options_set)
    asked = ev.TableOpened(settings={"options": options})
    with pytest.raises(Refusal, match="does not know"):
        Table(TableState(TABLE_ID), room.new_dealer()).open_standing(asked, room.now)


def test_four_sealed_cards_open_as_four_and_never_as_two():
    started, seal = with_options(FOUR, OMAHA).events("hand_started")[0], HoleCardSeal(KEYS)
    player = started.players[0]
    cards = seal.open(started.hand_id, player.seat, player.player_id, player.cards)
    assert [len(card) for card in cards] == [2, 2, 2, 2]
    with pytest.raises(SealError):  # As the first release would try it.
        seal._seal.open(f"{started.hand_id}/{player.seat}/{player.player_id}", player.cards)


def test_a_turn_carries_the_pot_limit_and_offers_no_all_in_above_it():
    room = seated_by_position([5_000, 5_000, 351, 350], OMAHA)
    assert offers(room) == {"FOLD": 0, "CALL": 100, "RAISE": 350}
    error = room.refused(
        3, "AMOUNT_TOO_LARGE", act={"turn": room.turn.id, "kind": "ACTION_KIND_ALL_IN"}
    )
    assert error.limit == 350
    room.act("FOLD")
    assert offers(room) == {"FOLD": 0, "CALL": 100, "RAISE": 350, "ALL_IN": 350}


@pytest.mark.parametrize(("big_blind_ante", "pot"), [(False, 270), (True, 180)])
def test_an_ante_does_not_count_towards_a_call(big_blind_ante, pot):
    room = seated_by_position([5_000] * 4, {"ante": 30, "big_blind_ante": big_blind_ante})
    assert room.view.hand.total_pot == pot
    assert [seat.to_call for seat in room.view.seats] == [50, 0, 100, 100]


def test_who_is_all_in_for_part_of_the_ante_wins_only_that_much_of_each():
    room = seated_by_position([5_000, 5_000, 120], {"ante": 300})
    room.act("CALL")
    room.act("CHECK")
    assert [(pot.amount, pot.seats) for pot in room.view.hand.pots] == [
        (360, [1, 2, 3]),
        (560, [1, 2]),
    ]


def test_the_big_blind_is_posted_before_its_ante_which_all_can_win():
    room = seated_by_position([5_000, 130, 100], {"ante": 100, "big_blind_ante": True})
    assert (room.seat(2).bet, room.seat(2).all_in) == (100, True)
    room.act("CALL")
    room.act("CALL")
    assert [(pot.amount, pot.seats) for pot in room.view.hand.pots] == [(330, [1, 2, 3])]


def test_play_starts_left_of_the_straddler_who_keeps_the_option():
    room = seated_by_position(
        [5_000] * 4, {"straddle": True}, straddles=FOUR, min_raise=game.MIN_RAISE_STANDARD
    )
    assert (room.view.hand.straddle_seat, room.turn.seat, room.seat(3).bet) == (3, 4, 200)
    assert room.turn.actions[2].min_amount == 300
    for _ in range(3):
        room.act("CALL")
    assert room.turn.seat == 3 and {"CHECK", "RAISE"} <= offers(room).keys()
    room.act("CHECK")
    assert (room.turn.seat, room.turn.actions[2].min_amount) == (1, 100)


@pytest.mark.parametrize(
    ("stacks", "options", "straddler"),
    [
        pytest.param([5_000, 5_000], {}, 0, id="heads-up"),
        pytest.param([5_000, 5_000, 200], {}, 0, id="no more than two big blinds"),
        pytest.param([5_000, 5_000, 210], {"ante": 10}, 0, id="no more after the ante"),
        pytest.param([5_000, 5_000, 201], {}, 3, id="the button of three"),
    ],
)
def test_who_can_straddle(stacks, options, straddler):
    everybody = range(1, len(stacks) + 1)
    room = seated_by_position(stacks, {"straddle": True, **options}, straddles=everybody)
    assert room.view.hand.straddle_seat == straddler


@pytest.mark.parametrize(
    ("agreeing", "twice"), [((1, 2, 3), True), ((1, 2), True), ((1, 3), False)]
)
def test_the_board_is_run_twice_only_if_all_live_players_want_it(agreeing, twice):
    room = seated_by_position([900, 900, 900], {"run_twice": True}, runs_twice=agreeing)
    room.act("FOLD")
    hand = play_out(room, shove).view.hand
    assert hand.run_twice is twice
    assert len({*hand.board, *hand.second_board}) == (10 if twice else 5)


def test_nobody_can_agree_after_seeing_the_hands():
    room = seated_by_position([900, 900], {"run_twice": True}, runs_twice=[1])
    room.act("ALL_IN")
    room.act("CALL")
    room.send(2, set_run_twice={"on": True})
    assert not play_out(room, shove).view.hand.run_twice


def test_a_new_owner_deals_the_rest_of_the_second_run_from_the_same_deck():
    room = with_options({1: 900, 2: 900}, {"run_twice": True, **OMAHA}, runs_twice=(1, 2))
    room.act("RAISE", 300)
    room.act("ALL_IN")
    room.act("CALL")
    room.wait(4_000)
    assert len(room.view.hand.second_board) == 3
    room.change_owner()
    hand = finished(play_out(room, shove))
    order = deck.hidden_order(hand.secret, deck.hand_context(TABLE_ID, 1))
    assert hand.second_run == deal_of(order, hand.started).second_run


@pytest.fixture(scope="module")
def mixed():
    return [mixed_hand(seed) for seed in range(150)]


def test_the_verifier_accepts_mixed_hands_and_the_log_rebuilds_them(mixed):
    for room in mixed:
        assert findings_in(room.log) == []
        assert room.replayed() == room.state
    assert sum(len(room.view.hand.results) >= 4 and room.view.hand.run_twice for room in mixed) > 10


def test_a_proof_covers_four_cards_and_both_boards_and_nothing_unseen(mixed):
    for room in mixed:
        hand = finished(room, "p1")
        proof = build_proof(TABLE_ID, 1, hand.started, hand.secret, hand.seen_cards)
        kept = {
            "seats": in_order(room),
            "hole_cards": hand.hole_cards,
            "board": room.view.hand.board,
            "second_run": [c for c in room.view.hand.second_board if c not in room.view.hand.board],
            "hole_card_count": room.view.hand.hole_card_count,
        }
        verdict = check_proof(proof, hand.started.commitment, **kept)
        assert verdict.status is Status.VALID
        assert (verdict.hole_cards.keys(), list(verdict.second_run)) == (
            hand.hole_cards.keys(),
            kept["second_run"],
        )
        kept["second_run"] = kept["second_run"][1:] + hand.hole_cards[1][:1]
        assert check_proof(proof, hand.started.commitment, **kept).status is Status.INVALID


def forge_card(log):
    used = {card for event in log for card in (*event.board_dealt.cards, *event.cards_shown.cards)}
    dealt = next(event.board_dealt for event in log if event.board_dealt.second_run)
    dealt.cards[0] = next(card for card in ("2c", "2d", "2h", "2s", "3c") if card not in used)


def forge_choice(log):
    next(event.run_twice_set for event in log if event.run_twice_set.on).on = False


def forge_straddle(log):
    next(event.straddle_set for event in log if event.straddle_set.seat == 3).seat = 2


@pytest.mark.parametrize(
    ("forge", "reason"),
    [
        (forge_card, "the board is not the one that the committed deck gives"),
        (forge_choice, "the live players had not all chosen to run it twice"),
        (forge_straddle, "the straddle is not the one that the players' choices give"),
    ],
)
def test_the_verifier_finds_a_forged_option(forge, reason):
    options = {"straddle": True, "run_twice": True}
    room = seated_by_position([900] * 3, options, straddles=[3], runs_twice=(1, 2, 3))
    forge(log := play_out(room, shove).log)
    assert reason in [finding.reason for finding in findings_in(log)]


def test_a_standing_table_waits_for_players_until_it_is_closed_while_empty():
    room = Room()
    room.table, room.log = Table(TableState(TABLE_ID), room.new_dealer()), []
    room.log += room.table.open_standing(ev.TableOpened(settings=Room().state.settings), room.now)
    room.wait(10_000_000)
    room.sit(2)
    room.rule(close_if_empty=True)
    room.send(2, leave={})
    room.wait(10_000_000)
    assert not room.view.closed
    room.rule(close_if_empty=True)
    assert room.view.closed and findings_in(room.log) == []
