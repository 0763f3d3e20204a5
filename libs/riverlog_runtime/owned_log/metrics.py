"""What leases and commits count. Each service has these once, under its own name."""

from prometheus_client import Counter, Histogram

from riverlog_runtime.process.metrics import SECONDS

_EVENTS = (1, 2, 5, 10, 20, 50, 100, 200, 500, 1_000, 2_000, 5_000)


class LogMetrics:
    def __init__(self, prefix: str) -> None:
        self.commit_seconds = Histogram(f"{prefix}_commit_seconds", "One append.", buckets=SECONDS)
        self.commit_events = Histogram(
            f"{prefix}_commit_events", "Events in one append.", buckets=_EVENTS
        )
        self.failed_commits = Counter(
            f"{prefix}_failed_commits", "Appends that failed or were fenced."
        )
        self.dropped_partitions = Counter(
            f"{prefix}_dropped_partitions", "Partitions handed over or lost."
        )
