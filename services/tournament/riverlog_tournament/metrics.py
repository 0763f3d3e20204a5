"""What the tournament service measures."""

from collections.abc import Iterable, Sized
from typing import NamedTuple

from prometheus_client import Counter, Gauge

from riverlog.clock import Clock
from riverlog_runtime.owned_log.leases import LogLeases
from riverlog_runtime.owned_log.metrics import LogMetrics
from riverlog_runtime.owned_log.registry import LogRegistry
from riverlog_tournament.owned.owned_tournament import OwnedTournament

LOG_METRICS = LogMetrics("riverlog_tournament")
GUARANTEES_REFUSED = Counter(
    "riverlog_tournament_guarantees_refused", "Guarantees that the house could not cover."
)

_PARTITIONS = Gauge("riverlog_tournament_partitions", "Partitions under a valid lease, of 256.")
_TOURNAMENTS = Gauge("riverlog_tournament_tournaments", "Tournaments that it owns.")
_SET_ASIDE = Gauge("riverlog_tournament_set_aside", "Those that failed or cannot be loaded.")
_PARKED = Gauge("riverlog_tournament_parked", "Those with a record that the wallet refuses.")
_PLAYING = Gauge("riverlog_tournament_entries_playing", "Entries with chips.")
_DIRECTIVE_LAG = Gauge(
    "riverlog_tournament_oldest_directive_seconds", "The longest wait for a table."
)
_RECORD_LAG = Gauge("riverlog_tournament_oldest_record_seconds", "The longest wait for the wallet.")


class Measured(NamedTuple):
    """The parts of a replica that the gauges read."""

    tournaments: LogRegistry[OwnedTournament]
    leases: LogLeases
    set_aside: Sized
    clock: Clock

    def expose(self) -> None:
        def owned() -> list[OwnedTournament]:
            return list(self.tournaments.all())

        def longest(since_s: Iterable[float]) -> float:
            now = self.clock.monotonic_s()
            return now - min(since_s, default=now)

        _PARTITIONS.set_function(lambda: len(self.leases.held()))
        _TOURNAMENTS.set_function(lambda: len(owned()))
        _SET_ASIDE.set_function(self.set_aside.__len__)
        _PARKED.set_function(lambda: sum(each.parked for each in owned()))
        _PLAYING.set_function(lambda: sum(each.state.left for each in owned() if each.state.tables))
        _DIRECTIVE_LAG.set_function(
            lambda: longest(s for each in owned() for s in list(each.unsent_since_s.values()))
        )
        _RECORD_LAG.set_function(
            lambda: longest(each.unpaid_since_s for each in owned() if each.unpaid)
        )
