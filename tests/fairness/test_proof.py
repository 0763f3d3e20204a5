import hashlib
import hmac
import json
import math
from pathlib import Path

import pytest
from google.protobuf.json_format import ParseDict

from riverlog.fairness import Status, check_proof, deck
from riverlog.fairness.bias import chi_square_tail
from riverlog.v1.game_pb2 import Recovery
from riverlog.v1.history_pb2 import Proof

VECTOR = json.loads(Path(__file__).with_name("vectors.json").read_text())
SECRET, COMMITMENT = bytes.fromhex(VECTOR["secret"]), bytes.fromhex(VECTOR["commitment"])
SEEDS = [(int(seat), bytes.fromhex(seed)) for seat, seed in VECTOR["seeds"].items()]
KEPT = {
    "commitment": COMMITMENT,
    "seed": SEEDS[0][1],
    "seats": VECTOR["seats"],
    "hole_cards": {2: VECTOR["hole_cards"]["2"]},
    "board": VECTOR["board"][:3],
}


@pytest.fixture
def proof():
    return ParseDict(VECTOR["proof_for_seat_2_after_the_flop"], Proof())


def test_the_documented_scheme_written_out_again_gives_the_vector():
    def mac(key, message):
        return hmac.digest(key, message, "sha256")

    def sha(*parts):
        return hashlib.sha256(b"".join(parts)).digest()

    def shuffle(key, label):
        stream = iter(b"".join(mac(key, label + block.to_bytes(4)) for block in range(9)))
        a = list(range(52))
        for n in range(52, 1, -1):
            j = next(b for b in stream if b < 256 - 256 % n) % n
            a[n - 1], a[j] = a[j], a[n - 1]
        return a

    context = VECTOR["table_id"].encode() + VECTOR["number"].to_bytes(8)
    cards = [rank + suit for rank in "23456789TJQKA" for suit in "cdhs"]
    order = [cards[index] for index in shuffle(SECRET, b"riverlog/order" + context)]
    salts = [mac(SECRET, b"riverlog/salt" + context + bytes([p])) for p in range(52)]
    hashes = [
        sha(b"riverlog/card", context, bytes([p]), order[p].encode(), salts[p]) for p in range(52)
    ]
    assert sha(b"riverlog/deck", *hashes) == COMMITMENT
    seeds = [bytes([seat, len(seed)]) + seed for seat, seed in SEEDS]
    positions = shuffle(sha(b"riverlog/seeds", COMMITMENT, *seeds), b"riverlog/deal")
    assert [order[p] for p in positions[6:11]] == VECTOR["board"]
    assert deck.card_hashes(SECRET, context, deck.hidden_order(SECRET, context)) == hashes
    assert deck.dealing_order(COMMITMENT, SEEDS[::-1]) == positions == VECTOR["dealing_order"]
    page = (Path(__file__).parents[2] / "docs" / "fairness.md").read_text()
    assert all(value.hex() in page for value in (salts[0], hashes[0], COMMITMENT))


def test_a_true_proof_is_valid_and_shows_only_what_was_seen(proof):
    verdict = check_proof(proof, **KEPT)
    assert verdict.status is Status.VALID
    assert verdict.hole_cards == {2: tuple(VECTOR["hole_cards"]["2"])}
    assert list(verdict.board) == VECTOR["board"][:3]


def test_a_seed_that_did_not_count_is_late_and_not_invalid(proof):
    assert check_proof(proof, **{**KEPT, "seed": bytes(16)}).status is Status.SEED_TOO_LATE


def test_another_seed_for_ones_seat_is_told_from_a_late_one(proof):
    (seat, counted), seedless = SEEDS[0], min({*KEPT["seats"]} - {seat for seat, _ in SEEDS})
    for given, status in (
        ({"seat": seat, "seed": counted}, Status.VALID),
        ({"seat": seat, "seed": bytes(16)}, Status.SEED_FROM_ELSEWHERE),
        ({"seat": seat, "seed": None}, Status.SEED_FROM_ELSEWHERE),
        ({"seat": seedless, "seed": bytes(16)}, Status.SEED_TOO_LATE),
        ({"seat": seedless, "seed": None}, Status.VALID),
    ):
        assert check_proof(proof, **KEPT | given).status is status


