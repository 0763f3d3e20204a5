"""One hand of Hold'em or Omaha: cards, ranking, betting and pots. `variant` has what differs.

Nothing here reads a file, a clock or a random source. The caller shuffles, deals and keeps time.
"""

from riverlog.holdem.betting import Action, MinRaise, Move, Options, Phase
from riverlog.holdem.cards import DECK
from riverlog.holdem.faults import Fault, IllegalAction
from riverlog.holdem.hand import Hand
from riverlog.holdem.pots import Pot, PotAward, Settlement
from riverlog.holdem.ranking import Rank, best_five, evaluate, rank_of
from riverlog.holdem.variant import HOLDEM, OMAHA, Variant

__all__ = [
    "DECK",
    "HOLDEM",
    "OMAHA",
    "Action",
    "Fault",
    "Hand",
    "IllegalAction",
    "MinRaise",
    "Move",
    "Options",
    "Phase",
    "Pot",
    "PotAward",
    "Rank",
    "Settlement",
    "Variant",
    "best_five",
    "evaluate",
    "rank_of",
]
