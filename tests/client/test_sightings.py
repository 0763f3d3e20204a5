"""Checking a deal against what a client saw, at a house that replaces decks, honestly or not."""

from random import SystemRandom

import pytest

from riverlog.client.seeds import Seeds
from riverlog.client.sightings import HANDS_KEPT, Sightings
from riverlog.fairness import Status, deck
from riverlog.fairness.proof import build_proof
from riverlog.v1.events_pb2 import HandStarted
from riverlog.v1.game_pb2 import DOUBT_COMMITS_LOST, Recovery
from riverlog.v1.view_pb2 import Update

TABLE = "a" * 16


class Deck:
    def __init__(self, number, draw=0):
        self.number, self.secret = number, bytes([number % 256, draw]) * 16
        context = deck.hand_context(TABLE, number)
        self.order = deck.hidden_order(self.secret, context)
        self.commitment = deck.commitment_of(deck.card_hashes(self.secret, context, self.order))


class House:
    """Shows a heads-up table to the player in seat 1, who sends a seed whenever one is owed."""

    def __init__(self, send_seeds=True):
        self.sightings, self.seeds, self.send_seeds = Sightings(), Seeds(SystemRandom()), send_seeds
        self.recovery, self.recoveries = Recovery(), 0

    def recover(self, replaced, seq):
        self.recoveries += 1
        self.recovery = Recovery(
            id=f"recovery-{self.recoveries}",
            doubt=DOUBT_COMMITS_LOST,
            time_ms=self.recoveries,
            seq=seq,
            hand_number=replaced.number,
            replaced_commitment=replaced.commitment,
        )
        return self.recovery

    def commit(self, coming):
        hand = {"number": coming.number - 1, "over": True}
        if coming.number > 1:
            hand["commitment"] = Deck(coming.number - 1).commitment
        self._show(Update(table={"hand": hand, "next_commitment": coming.commitment}))

    def deal(self, dealt, listing=(), coming=None):
        """Returns the hand's proof."""
        seeds = [(1, s.seed) for s in self.seeds.sent if s.commitment == dealt.commitment][:1]
        [held, _], *_ = deck.deal(dealt.order, dealt.commitment, seeds, players=2, hole_cards=2)
        table = {
            "hand": {"number": dealt.number, "commitment": dealt.commitment, "button_seat": 2},
            "seats": [{"seat": seat, "dealt_in": True} for seat in (1, 2)],
            "next_commitment": coming.commitment if coming else b"",
        }
        self._show(Update(table=table, own={"seat": 1, "cards": held}))
        started = HandStarted(
            players=[{"seat": 1}, {"seat": 2}], seeds=[{"seat": n, "value": v} for n, v in seeds]
        )
        proof = build_proof(TABLE, dealt.number, started, dealt.secret, held)
        proof.replacements.extend(listing)
        return proof

    def check(self, proof):
        return self.sightings.check(proof, self.seeds.sent)

    def _show(self, update):
        update.table.recovery.CopyFrom(self.recovery)
        self.sightings.follow(update)
        if self.send_seeds:
            self.seeds.offer(update.table)


@pytest.fixture(params=[True, False], ids=["seeds", "no seeds"])
def house(request):
    house = House(request.param)
    house.commit(Deck(1))
    return house


def test_a_plain_deal_is_valid_with_no_replacement(house):
    verdict = house.check(house.deal(Deck(1)))
    assert (verdict.status, verdict.replacements) == (Status.VALID, ())


def test_an_honest_replacement_is_valid_and_reported(house):
    recovery = house.recover(Deck(1), seq=5)
    house.commit(Deck(1, 1))
    proof = house.deal(Deck(1, 1), [recovery])
    verdict = house.check(proof)
    assert (verdict.status, verdict.replacements) == (Status.VALID, (recovery,))
    assert "replaced" in verdict.reason and len(proof.seeds) == house.send_seeds


