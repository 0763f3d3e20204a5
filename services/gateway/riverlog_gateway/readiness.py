"""When a gateway begins to take traffic. From then on it takes it until it stops.

What one gateway cannot reach, the others cannot either. Were they to turn unready when a table
moves or the lobby is down, all would do so at once, and cut players off from hands that go on.
"""

from riverlog_gateway.auth.sessions import Sessions
from riverlog_runtime.tables.client import TableClient


class Readiness:
    def __init__(self, tables: TableClient, sessions: Sessions) -> None:
        self._tables = tables
        self._sessions = sessions
        self._was_ready = False

    def is_ready(self) -> bool:
        """Once it reaches every table, and knows which sessions have ended."""
        if self._tables.ready and self._sessions.informed:
            self._was_ready = True
        return self._was_ready
