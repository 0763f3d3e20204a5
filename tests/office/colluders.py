"""Bots that play on the real table logic, with no servers. Some pairs among them cheat."""

from dataclasses import dataclass
from random import Random

from riverlog.client.bots.strategy import choose_action
from riverlog.holdem import evaluate
from riverlog.ids import encode_id
from riverlog.v1 import game_pb2 as game
from riverlog.v1.integrity_pb2 import SIGNAL_CHIP_DUMPING, SIGNAL_SOFT_PLAY, SIGNAL_SQUEEZE
from riverlog_audit.index.entries import entry_of
from riverlog_audit.index.packing import pack_id
from riverlog_runtime.crypto.sealing import HoleCardSeal
from tests.cardroom.room import KEYS, TABLE_ID, Room

CHEATS = (SIGNAL_CHIP_DUMPING, SIGNAL_SOFT_PLAY, SIGNAL_SQUEEZE)
FRIENDS = 0
SEATS, HANDS_A_VISIT = 6, 25
DUMPS_IN, SQUEEZES_IN = 0.15, 0.6
"""The share of its hands in which a pair dumps, and of its chances in which it squeezes."""

_STACK, _DUMPED = 10_000, 2_000
_WAGERS = (game.ACTION_KIND_BET, game.ACTION_KIND_RAISE)
_SEAL = HoleCardSeal(KEYS)


@dataclass(eq=False)
class Bot:
    id: str
    boldness: float
    timidity: float
    """The chance of checking or calling where the strategy would bet."""
    bluffing: float
    """The chance of betting after the flop where the strategy would check."""
    partner: "Bot | None" = None
    cheat: int = FRIENDS
    gives: bool = False
    shows_down: bool = False
    """Every second dumping pair loses at the showdown, and the others by folding."""


class Population:
    """Partners sit together on about half of their visits. So do friends, who play honestly."""

    def __init__(self, seed, loners, friends, pairs_per_cheat):
        self._dice = dice = Random(seed)
        kinds = [*CHEATS * pairs_per_cheat, *[FRIENDS] * friends]
        self.bots = [
            Bot(
                encode_id(dice.randbytes(10)), *(dice.uniform(0, most) for most in (0.05, 0.6, 0.5))
            )
            for _ in range(2 * len(kinds) + loners)
        ]
        self.planted = {}
        for kind, first, second in zip(kinds, self.bots[::2], self.bots[1::2], strict=False):
            first.partner, second.partner, first.gives = second, first, True
            first.cheat = second.cheat = kind
            first.shows_down = second.shows_down = len(self.planted) // len(CHEATS) % 2 == 1
            if kind != FRIENDS:
                self.planted[frozenset((first.id, second.id))] = kind

    def play(self, visits):
        """Yields each hand as the audit service indexes it."""
        for _ in range(visits):
            yield from self._visit(self._draw_players())

    def _draw_players(self):
        players = []
        while len(players) < SEATS:
            bot = self._dice.choice(self.bots)
            company = [bot, bot.partner] if bot.partner and self._dice.random() < 1 / 3 else [bot]
            if len(players) + len(company) <= SEATS and not set(company) & set(players):
                players += company
        self._dice.shuffle(players)
        return dict(enumerate(players, 1))

    def _visit(self, players):
        room = Room(dict.fromkeys(players, _STACK), seed=self._dice.random())
        table_id = pack_id(encode_id(self._dice.randbytes(10)))
        for seat in players:
            room.send(seat, set_auto_top_up={"to": _STACK})
        for _ in range(HANDS_A_VISIT):
            while not room.state.live_hand:
                room.grant()
                room.wait(1_000)
            start = next(e for e in reversed(room.log) if e.HasField("hand_started"))
            self._play_hand(room, players, start.hand_started)
            events = [event for event in room.log if event.seq > start.seq]
            end = next(event for event in events if event.HasField("hand_settled"))
            play = [e for e in events if e.HasField("player_acted") or e.HasField("board_dealt")]
            for player in start.hand_started.players:
                player.player_id = players[player.seat].id
            yield entry_of(TABLE_ID, start, end, play)._replace(table_id=table_id)
            del room.log[:]

    def _play_hand(self, room, players, started):
        dice, bettor = self._dice, None
        dumping = dice.random() < DUMPS_IN
        cards = {
            p.seat: _SEAL.open(started.hand_id, p.seat, p.player_id, p.cards)
            for p in started.players
        }
        while room.state.live_hand:
            view = room.view
            if not (turn := view.hand.turn).id:
                room.wait(1_000)
                continue
            bot = players[turn.seat]
            live = [players[s.seat] for s in view.seats if s.dealt_in and not s.folded]
            legal = {action.kind: action for action in turn.actions}
            wager = next((legal[kind] for kind in _WAGERS if kind in legal), None)
            meek = (
                game.ACTION_KIND_CHECK if game.ACTION_KIND_CHECK in legal else game.ACTION_KIND_CALL
            )
            kind, amount = choose_action(dice, view.hand, cards[turn.seat], bot.boldness)
            if (
                kind == game.ACTION_KIND_CHECK
                and view.hand.board
                and wager
                and dice.random() < bot.bluffing
            ):
                kind, amount = wager.kind, wager.min_amount
            aggressive = kind in (*_WAGERS, game.ACTION_KIND_ALL_IN)
            if aggressive and dice.random() < bot.timidity:
                kind, amount = meek, 0

            cheat = bot.cheat if bot.partner in live else FRIENDS
            answers_partner = bettor is bot.partner and meek == game.ACTION_KIND_CALL
            if cheat == SIGNAL_SOFT_PLAY and len(live) == 2 and aggressive:
                kind, amount = meek, 0
            elif cheat == SIGNAL_SQUEEZE and len(live) > 2 and answers_partner and wager:
                if dice.random() < SQUEEZES_IN:
                    kind, amount = wager.kind, wager.min_amount
            elif (
                cheat == SIGNAL_CHIP_DUMPING
                and dumping
                and (not bettor or bettor.partner in (bot, bot.partner))
            ):
                [partners] = [cards[seat] for seat in cards if players[seat] is bot.partner]
                kind, amount = _dump(bot, view.hand.board, cards[turn.seat], partners, wager, meek)

            room.send(turn.seat, act={"turn": turn.id, "kind": kind, "amount": amount})
            if kind in (*_WAGERS, game.ACTION_KIND_ALL_IN):
                bettor = bot


def _dump(bot, board, cards, partners_cards, wager, meek):
    """They know each other's cards, and give up on a hand in which anybody else bets."""
    large = wager and wager.min_amount <= _DUMPED <= wager.max_amount
    if bot.shows_down:
        ahead = len(board) == 5 and evaluate([*cards, *board]) > evaluate([*partners_cards, *board])
        return (wager.kind, _DUMPED) if large and ahead and not bot.gives else (meek, 0)
    if not board:
        return (wager.kind, _DUMPED) if large and bot.gives else (meek, 0)
    if bot.gives:
        return (meek if meek == game.ACTION_KIND_CHECK else game.ACTION_KIND_FOLD), 0
    return (wager.kind, wager.min_amount) if wager else (meek, 0)
