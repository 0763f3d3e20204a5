"""Random hands played on our engine and on pokerkit, side by side.

At every turn the two must agree on who acts, the call and both raise limits, and at the end on
every stack. Where pokerkit's rules differ from the house's, the test works out from the play so far
what pokerkit must answer, checks that it does, counts the difference, and plays on.
"""

import os
import random
from collections import Counter
from functools import lru_cache
from itertools import groupby

import pytest
from pokerkit import (
    Automation,
    Mode,
    NoLimitTexasHoldem,
    OmahaHoldemHand,
    PotLimitOmahaHoldem,
    StandardHighHand,
)

from riverlog.holdem import DECK, HOLDEM, OMAHA, Hand, MinRaise, Move, Options, Phase

HANDS = int(os.environ.get("RIVERLOG_DIFFERENTIAL_HANDS", "2000"))
BIG_BLIND = 10
TABLE_DEPTHS = [(20, 60, 150, 400, 2000), (30, 50, 50, 400), (400, 2000)]
THEIR_GAMES = {HOLDEM: NoLimitTexasHoldem, OMAHA: PotLimitOmahaHoldem}
DEALING = {Automation.HOLE_DEALING, Automation.BOARD_DEALING, Automation.CARD_BURNING}
AUTOMATIONS = tuple(step for step in Automation if step not in DEALING)


