"""A hand from the blinds to the payout.

    BETTING -> DEALING -> BETTING ... -> SHOWDOWN -> OVER      the ordinary way
    BETTING -> SHOWDOWN -> DEALING ... -> OVER                 when nobody is left to bet against
    BETTING -> OVER                                            when all but one have folded

An all-in can be run twice: the rest of `board` is dealt, and then the rest of `second_board`.
The hand learns hole cards only as they are shown, so it can be replayed while they are sealed.
Its fields are plain data, so it can be stored as it is.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields

from riverlog.holdem.betting import Action, Betting, MinRaise, Move, Phase
from riverlog.holdem.cards import card_set
from riverlog.holdem.faults import Fault, IllegalAction
from riverlog.holdem.pots import Pot, PotAward, Settlement, cut_pots, split, spread_rake
from riverlog.holdem.variant import HOLDEM, Variant

WHOLE_BP = 10_000

_BETTING, _DEALING, _SHOWDOWN, _OVER = Phase


@dataclass(slots=True, init=False)
class Hand(Betting):
    """Players are numbered clockwise from the button's left, so the button is last.

    `blinds` and `antes` give what each player posts, or the whole stack if that is less: heads-up
    the blinds are [big, small]. Play starts left of the largest blind, so a straddle is one.

    Antes come first, and never count towards a call. They go whole into the main pot, unless
    `trim_antes` has them matched as bets are.

    The other options serve hands played elsewhere. `posts` are live bets, like blinds, that do not
    move the start of play. `min_bet` is the smallest bet where it is not the big blind. With
    `free_showdown`, players show or muck in any order, before or after the rest of the board.
    """

    board: list[str]
    second_board: list[str] | None
    """With the cards that both runs share. None unless the board is run twice."""
    shown: list[tuple[str, ...] | None]
    mucked: list[bool]
    all_in_runout: bool
    free_showdown: bool
    muck_order: list[int]
    dead: list[int]
    seen_cards: int
    chips: int

    def __init__(
        self,
        stacks: Sequence[int],
        *,
        blinds: Sequence[int],
        big_blind: int,
        variant: Variant = HOLDEM,
        min_raise: MinRaise = MinRaise.DOUBLE,
        antes: Sequence[int] | None = None,
        posts: Sequence[int] | None = None,
        min_bet: int | None = None,
        trim_antes: bool = False,
        free_showdown: bool = False,
    ) -> None:
        count = len(stacks)
        if not 2 <= count <= variant.max_players:
            raise ValueError(f"a hand has 2 to {variant.max_players} players, not {count}")
        self.variant = variant
        self.min_bet = big_blind if min_bet is None else min_bet
        _check_amounts("stacks", stacks, count, least=1)
        _check_amounts("big_blind and min_bet", (big_blind, self.min_bet), 2, least=1)
        self.min_raise = min_raise if type(min_raise) is MinRaise else MinRaise(min_raise)
        self.free_showdown = free_showdown
        self.stacks = list(stacks)
        self.chips = sum(stacks)
        self.paid = [0] * count
        self.dead = [0] * count
        self.folded = [False] * count
        self.mucked = [False] * count
        self.shown = [None] * count
        self.board = []
        self.muck_order = []
        self.seen_cards = 0
        self.all_in_runout = False
        self.refund = self.last_raiser = self.second_board = None
        self._open_round()
        if antes is not None:
            self._post_antes(antes, trim_antes)
        self._post_blinds("blinds", blinds, big_blind)
        if posts is not None:
            self._post_blinds("posts", posts, big_blind)
        self.live_count = count
        self.bettor_count = count - self.stacks.count(0)
        self.phase = _BETTING
        self._pass_turn(_last_blind(blinds))

    @property
    def cards_due(self) -> int:
        """How many cards `deal` takes now, or 0."""
        may_deal = self.phase is _DEALING or (self.phase is _SHOWDOWN and self.free_showdown)
        board = self.board_in_deal
        if not may_deal or len(board) == 5:
            return 0
        return 1 if board else 3

    @property
    def board_in_deal(self) -> list[str]:
        """The board that the next cards join. Once it has five, there are no more."""
        board = self.board
        return board if self.second_board is None or len(board) < 5 else self.second_board

    @property
    def boards(self) -> list[list[str]]:
        return [self.board] if self.second_board is None else [self.board, self.second_board]

    @property
    def may_run_twice(self) -> bool:
        return self.all_in_runout and len(self.board) < 5 and self.second_board is None

    def run_twice(self) -> None:
        """Have the rest of the board dealt twice."""
        if not self.may_run_twice:
            sentence = "only an all-in before the river can be run twice"
            raise IllegalAction(Fault.NOT_ALLOWED, sentence)
        self.second_board = self.board.copy()

    def copy(self) -> "Hand":
        twin = object.__new__(Hand)
        for name in _FIELDS:
            value = getattr(self, name)
            setattr(twin, name, value.copy() if type(value) is list else value)
        return twin

    def act(self, player: int, move: Move, amount: int = 0) -> Action:
        """Judge a move and play it."""
        action = self.judge(player, move, amount)
        self.refund = None
        self._apply(player, action)
        self._pass_turn(player)
        return action

    def deal(self, cards: Sequence[str]) -> None:
        """Deal the flop, the turn or the river."""
        due, board = self.cards_due, self.board_in_deal
        if not due:
            cause = "the board is complete" if len(board) == 5 else self._waiting_for()
            raise IllegalAction(Fault.OUT_OF_TURN, f"no street is due: {cause}")
        self.seen_cards = self._seen_with(cards, due, "this street")
        board += cards
        self.last_raiser = None
        if self.all_in_runout:
            self._pass_showdown()
        else:
            self.phase = _BETTING
            self._pass_turn(-1)

    def must_show(self, player: int, cards: Sequence[str]) -> bool:
        """Whether these hole cards can win or tie any pot against the hands shown so far."""
        self._check_undecided(player)
        self._seen_with(cards, self.variant.hole_cards, "a player")
        if self.all_in_runout:
            return True
        strength, rivals = self.variant.strength(cards, self.board), self._strengths(self.board)
        better = {other for other, shown in rivals.items() if shown > strength}
        return any(player in pot.players and better.isdisjoint(pot.players) for pot in self.pots())

    def show(self, player: int, cards: Sequence[str]) -> None:
        """Turn a player's hole cards up."""
        self._check_showdown_turn(player)
        self.seen_cards = self._seen_with(cards, self.variant.hole_cards, "a player")
        self.shown[player] = tuple(cards)
        self._pass_showdown()

    def muck(self, player: int) -> None:
        """Give up a hand unseen."""
        self._check_showdown_turn(player)
        if not self.free_showdown:
            if self.all_in_runout:
                raise IllegalAction(Fault.NOT_ALLOWED, "after an all-in every hand is shown")
            if any(self._claimants(pot) == [player] for pot in self.pots()):
                raise IllegalAction(Fault.NOT_ALLOWED, "the last hand in a pot cannot be mucked")
        self.mucked[player] = True
        self.muck_order.append(player)
        self._pass_showdown()

    def pots(self) -> list[Pot]:
        """The chips swept so far, main pot first. This round's bets are not among them."""
        live = [player for player, folded in enumerate(self.folded) if not folded]
        all_in = [player for player in live if not self.stacks[player] and not self.bets[player]]
        if not all_in:
            swept = sum(self.paid) - sum(self.bets)
            return [Pot(swept, tuple(live))] if swept else []
        staked = [paid - self.bets[p] - self.dead[p] for p, paid in enumerate(self.paid)]
        return cut_pots(staked, sum(self.dead), live, all_in)

    def settle(self, rake_bp: int = 0, rake_cap: int | None = None) -> Settlement:
        """Who gets what, once the hand is over. The hand itself does not change."""
        return self.settle_raked(spread_rake(self._rake(rake_bp, rake_cap), self.pots()))

    def settle_raked(self, rakes: Sequence[int]) -> Settlement:
        """`settle`, given the rake from each of the pots."""
        if self.phase is not _OVER:
            raise IllegalAction(Fault.OUT_OF_TURN, f"the hand is not over: {self._waiting_for()}")
        pots, rake, stacks, boards = self.pots(), sum(rakes), self.stacks.copy(), self.boards
        runs = len(boards)
        awards = []
        for index, board in enumerate(boards):
            strengths, run = self._strengths(board), index + 1 if runs > 1 else 0
            for pot, raked in zip(pots, rakes, strict=True):
                part = (pot.amount - raked + runs - 1 - index) // runs  # The odd chip goes first.
                shares = split(part, self._winners(pot, strengths))
                for winner, share in shares:
                    stacks[winner] += share
                borne = 0 if index else raked
                awards.append(PotAward(part + borne, borne, pot.players, shares, run))
        if sum(stacks) + rake != self.chips:
            raise ArithmeticError(
                f"the hand began with {self.chips} chips and ends with {sum(stacks) + rake}"
            )
        return Settlement(tuple(awards), rake, tuple(stacks))

    def _post_antes(self, antes: Sequence[int], trim: bool) -> None:
        _check_amounts("antes", antes, len(self.stacks), least=0)
        posted = list(map(min, antes, self.stacks))
        if trim:
            matched = sorted(posted)[-2]
            posted = [min(ante, matched) for ante in posted]
        else:
            self.dead = posted
        for player, ante in enumerate(posted):
            self.stacks[player] -= ante
            self.paid[player] += ante

    def _post_blinds(self, name: str, blinds: Sequence[int], big_blind: int) -> None:
        _check_amounts(name, blinds, len(self.stacks), least=0)
        for player, blind in enumerate(blinds):
            if blind:
                posted = min(blind, self.stacks[player])
                self.stacks[player] -= posted
                self.paid[player] += posted
                self.bets[player] += posted
                # A short blind leaves the price at a full one.
                self.bet = max(self.bet, big_blind, blind, self.bets[player])

    def _pass_turn(self, after: int) -> None:
        self.to_act = self._next_to_act(after)
        if self.to_act is not None:
            return
        self._return_uncalled_bet()
        self._open_round()
        if self.live_count == 1:
            self.phase = _OVER
        elif self.bettor_count <= 1 or len(self.board) == 5:
            self.all_in_runout = self.bettor_count <= 1
            if len(self.board) < 5:
                self.last_raiser = None  # Only a bet on the river decides who shows first.
            self._pass_showdown()
        else:
            self.phase = _DEALING

    def _pass_showdown(self) -> None:
        if self.live_count - len(self.muck_order) == 1:
            self.phase, self.to_act = _OVER, None
            return
        first, count = self.last_raiser or 0, len(self.stacks)
        for player in range(first - count, first):
            if not (self.folded[player] or self.shown[player] or self.mucked[player]):
                self.phase, self.to_act = _SHOWDOWN, player % count
                return
        self.phase, self.to_act = _OVER if len(self.board_in_deal) == 5 else _DEALING, None

    def _check_undecided(self, player: int) -> None:
        if self.phase is not _SHOWDOWN:
            raise IllegalAction(Fault.OUT_OF_TURN, f"there is no showdown: {self._waiting_for()}")
        if not 0 <= player < len(self.stacks) or self.folded[player]:
            raise IllegalAction(Fault.OUT_OF_TURN, "this player is not in the hand")
        if self.shown[player] or self.mucked[player]:
            raise IllegalAction(Fault.OUT_OF_TURN, "this player has already shown or mucked")

    def _check_showdown_turn(self, player: int) -> None:
        self._check_undecided(player)
        if player != self.to_act and not self.free_showdown:
            raise IllegalAction(Fault.OUT_OF_TURN, "it is another player's turn to show")

    def _waiting_for(self) -> str:
        return {
            _BETTING: "a player has yet to act",
            _DEALING: "the next street has not been dealt",
            _SHOWDOWN: "a player has yet to show",
            _OVER: "the hand is over",
        }[self.phase]

    def _seen_with(self, cards: Sequence[str], due: int, receiver: str) -> int:
        if len(cards) != due:
            wanted = "1 card" if due == 1 else f"{due} cards"
            raise IllegalAction(Fault.BAD_CARD, f"{receiver} has {wanted}, not {len(cards)}")
        try:
            return card_set(cards, self.seen_cards)
        except ValueError as error:
            raise IllegalAction(Fault.BAD_CARD, str(error)) from None

    def _strengths(self, board: Sequence[str]) -> dict[int, int]:
        if len(board) < 5:
            return {}
        strength = self.variant.strength
        return {player: strength(cards, board) for player, cards in enumerate(self.shown) if cards}

    def _claimants(self, pot: Pot) -> list[int]:
        return [player for player in pot.players if not self.mucked[player]]

    def _winners(self, pot: Pot, strengths: dict[int, int]) -> list[int]:
        # A pot is won as soon as one hand is left in it, whatever becomes of that hand afterwards.
        claimants = self._claimants(pot) or [max(pot.players, key=self.muck_order.index)]
        if len(claimants) == 1:
            return claimants
        best = max(strengths[player] for player in claimants)
        return [player for player in claimants if strengths[player] == best]

    def _rake(self, rake_bp: int, rake_cap: int | None) -> int:
        _check_amounts("rake_bp and rake_cap", (rake_bp, rake_cap or 0), 2, least=0)
        if rake_bp > WHOLE_BP:
            raise ValueError(f"rake_bp is at most {WHOLE_BP}, not {rake_bp}")
        rake = sum(self.paid) * rake_bp // WHOLE_BP if self.board else 0
        return rake if rake_cap is None else min(rake, rake_cap)


_FIELDS = [field.name for field in fields(Hand)]


def _last_blind(blinds: Sequence[int]) -> int:
    """Who acts last before the flop: the last of the largest blinds, or heads-up the first."""
    if len(blinds) == 2 and any(blinds):
        return int(blinds[1] > blinds[0])
    return len(blinds) - 1 - list(reversed(blinds)).index(max(blinds))


def _check_amounts(name: str, amounts: Sequence[int], count: int, least: int) -> None:
    if len(amounts) != count:
        raise ValueError(f"{name} needs an amount for each of {count} players, not {len(amounts)}")
    for amount in amounts:
        if type(amount) is not int or amount < least:
            raise ValueError(f"{name} must be whole numbers from {least} up, not {amount!r:.30}")
