"""What the lobby measures. Each is one replica's share of the work."""

from prometheus_client import Counter, Gauge

PARTITIONS = Gauge("riverlog_lobby_partitions", "Partitions under a valid lease, of 256.")
SEATING_CHANGES = Counter("riverlog_lobby_seating_changes", "Heard or found in its partitions.")
CHECKED_TABLES = Counter("riverlog_lobby_checked_tables", "Rows compared with their tables.")
PLACES_ANNOUNCED = Counter("riverlog_lobby_places_announced", "Lists of places sent to players.")
