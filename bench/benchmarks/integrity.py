"""`integrity`: how planted cheats rank among honest bots, and how many honest pairs are flagged."""

import time

from bench.figures import Figures
from riverlog.v1.integrity_pb2 import Signal
from riverlog_audit.integrity.signals import Signals
from tests.office.colluders import CHEATS, Population

_VISITS = 1_600


async def run(scale: float) -> Figures:
    population, signals = Population(seed=2, loners=100, friends=10, pairs_per_cheat=3), Signals()
    entries = list(population.play(round(_VISITS * scale)))
    started = time.process_time()
    for entry in entries:
        signals.add(entry)
    leads = signals.ranked(least_score=0)
    cpu_s = time.process_time() - started

    planted, threshold = population.planted, signals.threshold
    paired = [(frozenset((lead.first_id, lead.second_id)), lead) for lead in leads]
    honest = [(pair, lead.score) for pair, lead in paired if pair not in planted]
    by_signal, caught = {}, 0
    for signal in CHEATS:
        ranking = [(pair, lead.score) for pair, lead in paired if lead.signal == signal]
        own = [
            (rank, score)
            for rank, (pair, score) in enumerate(ranking, 1)
            if planted.get(pair) == signal
        ]
        caught += sum(score >= threshold for _, score in own)
        by_signal[Signal.Name(signal).removeprefix("SIGNAL_").lower()] = {
            "ranks": [rank for rank, _ in own],
            "scores": [score for _, score in own],
        }
    return {
        "hands": signals.hands,
        "honest_players": len(population.bots) - 2 * len(planted),
        "honest_pairs": len(signals.days_together) - len(planted),
        "threshold": threshold,
        **by_signal,
        "planted_missed": len(planted) - caught,
        "honest_flagged": len({pair for pair, score in honest if score >= threshold}),
        "best_honest_score": max((score for _, score in honest), default=0),
        "hands_per_cpu_s": signals.hands / cpu_s,
    }
