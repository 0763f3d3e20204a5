"""Playing a record's actions on the engine, and judging how it ends.

The engine rules on all betting and every pot. The referee adds what only a record has: hole cards
that are known from the deal, cards that are never known, and shows that are left out. Shows and
mucks are only noted as they come, and handed to the engine at the end, when all cards are known
that ever will be. Where unknown cards have a say, `hidden` tells whether the recorded result is
one that they could give.
"""

from riverlog.history.actions import UNKNOWN_CARD, Step, Verb
from riverlog.history.amounts import UNKNOWN_STACK, Chip, as_text
from riverlog.history.finishing_stacks import Result
from riverlog.history.record import Record
from riverlog.history.unknown_cards import Showdown
from riverlog.history.verdict import Status, Turn, Unsupported, Verdict, excerpt
from riverlog.holdem import DECK, Fault, Hand, IllegalAction, Move, Phase


class Referee:
    def __init__(self, record: Record) -> None:
        self._record = record
        self._chip = record.chip()
        self._hand = _start_hand(record, self._chip)
        self._result = Result(record, self._chip, self._hand)
        self._holes: list[list[str]] = [[] for _ in record.stacks]
        self._undealt = 2 * len(record.stacks)
        self._seen: set[str] = set()
        self._stand_ins: list[str] = []  # On the engine's board, in place of unknown cards.
        self._showed: set[int] = set()
        self._mucks: list[int] = []
        self._acted: set[int] = set()  # In this betting round.
        self._runout_cards = 0

    def judge(self) -> Verdict:
        """Raises Unsupported or Unreadable where the record allows no judgement."""
        for index, step in enumerate(self._record.steps):
            try:
                self._play(step, index)
            except IllegalAction as refusal:
                error = f"{excerpt(step.text)}: {self._explain(refusal)}"
                return Verdict(status=Status.ILLEGAL, action_index=index, error=error)
        hand = self._hand
        if hand.phase is Phase.SHOWDOWN and not self._undealt:
            for player in self._mucks:
                if hand.phase is Phase.SHOWDOWN:
                    hand.muck(player)
            if hand.phase is Phase.SHOWDOWN and len(hand.board) == 5:
                return self._judge_showdown()
        if hand.phase is Phase.OVER:
            return self._result.judge_payout()
        return Verdict(status=Status.UNFINISHED, to_act=self._turn())

    def _play(self, step: Step, index: int) -> None:
        verb = step.verb
        if verb is Verb.NOTHING:
            return
        if verb is Verb.OF_ANOTHER_GAME:
            raise _refusal("Hold'em has no bring-in and no draw")
        if not 0 <= step.player < len(self._holes):
            raise _refusal(f"the players are p1 to p{len(self._holes)}")
        if verb is Verb.DEAL_HOLE:
            self._deal_hole(step)
        elif self._undealt:
            waiting = next(player for player, hole in enumerate(self._holes) if len(hole) < 2)
            raise _refusal(f"p{waiting + 1} has not been dealt two cards")
        elif verb is Verb.DEAL_BOARD:
            self._deal_board(step, index)
        elif verb is Verb.SHOW or verb is Verb.MUCK:
            self._show_or_muck(step)
        else:
            self._bet(step)

    def _deal_hole(self, step: Step) -> None:
        hole = self._holes[step.player]
        if len(hole) + len(step.cards) > 2:
            raise _refusal("a player is dealt two cards and no more")
        self._see(step.cards)
        hole += step.cards
        self._undealt -= len(step.cards)

    def _deal_board(self, step: Step, index: int) -> None:
        hand = self._hand
        if len(hand.board) == 5 and self._runout_cards:
            left = sum(len(s.cards) for s in self._record.steps[index:] if s.verb is step.verb)
            if left % self._runout_cards == 0:
                raise Unsupported("the board is run more than once")
        in_runout = hand.all_in_runout
        hand.deal([self._stand_in() if card == UNKNOWN_CARD else card for card in step.cards])
        self._see(step.cards)
        self._runout_cards += len(step.cards) if in_runout else 0
        self._acted.clear()

    def _stand_in(self) -> str:
        named = {card for step in self._record.steps for card in step.cards}
        card = next((c for c in DECK if c not in named and c not in self._stand_ins), None)
        if card is None:
            raise _refusal("the hand names every card of the deck, so none is left to deal")
        self._stand_ins.append(card)
        return card

    def _see(self, cards: tuple[str, ...]) -> None:
        for card in cards:
            if card in self._seen:
                raise _refusal(f"the card {card} appears twice")
            if card != UNKNOWN_CARD:
                self._seen.add(card)

    def _bet(self, step: Step) -> None:
        hand, player = self._hand, step.player
        if step.verb is Verb.FOLD:
            hand.act(player, Move.FOLD)
        elif step.verb is Verb.BET_OR_RAISE:
            hand.act(player, Move.RAISE, self._chip.count(step.amount))
        elif not self._is_needless_check(player):
            hand.act(player, Move.CALL if hand.bet > hand.bets[player] else Move.CHECK)
        self._acted.add(player)

    def _is_needless_check(self, player: int) -> bool:
        """Other rooms give the last player with chips a turn, with nobody to bet against."""
        hand = self._hand
        return (
            hand.all_in_runout
            and hand.stacks[player] > 0
            and not hand.folded[player]
            and player not in self._acted
            and not (self._runout_cards or self._showed or self._mucks)
        )

    def _show_or_muck(self, step: Step) -> None:
        hand, player = self._hand, step.player
        if hand.phase is not Phase.SHOWDOWN and hand.phase is not Phase.OVER:
            raise _refusal("cards are not shown or mucked until the betting is over")
        if hand.folded[player] and (step.verb is Verb.MUCK or not self._is_decided()):
            raise _refusal(f"p{player + 1} has folded")
        if step.verb is Verb.SHOW:
            self._learn_hole(player, step.cards)
            self._showed.add(player)
        elif player not in self._mucks and not (player in self._showed and self._is_known(player)):
            self._mucks.append(player)

    def _is_decided(self) -> bool:
        hand = self._hand
        answered = len(self._showed.union(self._mucks))
        return hand.phase is Phase.OVER or (len(hand.board) == 5 and answered >= hand.live_count)

    def _learn_hole(self, player: int, cards: tuple[str, ...]) -> None:
        hole = self._holes[player]
        if len(cards) > 2 or (len(cards) < 2 and not self._is_decided()):
            raise _refusal(f"a player shows two cards, not {len(cards)}")
        if len(cards) == 2 and cards[0] == cards[1] != UNKNOWN_CARD:
            raise _refusal(f"the card {cards[0]} appears twice")
        news = tuple(card for card in cards if card != UNKNOWN_CARD and card not in hole)
        if len(news) > hole.count(UNKNOWN_CARD):
            raise _refusal(f"p{player + 1} holds {''.join(hole)}")
        self._see(news)
        for card in news:
            hole[hole.index(UNKNOWN_CARD)] = card

    def _is_known(self, player: int) -> bool:
        return UNKNOWN_CARD not in self._holes[player]

    def _judge_showdown(self) -> Verdict:
        """Show what is known, and see whether that decides the hand."""
        hand = self._hand
        players = [p for p, folded in enumerate(hand.folded) if not folded and not hand.mucked[p]]
        unknown = [player for player in players if not self._is_known(player)]
        if self._stand_ins:
            return self._judge_undecided("the showdown depends on unknown board cards")
        for player in filter(self._is_known, players):
            hand.show(player, self._holes[player])
        if not unknown:
            return self._result.judge_payout()
        showdown = self._showdown()
        if not self._showed.issuperset(unknown):
            # A record that stops here may give the stacks as they stand, with the pots unpaid.
            if self._result.differences(hand.stacks) and not self._result.could_pay(showdown):
                return self._result.unexplained(showdown)
            return Verdict(status=Status.UNFINISHED)
        if any(len(pot.players) > 1 and set(pot.players) <= set(unknown) for pot in showdown.pots):
            return self._judge_undecided("the showdown depends on unknown hole cards")
        # Hands "shown" as ???? were not turned up, so they lose to any hand that was.
        for player in unknown:
            hand.muck(player)
        verdict = self._result.judge_payout()
        if verdict.status is Status.MISMATCH and self._result.could_pay(showdown):
            raise Unsupported("the recorded result depends on unknown hole cards")
        return verdict

    def _judge_undecided(self, cause: str) -> Verdict:
        if self._result.could_pay(showdown := self._showdown()):
            raise Unsupported(cause)
        return self._result.unexplained(showdown)

    def _showdown(self) -> Showdown:
        board = [UNKNOWN_CARD if card in self._stand_ins else card for card in self._hand.board]
        unseen = [card for card in DECK if card not in self._seen]
        return Showdown(self._result.pots_at_stake(), self._holes, board, unseen)

    def _turn(self) -> Turn | None:
        hand, chip = self._hand, self._chip
        if self._undealt or hand.phase is not Phase.BETTING or hand.to_act is None:
            return None
        call, least, most = hand.options()
        return Turn(
            f"p{hand.to_act + 1}",
            chip.amount(call),
            None if least is None else chip.amount(least),
            None if most is None else chip.known_amount(most),
        )

    def _explain(self, refusal: IllegalAction) -> str:
        """The engine's sentence, with the record's names and units."""
        if refusal.limit is not None:
            sentence = str(refusal).removesuffix(str(refusal.limit))
            return sentence + as_text(self._chip.amount(refusal.limit))
        if refusal.fault is Fault.OUT_OF_TURN and (turn := self._turn()):
            return f"it is {turn.player}'s turn to act"
        return str(refusal)


def _start_hand(record: Record, chip: Chip) -> Hand:
    stacks = [UNKNOWN_STACK if stack is None else chip.count(stack) for stack in record.stacks]
    antes = [chip.count(ante) for ante in record.antes]
    blinds = [chip.count(blind) for blind in record.blinds]
    min_bet = chip.count(record.min_bet)
    # Some writers record a short big blind as it was posted. Then only min_bet tells its price.
    big = 0 if len(stacks) == 2 else 1
    is_short = stacks[big] - antes[big] <= blinds[big]
    return Hand(
        stacks,
        blinds=[max(blind, 0) for blind in blinds],
        posts=[max(-blind, 0) for blind in blinds],
        big_blind=min_bet if is_short else blinds[big] or 1,
        min_bet=min_bet,
        min_raise=record.min_raise,
        antes=antes,
        trim_antes=record.trim_antes,
        free_showdown=True,
    )


def _refusal(sentence: str) -> IllegalAction:
    return IllegalAction(Fault.NOT_ALLOWED, sentence)
