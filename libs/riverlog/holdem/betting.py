"""A betting round: whose turn it is, what they may do, and when the round is over.

Two questions are answered by one list, `acted_at`, which holds the bet as it stood after each
player's last action. A player is owed a turn while it differs from the bet, and may raise again
once the bet is a full raise over it.
"""

from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

from riverlog.holdem.faults import Fault, IllegalAction
from riverlog.holdem.variant import Variant


class MinRaise(Enum):
    """A full raise is to twice the bet, or by the round's largest bet or raise."""

    DOUBLE = "double"
    STANDARD = "standard"


class Move(Enum):
    FOLD = "fold"
    CHECK = "check"
    CALL = "call"
    BET = "bet"
    RAISE = "raise"
    ALL_IN = "all_in"

    __hash__ = object.__hash__  # `Enum`'s own is written in Python, and moves are looked up often.


class Phase(Enum):
    BETTING = "betting"
    DEALING = "dealing"
    SHOWDOWN = "showdown"
    OVER = "over"


class Options(NamedTuple):
    """What the player in turn may do. The raise amounts are None where raising is closed."""

    call: int
    min_raise_to: int | None
    max_raise_to: int | None


class Action(NamedTuple):
    """A legal move: the chips it `paid` from the stack, and what it brought the bet `to`."""

    move: Move
    paid: int
    to: int
    all_in: bool


NOT_ACTED = -1

# Looking a member up on its enum costs as much as a rule does, on Python 3.11.
_FOLD, _CHECK, _CALL, _BET, _RAISE, _ALL_IN = Move
_BETTING = Phase.BETTING
_DOUBLE = MinRaise.DOUBLE


