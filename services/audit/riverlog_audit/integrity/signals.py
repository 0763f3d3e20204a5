"""Finds pairs who play each other unlike they play anybody else. It sees no hidden card.

Each signal counts chances that a player had against an opponent, and the times that they took one.
A pair's rate is compared with the player's own against others, and with others' against the
opponent, and the milder verdict stands. So a timid player is no soft player, and losing to a shark
is no dumping. The score is the likelihood ratio of that comparison, in powers of ten.

A tournament's hand counts for how it was played. Its chips are not WIN, so they count for nothing.
"""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from riverlog.ids import hand_id_of
from riverlog.v1 import integrity_pb2 as pb
from riverlog.v1.game_pb2 import ACTION_KIND_BET, ACTION_KIND_FOLD, ACTION_KIND_RAISE
from riverlog_audit.index import packing
from riverlog_audit.index.entries import Entry

HANDS_KEPT = 20
LARGE_POT_STAKES = 10
MARGIN = 2.0
"""Above the score that the luckiest honest pair would get: a false lead in a hundred scans."""

_PRIOR_CHANCES = 30
"""A player with few other opponents is taken to play as the room does, for this many chances."""
_DAY_MS = 86_400_000
_WAGERS = (ACTION_KIND_BET, ACTION_KIND_RAISE)

Pair = tuple[str, str]
_Hands = list[tuple[int, str]]
"""A heap of the largest pots, each with its hand's id."""


class Lead(NamedTuple):
    signal: pb.Signal.ValueType
    first_id: str
    second_id: str
    score: float
    chances: int
    times: int
    expected: float
    hand_ids: list[str]


def _keep(hands: _Hands, hand: tuple[int, str]) -> None:
    if hand not in hands:
        (heapq.heappush if len(hands) < HANDS_KEPT else heapq.heappushpop)(hands, hand)


def _largest_first(hands: _Hands) -> list[str]:
    return [hand_id for _, hand_id in sorted(set(hands), reverse=True)[:HANDS_KEPT]]


def _surprise(times: int, chances: int, usual: float, usual_chances: float) -> float:
    """How unlikely it is that both came about at one rate. Negative if `times` is the lower."""
    if not chances:
        return 0.0
    rate = (times + usual) / (chances + usual_chances)
    cells = (
        (times, chances * rate),
        (chances - times, chances * (1 - rate)),
        (usual, usual_chances * rate),
        (usual_chances - usual, usual_chances * (1 - rate)),
    )
    size = sum(seen * math.log10(seen / expected) for seen, expected in cells if seen > 0)
    return math.copysign(size, times - chances * rate)


class _Habit:
    """What a player can do against an opponent. `sign` is -1 if too little is the sign."""

    def __init__(self, sign: int) -> None:
        self.chances, self.times = Counter[Pair](), Counter[Pair]()
        self._sign = sign
        self._hands: defaultdict[Pair, _Hands] = defaultdict(list)

    def count(self, pair: Pair, did: bool, hand: tuple[int, str]) -> None:
        self.chances[pair] += 1
        if did:
            self.times[pair] += 1
        if did == (self._sign > 0):
            _keep(self._hands[pair], hand)

    def leads(self, signal: pb.Signal.ValueType) -> Iterator[Lead]:
        """For each player against each opponent. A score below zero speaks for them."""
        by_side = [(Counter[str](), Counter[str]()) for _ in range(2)]
        for pair, chances in self.chances.items():
            for player_id, (all_times, all_chances) in zip(pair, by_side, strict=True):
                all_times[player_id] += self.times[pair]
                all_chances[player_id] += chances
        prior = _PRIOR_CHANCES * (self.times.total() + 1) / (self.chances.total() + 2)
        for pair, chances in self.chances.items():
            times, verdicts = self.times[pair], []
            for player_id, (all_times, all_chances) in zip(pair, by_side, strict=True):
                usual = all_times[player_id] - times + prior
                usual_chances = all_chances[player_id] - chances + _PRIOR_CHANCES
                score = self._sign * _surprise(times, chances, usual, usual_chances)
                verdicts.append((score, chances * usual / usual_chances))
            score, expected = min(verdicts)
            yield Lead(signal, *pair, score, chances, times, expected, [])

    def hands_of(self, *pairs: Pair) -> list[str]:
        return _largest_first([hand for pair in pairs for hand in self._hands.get(pair, ())])


