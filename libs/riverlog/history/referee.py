"""Playing a record's actions on the engine, and judging how it ends.

The engine rules on all betting and every pot. The referee adds what only a record has: hole cards
that are known from the deal, cards that are never known, and shows that are left out. Shows and
mucks are only noted as they come, and handed to the engine at the end, when all cards are known
that ever will be. Where unknown cards have a say, `unknown_cards` tells whether the recorded
result is one that they could give.
"""

from riverlog.history.amounts import UNKNOWN_STACK, Chip, as_text
from riverlog.history.finishing_stacks import Result
from riverlog.history.record import UNKNOWN_CARD, Record, Step, Verb, Wins
from riverlog.history.recorded_wins import judge_wins
from riverlog.history.unknown_cards import Showdown
from riverlog.history.verdict import Status, Turn, Unsupported, Verdict, excerpt
from riverlog.holdem import DECK, Fault, Hand, IllegalAction, Move, Phase

_CARDS = {2: "two cards", 4: "four cards"}
_RAISE_BY = Verb.BET_OR_RAISE_BY


class Referee:
    def __init__(self, record: Record) -> None:
        self._record = record
        self._chip = record.chip()
        self._hand = _start_hand(record, self._chip)
        self._result = Result(record, self._chip, self._hand)
        self._holes: list[list[str]] = [[] for _ in record.stacks]
        self._names = record.names
        self._each = record.variant.hole_cards
        self._undealt = self._each * len(record.stacks)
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
                return Verdict(status=Status.ILLEGAL, action_index=step.number, error=error)
        hand, wins = self._hand, self._record.wins
        if wins is not None:
            return self._judge_wins(wins)
        if hand.phase is Phase.SHOWDOWN and not self._undealt:
            for player in self._mucks:
                if hand.phase is Phase.SHOWDOWN:
                    hand.muck(player)
            if hand.phase is Phase.SHOWDOWN and not hand.cards_due:
                return self._judge_showdown()
        if hand.phase is Phase.OVER:
            return self._result.judge_payout()
        return Verdict(status=Status.UNFINISHED, to_act=self._turn())

    def _judge_wins(self, wins: Wins) -> Verdict:
        hand = self._hand
        if hand.phase is Phase.SHOWDOWN and not hand.cards_due:
            if self._stand_ins:
                raise Unsupported("the showdown depends on unknown board cards")
            live = [p for p, folded in enumerate(hand.folded) if not folded]
            kept = [p for p in live if p not in self._mucks]
            # Of hands that nobody saw, the one that is said to win is the last to be mucked.
            unseen = sorted(
                (p for p in kept if not self._is_known(p)), key=wins.by_player.__getitem__
            )
            if sum(bool(wins.by_player[player]) for player in unseen) > 1:
                raise Unsupported("the showdown depends on unknown hole cards")
            for player in filter(self._is_known, kept):
                hand.show(player, self._holes[player])
            for player in (*self._mucks, *unseen):
                if hand.phase is Phase.SHOWDOWN:
                    hand.muck(player)
        if hand.phase is Phase.OVER:
            return judge_wins(self._record, wins, self._chip, hand)
        if any(wins.by_player):
            stacks = tuple(map(self._chip.amount, hand.stacks))
            error = "the record pays the pots, though its actions do not end the hand"
            return Verdict(status=Status.MISMATCH, finishing_stacks=stacks, error=error)
        return Verdict(status=Status.UNFINISHED, to_act=self._turn())

    def _play(self, step: Step, index: int) -> None:
        verb = step.verb
        if verb is Verb.NOTHING:
            return
        if verb is Verb.OF_ANOTHER_GAME:
            raise _refusal(f"{self._record.variant.name} has no bring-in and no draw")
        if not 0 <= step.player < len(self._holes):
            raise _refusal(f"the players are p1 to p{len(self._holes)}")
        if verb is Verb.DEAL_HOLE:
            self._deal_hole(step)
        elif self._undealt:
            waiting = next(p for p, hole in enumerate(self._holes) if len(hole) < self._each)
            raise _refusal(f"{self._names[waiting]} has not been dealt {_CARDS[self._each]}")
        elif verb is Verb.REVEAL:
            self._learn_hole(step.player, step.cards, may_be_part=True)
        elif verb is Verb.DEAL_BOARD:
            self._deal_board(step, index)
        elif verb is Verb.SHOW or verb is Verb.MUCK:
            self._show_or_muck(step)
        else:
            self._bet(step)

    def _deal_hole(self, step: Step) -> None:
        hole = self._holes[step.player]
        if len(hole) + len(step.cards) > self._each:
            raise _refusal(f"a player is dealt {_CARDS[self._each]} and no more")
        self._see(step.cards)
        hole += step.cards
        self._undealt -= len(step.cards)

    def _deal_board(self, step: Step, index: int) -> None:
        hand = self._hand
        if hand.may_run_twice and not self._runout_cards:
            left = sum(len(s.cards) for s in self._record.steps[index:] if s.verb is step.verb)
            runs, rest = divmod(left, 5 - len(hand.board))
            if runs > 2 and not rest:
                raise Unsupported("the board is run more than twice")
            if runs == 2 and not rest:
                hand.run_twice()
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
        hand, player, verb = self._hand, step.player, step.verb
        amount, owed = self._chip.count(step.amount), hand.bet - hand.bets[player]
        # Some sites write a short all-in as a raise, though it only calls.
        if verb is Verb.CALL or (verb is _RAISE_BY and hand.stacks[player] == amount <= owed):
            if (price := hand.act(player, Move.CALL).paid) != amount:
                raise IllegalAction(Fault.NOT_ALLOWED, f"the call is {price}", price)
        elif verb is Verb.FOLD:
            hand.act(player, Move.FOLD)
        elif verb is Verb.BET_OR_RAISE or verb is _RAISE_BY:
            hand.act(player, Move.RAISE, amount + (hand.bets[player] if verb is _RAISE_BY else 0))
        elif not self._is_needless_check(player):
            hand.act(player, Move.CALL if owed and verb is not Verb.CHECK else Move.CHECK)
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
        if step.verb is Verb.MUCK and step.cards:
            self._learn_hole(player, step.cards, may_be_part=True)
        if hand.phase is not Phase.SHOWDOWN and hand.phase is not Phase.OVER:
            raise _refusal("cards are not shown or mucked until the betting is over")
        if hand.folded[player] and (step.verb is Verb.MUCK or not self._is_decided()):
            raise _refusal(f"{self._names[player]} has folded")
        if step.verb is Verb.SHOW:
            self._learn_hole(player, step.cards, may_be_part=not step.cards or self._is_decided())
            self._showed.add(player)
        elif player not in self._mucks and not (player in self._showed and self._is_known(player)):
            self._mucks.append(player)

    def _is_decided(self) -> bool:
        hand = self._hand
        answered = len(self._showed.union(self._mucks))
        return hand.phase is Phase.OVER or (not hand.cards_due and answered >= hand.live_count)

    def _learn_hole(self, player: int, cards: tuple[str, ...], *, may_be_part: bool) -> None:
        hole = self._holes[player]
        if len(cards) > self._each or (len(cards) < self._each and not may_be_part):
            raise _refusal(f"a player shows {_CARDS[self._each]}, not {len(cards)}")
        for card in cards:
            if card != UNKNOWN_CARD and cards.count(card) > 1:
                raise _refusal(f"the card {card} appears twice")
        news = tuple(card for card in cards if card != UNKNOWN_CARD and card not in hole)
        if len(news) > hole.count(UNKNOWN_CARD):
            raise _refusal(f"{self._names[player]} holds {''.join(hole)}")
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
            if self._result.could_pay(showdown := self._showdown()):
                raise Unsupported("the showdown depends on unknown board cards")
            return self._result.unexplained(showdown)
        for player in filter(self._is_known, players):
            hand.show(player, self._holes[player])
        if not unknown:
            return self._result.judge_payout()
        showdown = self._showdown()
        is_cut_short = not self._showed.issuperset(unknown)
        # A record that stops here may give the stacks as they stand, with the pots unpaid.
        if is_cut_short and not self._result.differences(hand.stacks):
            return Verdict(status=Status.UNFINISHED)
        if any(len(pot.players) > 1 and set(pot.players) <= set(unknown) for pot in showdown.pots):
            verdict, cause = self._result.unexplained(showdown), "the showdown"
        else:
            # Hands that were not turned up lose to any hand that was.
            for player in unknown:
                hand.muck(player)
            verdict, cause = self._result.judge_payout(), "the recorded result"
        if verdict.status is Status.OK or not self._result.could_pay(showdown):
            return verdict
        if is_cut_short:
            return Verdict(status=Status.UNFINISHED)
        raise Unsupported(f"{cause} depends on unknown hole cards")

    def _showdown(self) -> Showdown:
        board = [UNKNOWN_CARD if card in self._stand_ins else card for card in self._hand.board]
        unseen = [card for card in DECK if card not in self._seen]
        pots, twice = self._result.pots_at_stake(), self._hand.second_board is not None
        return Showdown(self._record.variant, pots, self._holes, board, unseen, twice)

    def _turn(self) -> Turn | None:
        hand, chip = self._hand, self._chip
        if self._undealt or hand.phase is not Phase.BETTING or hand.to_act is None:
            return None
        call, least, most = hand.options()
        return Turn(
            self._names[hand.to_act],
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
        big_blind=min_bet if is_short else max(blinds[big], 1),
        variant=record.variant,
        min_bet=min_bet,
        min_raise=record.min_raise,
        antes=antes,
        trim_antes=record.trim_antes,
        free_showdown=True,
    )


def _refusal(sentence: str) -> IllegalAction:
    return IllegalAction(Fault.NOT_ALLOWED, sentence)