def test_hands_that_come_again_are_checked_against_their_new_decks(house):
    lost = [house.deal(Deck(number), coming=Deck(number + 1)) for number in (1, 2, 3)]
    recovery = house.recover(Deck(2), seq=20)
    house.commit(Deck(2, 1))
    assert house.check(lost[0]).status is Status.VALID
    with pytest.raises(LookupError):
        house.check(lost[2])
    for number in (2, 3, 4, 5):
        listing = [recovery] * (number == 2)
        verdict = house.check(house.deal(Deck(number, 1), listing, Deck(number + 1, 1)))
        assert (verdict.status, verdict.replacements) == (Status.VALID, (recovery,) * (number < 5))
    assert house.check(lost[2]).status is Status.INVALID


@pytest.mark.parametrize("dealt", [Deck(1), Deck(1, 1)], ids=["and back", "for good"])
def test_a_commitment_that_is_swapped_unannounced_is_invalid(house, dealt):
    house.commit(Deck(1, 1))
    verdict = house.check(house.deal(dealt))
    assert verdict.status is Status.INVALID and "no recovery" in verdict.reason


def test_a_deck_that_is_swapped_at_the_deal_is_invalid(house):
    assert house.check(house.deal(Deck(1, 1))).status is Status.INVALID


def test_an_earlier_recovery_that_shows_again_undoes_nothing(house):
    first = house.recover(Deck(1), seq=5)
    house.commit(Deck(1, 1))
    proof = house.deal(Deck(1, 1), [first], Deck(2))
    for recovery in (house.recover(Deck(2), seq=30), first):
        house.sightings.follow(Update(table={"recovery": recovery}))
    assert house.check(proof).status is Status.VALID


def test_one_recovery_excuses_one_change(house):
    recovery = house.recover(Deck(1), seq=5)
    for draw in (1, 2):
        house.commit(Deck(1, draw))
    assert house.check(house.deal(Deck(1, 2), [recovery])).status is Status.INVALID


def test_a_replacement_that_only_the_proof_tells_of_excuses_nothing(house):
    house.commit(Deck(1, 1))
    proof = house.deal(Deck(1, 1))
    proof.replacements.append(house.recover(Deck(1), seq=5))
    assert house.check(proof).status is Status.INVALID


@pytest.mark.parametrize(("second_seq", "status"), [(8, Status.INVALID), (5, Status.VALID)])
def test_a_proof_may_leave_out_only_a_replacement_that_was_lost(house, second_seq, status):
    first = house.recover(Deck(1), seq=5)
    house.commit(Deck(1, 1))
    second = house.recover(Deck(1, 1) if second_seq > 5 else Deck(1), seq=second_seq)
    house.commit(Deck(1, 2))
    verdict = house.check(house.deal(Deck(1, 2), [second]))
    assert (verdict.status, verdict.replacements) == (status, (first, second))


def test_a_deck_that_was_thrown_away_may_not_be_dealt(house):
    recovery = house.recover(Deck(1), seq=5)
    house.commit(Deck(1))
    assert house.check(house.deal(Deck(1), [recovery])).status is Status.INVALID


def test_a_commitment_first_seen_in_play_is_reported_and_after_a_replacement_is_not_valid(house):
    recovery = house.recover(Deck(1), seq=5)
    verdict = house.check(house.deal(Deck(1, 1), [recovery]))
    assert (verdict.status, verdict.replacements) == (Status.SEEN_TOO_LATE, (recovery,))
    latecomer = House(house.send_seeds)
    verdict = latecomer.check(latecomer.deal(Deck(1)))
    assert verdict.status is Status.VALID and "after the deal" in verdict.reason


def test_watching_pushes_out_no_hand_that_was_played(house):
    proof = house.deal(Deck(1))
    for number in range(2, HANDS_KEPT + 9):
        house.sightings.follow(Update(table={"hand": {"number": number, "commitment": b"c"}}))
    assert house.check(proof).status is Status.VALID
    assert len(house.sightings._others) == HANDS_KEPT