class Signals:
    def __init__(self) -> None:
        self.hands = 0
        self.days_together: defaultdict[Pair, set[int]] = defaultdict(set)
        """By the ids in order, with days counted from 1970."""
        self._given = Counter[Pair]()
        self._losing, self._surrendering = _Habit(1), _Habit(1)
        """Large pots lost in any way, and by folding, which honest players seldom do."""
        self._soft_play, self._squeeze = _Habit(-1), _Habit(1)

    def add(self, entry: Entry) -> None:
        """Raises `ValueError` or `LookupError` if the row is damaged."""
        player_ids = packing.unpack_ids(entry.player_ids)
        nets = [net for _, net in packing.unpack_results(entry.results, len(player_ids))]
        cash = entry.tournament_id is None
        hand = (
            entry.pot if cash else 0,
            hand_id_of(packing.unpack_id(entry.table_id), entry.number),
        )
        self.hands += 1
        live = self._follow(player_ids, entry.actions, hand)
        lost, large = -sum(net for net in nets if net < 0), LARGE_POT_STAKES * entry.stake
        for loser, loss in zip(player_ids, nets, strict=True):
            for winner, gain in zip(player_ids, nets, strict=True):
                if loser < winner:
                    self.days_together[loser, winner].add(entry.ended_ms // _DAY_MS)
                if loser != winner and cash:
                    if moved := -loss * gain // lost if loss < 0 < gain else 0:
                        self._given[loser, winner] += moved
                    pair = (loser, winner)
                    self._losing.count(pair, moved >= large, hand)
                    self._surrendering.count(pair, moved >= large and loser not in live, hand)

    def _follow(self, player_ids: list[str], actions: bytes, hand: tuple[int, str]) -> set[str]:
        """Counts the bets and raises, and returns the players who did not fold."""
        live, bettor, after_flop = set(player_ids), None, False
        for action in actions:
            if action == packing.NEW_STREET:
                bettor, after_flop = None, True
                continue
            player_id, kind = player_ids[action // 8], action % 8
            if len(live) == 2 and after_flop:
                [other] = live - {player_id}
                self._soft_play.count((player_id, other), kind in _WAGERS, hand)
            elif len(live) > 2 and bettor:
                self._squeeze.count((player_id, bettor), kind in _WAGERS, hand)
            if kind == ACTION_KIND_FOLD:
                live.discard(player_id)
            elif kind in _WAGERS:
                bettor = player_id
        return live

    @property
    def threshold(self) -> float:
        return math.log10(max(len(self.days_together), 100)) + MARGIN

    def ranked(self, least_score: float) -> list[Lead]:
        """Strongest first."""
        dumps: dict[Pair, Lead] = {}
        for habit in (self._losing, self._surrendering):
            for lead in habit.leads(pb.SIGNAL_CHIP_DUMPING):
                pair = (lead.first_id, lead.second_id)
                to_beat = dumps[pair].score if pair in dumps else least_score
                if lead.score >= to_beat and self._given[pair] > self._given[pair[::-1]]:
                    dumps[pair] = lead._replace(hand_ids=habit.hands_of(pair))
        leads = list(dumps.values())
        for signal, habit in (
            (pb.SIGNAL_SOFT_PLAY, self._soft_play),
            (pb.SIGNAL_SQUEEZE, self._squeeze),
        ):
            for lead in _both_ways(habit.leads(signal)):
                if lead.score >= least_score:
                    pair = (lead.first_id, lead.second_id)
                    leads.append(lead._replace(hand_ids=habit.hands_of(pair, pair[::-1])))
        return sorted(leads, key=lambda lead: -lead.score)


def _both_ways(leads: Iterator[Lead]) -> list[Lead]:
    """What the two did to each other, added up."""
    joined: dict[Pair, Lead] = {}
    for lead in leads:
        first_id, second_id = sorted((lead.first_id, lead.second_id))
        other = joined.get((first_id, second_id), Lead(lead.signal, "", "", 0, 0, 0, 0, []))
        joined[first_id, second_id] = Lead(
            lead.signal,
            first_id,
            second_id,
            lead.score + other.score,
            lead.chances + other.chances,
            lead.times + other.times,
            lead.expected + other.expected,
            [],
        )
    return list(joined.values())