@dataclass(slots=True, init=False)
class Betting:
    """The part of a `Hand` that bets."""

    variant: Variant
    min_raise: MinRaise
    min_bet: int
    phase: Phase
    to_act: int | None
    stacks: list[int]
    bets: list[int]
    paid: list[int]
    folded: list[bool]
    bet: int
    refund: tuple[int, int] | None
    acted_at: list[int]
    largest_raise: int
    last_raiser: int | None
    live_count: int
    bettor_count: int  # Live players with chips behind.

    def options(self) -> Options:
        """What the player in turn may do."""
        player = self.to_act
        if player is None or self.phase is not _BETTING:
            raise self._out_of_turn()
        call = min(self.bet - self.bets[player], self.stacks[player])
        if self._why_raising_is_closed(player):
            return Options(call, None, None)
        most = self._most_to_raise_to(player)
        return Options(call, min(self._full_raise_over(self.bet), most), most)

    def judge(self, player: int, move: Move, amount: int = 0) -> Action:
        """What this move would be, or IllegalAction. `amount` is the total to bet or raise to."""
        if player != self.to_act or self.phase is not _BETTING:
            raise self._out_of_turn()
        stack, own_bet = self.stacks[player], self.bets[player]
        if move is _FOLD:
            return Action(_FOLD, 0, own_bet, False)
        owed = self.bet - own_bet
        if move is _CHECK:
            if owed:
                raise IllegalAction(Fault.NOT_ALLOWED, "a player who faces a bet cannot check")
            return Action(_CHECK, 0, own_bet, False)
        if move is _CALL or (move is _ALL_IN and stack <= owed):
            if not owed:
                raise IllegalAction(Fault.NOT_ALLOWED, "there is nothing to call")
            call = min(owed, stack)
            return Action(_CALL, call, own_bet + call, call == stack)
        if move is _ALL_IN:
            return self._judge_raise(player, own_bet + stack)
        if (move is not _RAISE and move is not _BET) or type(amount) is not int:
            raise TypeError("an action takes a Move and a whole number of chips")
        return self._judge_raise(player, amount)

    def _judge_raise(self, player: int, to: int) -> Action:
        if cause := self._why_raising_is_closed(player):
            raise IllegalAction(Fault.NOT_ALLOWED, f"raising is closed: {cause}")
        own_bet, most = self.bets[player], self._most_to_raise_to(player)
        whole = own_bet + self.stacks[player]
        least = min(self._full_raise_over(self.bet), most)
        if least <= to <= most:
            return Action(_RAISE if self.bet else _BET, to - own_bet, to, to == whole)
        name = "raise is to" if self.bet else "bet is"
        if to < least:
            raise IllegalAction(Fault.TOO_SMALL, f"the smallest {name} {least}", least)
        bound = "this stack" if most == whole else "this pot"
        raise IllegalAction(Fault.TOO_LARGE, f"with {bound} the largest {name} {most}", most)

    def _most_to_raise_to(self, player: int) -> int:
        own_bet = self.bets[player]
        whole = own_bet + self.stacks[player]
        if not self.variant.pot_limit:
            return whole
        pot_after_call = sum(self.paid) + self.bet - own_bet
        return min(whole, self.bet + pot_after_call)

    def _full_raise_over(self, bet: int) -> int:
        if self.min_raise is _DOUBLE:
            return max(2 * bet, self.min_bet)
        return bet + self.largest_raise

    def _why_raising_is_closed(self, player: int) -> str | None:
        bet, bets, stacks = self.bet, self.bets, self.stacks
        if bets[player] + stacks[player] <= bet:
            return "the stack covers no more than a call"
        acted_at = self.acted_at[player]
        if acted_at != NOT_ACTED and bet < self._full_raise_over(acted_at):
            return "there has been no full raise since this player acted"
        for other, folded in enumerate(self.folded):
            if not folded and other != player and bets[other] + stacks[other] > bet:
                return None
        return "no opponent could put in more than the bet"

    def _out_of_turn(self) -> IllegalAction:
        cause = {
            Phase.BETTING: "it is another player's turn",
            Phase.DEALING: "the next street has not been dealt",
            Phase.SHOWDOWN: "the betting is over",
            Phase.OVER: "the hand is over",
        }
        return IllegalAction(Fault.OUT_OF_TURN, cause[self.phase])

    def _open_round(self) -> None:
        self.bet = 0
        self.bets = [0] * len(self.stacks)
        self.acted_at = [NOT_ACTED] * len(self.stacks)
        self.largest_raise = self.min_bet

    def _apply(self, player: int, action: Action) -> None:
        move, paid, to, all_in = action
        if move is _FOLD:
            self.folded[player] = True
            self.live_count -= 1
            self.bettor_count -= 1
        elif paid:
            self.stacks[player] -= paid
            self.paid[player] += paid
            self.bets[player] = to
            self.bettor_count -= all_in
            if to > self.bet:
                self.largest_raise = max(self.largest_raise, to - self.bet)
                self.bet = to
                self.last_raiser = player
        self.acted_at[player] = self.bet

    def _next_to_act(self, after: int) -> int | None:
        """The next player clockwise who is owed a turn, or None when the round is over."""
        stacks, folded = self.stacks, self.folded
        count = len(stacks)
        # Negative indexes walk round the table without a modulo at each seat.
        for player in range(after + 1 - count, after + 1):
            if stacks[player] and not folded[player] and self.acted_at[player] != self.bet:
                if self.bettor_count == 1 and not self._is_outbid(player):
                    return None
                return player % count
        return None

    def _is_outbid(self, player: int) -> bool:
        """Whether a live player has really bet more. A short big blind's price does not count."""
        own_bet = self.bets[player]
        return any(bet > own_bet and not self.folded[other] for other, bet in enumerate(self.bets))

    def _return_uncalled_bet(self) -> None:
        *_, called, highest = sorted(self.bets)
        if uncalled := highest - called:
            player = self.bets.index(highest)
            if not self.stacks[player]:
                self.bettor_count += 1
            self.stacks[player] += uncalled
            self.paid[player] -= uncalled
            self.refund = (player, uncalled)
