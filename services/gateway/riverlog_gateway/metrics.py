"""What the gateway measures: Riverlog as its clients meet it."""

from collections.abc import Callable, Mapping, Sized

from prometheus_client import Counter, Gauge, Histogram

from riverlog.v1.errors_pb2 import Reason
from riverlog_runtime.process.metrics import SECONDS

ACTION_SECONDS = Histogram(
    "riverlog_gateway_action_seconds",
    "From taking an action in turn to having its answer, accepted or not.",
    buckets=SECONDS,
)
_REFUSALS = Counter("riverlog_gateway_refusals", "Refused calls and commands.", ["reason"])
_STREAMS = Gauge("riverlog_gateway_streams", "Open streams, on any transport.")
_MAX_STREAMS = Gauge("riverlog_gateway_streams_limit", "The most streams that it takes.")
_WATCHED = Gauge("riverlog_gateway_watched_tables", "Tables that its clients watch.")
_REACHES = Gauge("riverlog_gateway_reaches", "1 if it can reach that service.", ["upstream"])

# Every series is there from the start, or a rate would miss its first refusal.
_BY_REASON = {n: _REFUSALS.labels(name.removeprefix("REASON_")) for name, n in Reason.items()}


def count_refusal(reason: Reason.ValueType) -> None:
    """A reason of a later release counts as unspecified."""
    _BY_REASON.get(reason, _BY_REASON[Reason.REASON_UNSPECIFIED]).inc()


def measure(
    streams: Sized, max_streams: int, watched: Sized, reaches: Mapping[str, Callable[[], bool]]
) -> None:
    _STREAMS.set_function(streams.__len__)
    _MAX_STREAMS.set(max_streams)
    _WATCHED.set_function(watched.__len__)
    for upstream, is_reached in reaches.items():
        _REACHES.labels(upstream).set_function(is_reached)
