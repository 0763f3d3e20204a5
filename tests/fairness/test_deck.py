import pytest

from riverlog.fairness import deck

COMMITMENT = bytes(32)


def test_four_hole_cards_go_round_one_at_a_time_and_the_board_follows():
    at = deck.dealing_order(COMMITMENT, [])
    dealt = deck.deal(range(52), COMMITMENT, [], players=3, hole_cards=4)
    turns = [[at.index(position) for position in cards] for cards in dealt.hole_cards]
    assert turns == [[0, 3, 6, 9], [1, 4, 7, 10], [2, 5, 8, 11]]
    assert dealt.board == at[12:17]


def test_a_deal_that_would_leave_the_board_short_is_refused():
    with pytest.raises(ValueError, match="too small for 12 players"):
        deck.deal(range(52), COMMITMENT, [], players=12, hole_cards=4)


@pytest.mark.parametrize("length", [0, 31, 32, 64, 65])
def test_all_the_hashes_at_once_are_those_that_the_standard_hmac_gives(length):
    secret, context = bytes(range(length)), deck.hand_context("a" * 16, 7)
    order = deck.hidden_order(secret, context)
    assert deck.card_hashes(secret, context, order) == [
        deck.card_hash(context, position, card, deck.salt(secret, context, position))
        for position, card in enumerate(order)
    ]