class Duel:
    """One hand on both engines. The seed decides everything."""

    def __init__(self, seed, tally, stacks=(), variant=HOLDEM):
        self.random = random.Random(seed)
        self.tally = tally
        count = len(stacks) or self.random.randint(2, 9)
        depths = self.random.choice(TABLE_DEPTHS)
        stacks = stacks or [
            self.random.randint(1, self.random.choice(depths)) for _ in range(count)
        ]
        self.aggression = self.random.choice([0.08, 0.2, 0.4])
        blinds = [BIG_BLIND // 2, BIG_BLIND] + [0] * (count - 2)
        if count > 3 and stacks[2] > 4 * BIG_BLIND and self.random.random() < 0.1:
            blinds[2] = 2 * BIG_BLIND
        antes, trim = self.antes(count)
        self.theirs = THEIR_GAMES[variant].create_state(
            AUTOMATIONS, trim, antes, blinds, BIG_BLIND, stacks, count, mode=Mode.CASH_GAME
        )
        order = -1 if count == 2 else 1
        self.ours = Hand(
            stacks,
            blinds=blinds[::order],
            big_blind=BIG_BLIND,
            variant=variant,
            min_raise=MinRaise.STANDARD,
            antes=antes[::order],
            trim_antes=trim,
        )
        self.deck = self.random.sample(DECK, variant.hole_cards * count + 5)
        self.holes = [self.draw(variant.hole_cards) for _ in range(count)]
        self.raises = []  # By how much each bet or raise of this round lifted the bet.
        self.raises_seen = {}  # How many of them each player has answered.

    def antes(self, count):
        if self.random.random() < 0.85:
            return [0] * count, False
        if self.random.random() < 0.5:
            return [0, BIG_BLIND] + [0] * (count - 2), False
        return [2] * count, self.random.random() < 0.5

    def draw(self, count):
        return [self.deck.pop() for _ in range(count)]

    def play(self):
        for player, cards in enumerate(self.holes):
            self.theirs.deal_hole("".join(cards), player)
        while True:
            if self.ours.phase is Phase.BETTING:
                self.take_turn()
                continue
            if self.theirs.actor_index is not None:
                self.answer_needless_check()
            if self.ours.phase is Phase.OVER:
                return self.compare_stacks()
            if self.ours.phase is Phase.DEALING:
                self.deal()
            else:
                self.show_or_muck()

    def deal(self):
        cards = self.draw(self.ours.cards_due)
        self.ours.deal(cards)
        self.theirs.burn_card("??")
        self.theirs.deal_board("".join(cards))
        self.raises, self.raises_seen = [], {}

    def show_or_muck(self):
        player = self.ours.to_act
        if self.ours.must_show(player, self.holes[player]):
            self.ours.show(player, self.holes[player])
        else:
            self.ours.muck(player)

    def take_turn(self):
        player = self.ours.to_act
        assert self.theirs.actor_index == player
        assert (self.theirs.stacks, self.theirs.bets) == (self.ours.stacks, self.ours.bets)
        ours = self.ours.options()
        theirs = Options(
            self.theirs.checking_or_calling_amount,
            self.theirs.min_completion_betting_or_raising_to_amount,
            self.theirs.max_completion_betting_or_raising_to_amount,
        )
        self.tally["turns"] += 1
        move, amount = self.choose(ours)
        if ours != theirs and self.ours.bet > max(self.ours.bets):
            move = self.bridge_short_big_blind(player, theirs, move)
        elif ours != theirs:
            self.recognise_reopening(player, ours, theirs)
            move = Move.CALL if move is Move.RAISE else move
        self.act(player, move, amount)

    def choose(self, options):
        if options.call and self.random.random() < 0.25:
            return Move.FOLD, 0
        if options.min_raise_to is None or self.random.random() > self.aggression:
            return (Move.CALL if options.call else Move.CHECK), 0
        least, most = options.min_raise_to, options.max_raise_to
        modest = self.random.randint(least, min(most, 2 * least))
        return Move.RAISE, self.random.choice([least, least, modest, modest, most])

    def act(self, player, move, amount):
        if move is Move.RAISE:
            self.raises.append(amount - self.ours.bet)
            self.theirs.complete_bet_or_raise_to(amount)
        elif move is Move.FOLD:
            self.theirs.fold()
        else:
            self.theirs.check_or_call()
        self.ours.act(player, move, amount)
        self.raises_seen[player] = len(self.raises)

    def open_options(self, player, price):
        """The options at this price of a player who has not acted."""
        totals = [bet + stack for bet, stack in zip(self.ours.bets, self.ours.stacks, strict=True)]
        most = totals[player]
        call = min(price, most) - self.ours.bets[player]
        rivals = [t for p, t in enumerate(totals) if p != player and not self.ours.folded[p]]
        if min(most, max(rivals)) <= price:
            return Options(call, None, None)
        least = min(most, price + max([BIG_BLIND, *self.raises]))
        if self.ours.variant.pot_limit:
            limit = 2 * price - self.ours.bets[player] + sum(self.ours.paid)
            # Only pokerkit's price after a short big blind can put the limit below the minimum.
            most = min(most, max(limit, least))
        return Options(call, least, most)

    def bridge_short_big_blind(self, player, theirs, move):
        """pokerkit prices the hand at the largest amount posted, and we at a full big blind."""
        assert not self.ours.board and not self.raises
        assert self.ours.options() == self.open_options(player, BIG_BLIND)
        assert theirs == self.open_options(player, max(self.ours.bets))
        self.tally["a short big blind lowers the price"] += 1
        owed = BIG_BLIND - self.ours.bets[player]
        if move is Move.FOLD or self.ours.stacks[player] <= owed:
            return Move.FOLD
        # With the full price put in by hand, pokerkit is in step again for the rest of the hand.
        self.theirs.stacks[player] -= owed
        self.theirs.payoffs[player] -= owed
        self.theirs.bets[player] += owed
        return move

    def recognise_reopening(self, player, ours, theirs):
        since = self.raises[self.raises_seen[player] :]
        full_raise = max([BIG_BLIND, *self.raises])
        opened = self.open_options(player, self.ours.bet)
        closed = Options(opened.call, None, None)
        if sum(since) < full_raise:
            assert (ours, theirs) == (closed, opened)
            assert max(self.raises) < BIG_BLIND, "the round has had a full bet or raise"
            self.tally["a limper or checker may raise over a short all-in"] += 1
        else:
            assert (ours, theirs) == (opened, closed)
            assert max(since) < full_raise, "one of the raises was full by itself"
            self.tally["short all-ins that add up do not reopen the betting"] += 1

    def answer_needless_check(self):
        player = self.theirs.actor_index
        with_chips = [p for p, live in enumerate(self.theirs.statuses) if live]
        assert [p for p in with_chips if self.theirs.stacks[p]] == [player]
        assert self.ours.all_in_runout and player not in self.raises_seen
        assert self.theirs.checking_or_calling_amount == 0
        self.theirs.check_or_call()
        self.tally["the last player with chips is asked to check"] += 1

    def compare_stacks(self):
        assert not self.theirs.status
        settlement = self.ours.settle()
        self.tally["hands"] += 1
        self.tally["hands with side pots"] += len(settlement.pots) > 1
        self.tally["hands with a split pot"] += any(len(p.shares) > 1 for p in settlement.pots)
        pots = [([winner for winner, _ in pot.shares], pot.amount) for pot in settlement.pots]
        merged = [
            (winners, sum(amount for _, amount in same))
            for winners, same in groupby(pots, key=lambda pot: pot[0])
        ]
        assert self.theirs.stacks == self.paid_their_way(merged)
        if self.theirs.stacks == list(settlement.stacks):
            return
        if self.theirs.stacks == self.paid_their_way(pots):
            assert any(amount % len(winners) > 1 for winners, amount in pots)
            self.tally["all odd chips go to one winner"] += 1
        else:
            self.tally["pots with the same winners are merged"] += 1
        assert list(settlement.stacks) == self.paid_our_way(pots)

    def paid_their_way(self, pots):
        stacks = self.ours.stacks.copy()
        for winners, amount in pots:
            stacks[winners[0]] += amount % len(winners)
            for winner in winners:
                stacks[winner] += amount // len(winners)
        return stacks

    def paid_our_way(self, pots):
        stacks = self.ours.stacks.copy()
        for winners, amount in pots:
            for chip in range(amount):
                stacks[winners[chip % len(winners)]] += 1
        return stacks


@pytest.fixture
def remembered_rankings(monkeypatch):
    """pokerkit ranks the same cards many times a showdown, which is most of its time."""
    ranks = {kind: lru_cache(64)(kind.from_game) for kind in (StandardHighHand, OmahaHoldemHand)}
    for kind, rank in ranks.items():
        monkeypatch.setattr(
            kind, "from_game", lambda hole, board, rank=rank: rank(tuple(hole), tuple(board))
        )


@pytest.mark.filterwarnings("ignore:There is no reason for this player to fold")
@pytest.mark.usefixtures("remembered_rankings")
@pytest.mark.timeout(180 + HANDS // 5)
@pytest.mark.parametrize(
    ("variant", "hands"), [(HOLDEM, HANDS), (OMAHA, HANDS // 4)], ids=["holdem", "omaha"]
)
def test_random_hands_play_as_in_pokerkit_but_for_its_known_differences(capsys, variant, hands):
    tally = Counter()
    for seed in range(hands):
        try:
            Duel(seed, tally, variant=variant).play()
        except Exception as error:
            error.add_note(f"To repeat it: Duel({seed}, Counter(), variant={variant}).play()")
            raise
    if "RIVERLOG_DIFFERENTIAL_HANDS" in os.environ:
        with capsys.disabled():
            print("", *(f"{count:>10,}  {name}" for name, count in tally.most_common()), sep="\n")
    assert tally["hands"] == hands
    assert tally["hands with side pots"] > hands // 4


def test_short_all_ins_that_add_up_are_recognised():
    """Random play seldom gets three short all-ins in a row, so this hand is staged."""
    tally = Counter()
    duel = Duel(1, tally, stacks=[900, 900, 900, 150, 210, 240])
    raises = iter([(Move.RAISE, to) for to in (100, 150, 210, 240)])
    duel.choose = lambda options: next(raises, (Move.CALL if options.call else Move.CHECK, 0))
    duel.play()
    assert tally["short all-ins that add up do not reopen the betting"] == 1