def test_a_replacement_is_reported_and_must_be_listed_as_it_was_announced(proof):
    announced = Recovery(id="r", hand_number=proof.number, replaced_commitment=bytes(32))
    verdict = check_proof(proof, **KEPT, replacements=[announced])
    assert (verdict.status, verdict.replacements) == (Status.INVALID, (announced,))
    proof.replacements.append(announced)
    for seen in ([], [announced]):
        verdict = check_proof(proof, **KEPT, replacements=seen)
        assert (verdict.status, verdict.replacements) == (Status.VALID, (announced,))
    proof.replacements[0].replaced_commitment = b"another"
    assert check_proof(proof, **KEPT, replacements=[announced]).status is Status.INVALID


@pytest.mark.parametrize(
    "kept",
    [
        {"commitment": bytes(32)},
        {"seats": [8, 2, 5]},
        {"hole_cards": {2: VECTOR["hole_cards"]["5"]}},
        {"hole_cards": {5: VECTOR["hole_cards"]["5"]}},
        {"board": VECTOR["board"][1:4]},
        {"board": VECTOR["board"]},
    ],
)
def test_a_proof_of_something_other_than_what_was_seen_is_invalid(proof, kept):
    assert check_proof(proof, **{**KEPT, **kept}).status is Status.INVALID


@pytest.mark.parametrize(
    "tamper",
    [
        lambda proof: setattr(proof.openings[0], "card", VECTOR["board"][4]),
        lambda proof: setattr(proof.openings[0], "salt", bytes(32)),
        lambda proof: setattr(proof.openings[0], "position", 300),
        lambda proof: proof.openings.pop(),
        lambda proof: proof.card_hashes.pop(),
        lambda proof: proof.card_hashes.reverse(),
        lambda proof: proof.seeds.pop(),
        lambda proof: proof.seeds.add(seat=300, value=bytes(300)),
        lambda proof: setattr(proof, "number", 8),
        lambda proof: proof.replacements.add(hand_number=6),
        lambda proof: proof.replacements.add(hand_number=7, replaced_commitment=COMMITMENT),
        lambda proof: proof.Clear(),
    ],
)
def test_a_changed_proof_is_invalid(proof, tamper):
    tamper(proof)
    verdict = check_proof(proof, **KEPT)
    assert (verdict.status, verdict.hole_cards, verdict.board) == (Status.INVALID, {}, ())


@pytest.mark.parametrize(
    ("statistic", "degrees", "tail"),
    [(3.841, 1, 0.05), (11.070, 5, 0.05), (68.669, 51, 0.05), (87.968, 51, 0.001), (0, 51, 1)],
)
def test_p_values_agree_with_the_printed_tables(statistic, degrees, tail):
    assert math.isclose(chi_square_tail(statistic, degrees), tail, rel_tol=0.001)


def test_the_omaha_vector_follows_from_the_documented_places_and_its_proof_is_valid():
    omaha, order = VECTOR["omaha_run_twice_after_the_flop"], VECTOR["hidden_order"].split()
    dealt = [order[position] for position in VECTOR["dealing_order"]]
    assert [omaha["hole_cards"][str(seat)] for seat in VECTOR["seats"]] == [
        [dealt[3 * card + player] for card in range(4)] for player in range(3)
    ]
    assert (omaha["board"], omaha["second_run"]) == (dealt[12:17], dealt[17:19])
    kept = KEPT | omaha | {"hole_cards": {n: omaha["hole_cards"][str(n)] for n in (2, 5)}}
    proof = ParseDict(VECTOR["omaha_proof_for_seats_2_and_5"], Proof())
    assert check_proof(proof, **kept, hole_card_count=4).status is Status.VALID
    assert check_proof(proof, **kept).status is Status.INVALID
    page = (Path(__file__).parents[2] / "docs" / "fairness.md").read_text()
    assert all(" ".join(cards) in page for cards in (*omaha["hole_cards"].values(), dealt[17:19]))
