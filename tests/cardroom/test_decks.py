from collections import Counter

import pytest

from riverlog.fairness import deck
from riverlog.holdem import DECK, Hand
from riverlog.log import BrokenLog
from riverlog_runtime.crypto.keys import KeyRing
from riverlog_runtime.crypto.sealing import DeckSeal, HoleCardSeal, SealError
from tests.cardroom.room import KEYS, TABLE_ID, Room, findings_in


def cards_of(started):
    seal = HoleCardSeal(KEYS)
    return [seal.open(started.hand_id, p.seat, p.player_id, p.cards) for p in started.players]


def second_hand(*seeds):
    room = Room({1: 5_000, 2: 5_000, 3: 5_000})
    commitment = room.view.next_commitment
    for value in seeds:
        room.send(1, seed={"commitment": commitment, "value": value})
    room.next_hand()
    assert room.view.hand.commitment == commitment
    return room.events("hand_started")[-1]


def test_the_deal_follows_from_the_secret_and_the_seeds_one_card_at_a_time():
    started = second_hand(b"a" * 16)
    secret = DeckSeal(KEYS).open(started.hand_id, started.secret)
    context = deck.hand_context(TABLE_ID, 2)
    order = deck.hidden_order(secret, context)
    assert sorted(order) == sorted(DECK)
    assert deck.commitment_of(deck.card_hashes(secret, context, order)) == started.commitment
    cards = [order[at] for at in deck.dealing_order(started.commitment, [(1, b"a" * 16)])]
    assert cards_of(started) == [(cards[0], cards[3]), (cards[1], cards[4]), (cards[2], cards[5])]


def test_a_players_first_seed_changes_the_deal_and_a_second_does_not():
    first = cards_of(second_hand(b"a" * 16))
    assert first != cards_of(second_hand(b"b" * 16))
    assert first == cards_of(second_hand(b"a" * 16, b"b" * 16))


def test_a_seed_for_an_earlier_commitment_is_left_out():
    room = Room({1: 5_000, 2: 5_000})
    late = {"commitment": room.view.hand.commitment, "value": bytes(16)}
    assert room.send(1, seed=late).events == []
    room.refused(1, "INVALID_FIELD", seed={"value": b"short"})


def test_every_card_is_as_likely_at_the_top_as_at_the_bottom():
    context, decks = deck.hand_context(TABLE_ID, 1), 5_200
    orders = [deck.hidden_order(number.to_bytes(32), context) for number in range(decks)]
    for position in (0, 25, 51):
        counts = Counter(order[position] for order in orders)
        chi_square = sum((counts[card] - 100) ** 2 / 100 for card in DECK)
        assert chi_square < 88  # 51 degrees of freedom, p = 0.001


def test_a_box_opens_only_in_its_own_place_and_with_its_own_key():
    old, new = KeyRing.generate(), KeyRing.generate()
    box = HoleCardSeal(old).seal("t-1", 1, "p1", ["As", "Kd"])
    rotated = HoleCardSeal(KeyRing.parse(f"{new.to_setting()},{old.to_setting()}"))
    assert rotated.open("t-1", 1, "p1", box) == ("As", "Kd")
    for place in [("t-2", 1, "p1"), ("t-1", 2, "p1"), ("t-1", 1, "p2")]:
        with pytest.raises(SealError, match="does not open"):
            rotated.open(*place, box)
    with pytest.raises(SealError, match="not in the key ring"):
        HoleCardSeal(new).open("t-1", 1, "p1", box)
    with pytest.raises(SealError, match="does not open"):
        DeckSeal(old).open("t-1/1/p1", box)


def test_replay_refuses_a_hand_that_makes_chips():
    room = Room({1: 5_000, 2: 5_000})
    room.fold_hand()
    room.events("hand_settled")[0].nets[0].net += 1
    with pytest.raises(BrokenLog, match="chips were made or lost"):
        room.replayed()


def test_the_verifier_finds_a_winning_hand_that_was_mucked(monkeypatch):
    def showdown(seed):
        room = Room({1: 5_000, 2: 5_000}, seed=seed)
        while room.turn.id:
            room.check_or_call()
        return room

    seed = next(seed for seed in range(20) if not showdown(seed).events("cards_mucked"))
    assert findings_in(showdown(seed).log) == []
    with monkeypatch.context() as crooked:
        crooked.setattr(Hand, "must_show", lambda hand, player, cards: not any(hand.shown))
        log = showdown(seed).log
    [muck] = [event for event in log if event.HasField("cards_mucked")]
    found = [(finding.seq, finding.reason) for finding in findings_in(log)]
    assert found == [(muck.seq, "a hand that would have won was mucked")]
