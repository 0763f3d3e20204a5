"""The metrics that every service has.

No label, here or in a service, may take its values from clients, players or tables.
"""

from prometheus_client import Counter, Gauge, Histogram, disable_created_metrics

SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10)
"""The buckets of every histogram of time."""

READY = Gauge("riverlog_ready", "1 if this replica should get traffic.", ["component"])
NATS_CONNECTED = Gauge("riverlog_nats_connected", "1 if it is connected to NATS.")
LOOP_LAG = Histogram("riverlog_loop_lag_seconds", "How late a timer fires.", buckets=SECONDS)
LOGGED_ERRORS = Counter("riverlog_logged_errors", "Lines logged at level error.")
POSTGRES_FAILURES = Counter("riverlog_postgres_failures", "Lost connections and time-outs.")

disable_created_metrics()  # type: ignore[no-untyped-call]
