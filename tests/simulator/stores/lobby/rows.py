"""The lobby's tables on a `MemoryDatabase`, and the writes that keep their indexes in step."""

from datetime import UTC, datetime, timedelta
from functools import wraps
from typing import NamedTuple

from riverlog.v1.game_pb2 import TableSettings
from riverlog_lobby.accounts.players import Player
from riverlog_lobby.tables.occupancy import PLAYING, Position, Version

_EPOCH = datetime.fromtimestamp(0, UTC)


class PlayerRow(NamedTuple):
    player: Player
    suspended: bool = False


class SessionRow(NamedTuple):
    player_id: str
    refresh_hash: bytes
    access_expires_ms: int
    restore_id: str
    lapses_at: datetime | None


class TableRow(NamedTuple):
    table_id: str
    creator_id: str
    settings: TableSettings
    free_seats: int
    created_at: datetime
    positions: dict[str, Position]
    invitation_code: str | None = None
    quick: bool = False
    version: Version = Version()
    digest: bytes = b""
    waiting: int = 0
    paused: bool = False
    closed_at: datetime | None = None
    invitation_changed: bool = False

    def count(self, *statuses):
        return sum(position.status in statuses for position in self.positions.values())

    @property
    def in_tournament(self):
        return self.settings.HasField("tournament")

    @property
    def playing(self):
        return self.count(*PLAYING)


class RequestRow(NamedTuple):
    digest: bytes
    touched_at: datetime
    table_id: str | None = None
    take_seat_id: str | None = None
    after: Version = Version()
    unrefused: int = 0
    seated: bool = False
    assigned_at: datetime | None = None
    leave_id: str | None = None
    has_left: bool = False
    from_table_id: str | None = None
    asked_at: datetime | None = None


class ConstraintViolation(Exception):
    pass


def check(holds, constraint):
    if not holds:
        raise ConstraintViolation(constraint)


class Index:
    """Several members for each key, in the order that they were added."""

    def __init__(self, rows):
        self._rows = rows

    def __getitem__(self, key):
        return self._rows.get(key, ())

    def add(self, key, member):
        if member not in self[key]:
            self._rows[key] = (*self[key], member)

    def discard(self, key, member):
        if rest := tuple(other for other in self[key] if other != member):
            self._rows[key] = rest
        else:
            self._rows.pop(key, None)


class LobbyRows:
    def __init__(self, database):
        def table(name):
            return database.table(f"lobby.{name}")

        self.database = database
        self.players = table("players")
        self.registered_names = table("registered_names")
        self.names_by_skeleton = Index(table("names_by_skeleton"))
        self.without_skeleton = table("without_skeleton")
        """Name keys, by player id."""
        self.without_wallet = table("without_wallet")
        """When each was added, by player id."""
        self.sessions = table("sessions")
        self.sessions_by_hash = table("sessions_by_hash")
        self.sessions_of_player = Index(table("sessions_of_player"))
        self.counters = table("counters")
        self.endings = table("endings")
        self.restores = table("restores")
        self.tables = table("tables")
        self.unclosed_tables = table("unclosed_tables")
        self.invitations = table("invitations")
        self.places_of_player = Index(table("places_of_player"))
        self.place_changes = table("place_changes")
        """(player id, time), by number."""
        self.requests = table("requests")
        """By (player id, command id)."""
        self.unseated_requests = table("unseated_requests")
        self.requests_of_table = Index(table("requests_of_table"))
        self.moves = Index(table("moves"))
        """Command ids, by (player id, the table that is left)."""

    def now(self):
        return _EPOCH + timedelta(milliseconds=self.database.now_ms())

    def delete_session(self, session_id):
        row = self.sessions.pop(session_id)
        del self.sessions_by_hash[row.refresh_hash]
        self.sessions_of_player.discard(row.player_id, session_id)
        return row

    def save_table(self, row):
        check(0 <= row.free_seats <= row.settings.seats, "free seats are among the seats")
        before = self.tables.get(row.table_id)
        was = before.positions if before else {}
        self.tables[row.table_id] = row
        if row.closed_at is None:
            self.unclosed_tables[row.table_id] = row
        else:
            self.unclosed_tables.pop(row.table_id, None)
        changed = [i for i in was | row.positions if was.get(i) != row.positions.get(i)]
        for player_id in changed:
            if player_id in row.positions:
                self.places_of_player.add(player_id, row.table_id)
            else:
                self.places_of_player.discard(player_id, row.table_id)
        self.add_place_changes(changed)

    def add_place_changes(self, player_ids):
        for player_id in player_ids:
            number = self.counters["place_changes"] = self.counters.get("place_changes", 0) + 1
            self.place_changes[number] = player_id, self.now()

    def delete_table(self, table_id):
        row = self.tables.pop(table_id)
        self.unclosed_tables.pop(table_id, None)
        self.invitations.pop(row.invitation_code, None)
        for player_id in row.positions:
            self.places_of_player.discard(player_id, table_id)
        self.add_place_changes(row.positions)
        for key in self.requests_of_table[table_id]:
            self.delete_request(key)

    def save_request(self, key, row):
        check(key[0] in self.players, "a request has a player")
        check(row.unrefused >= 0, "no more copies are refused than were sent")
        check(row.table_id or not row.seated, "a seated request has a table")
        before = self.requests.get(key)
        self.requests[key] = row
        if before and before.table_id != row.table_id:
            self.requests_of_table.discard(before.table_id, key)
        if row.table_id:
            self.requests_of_table.add(row.table_id, key)
        if row.from_table_id:
            self.moves.add((key[0], row.from_table_id), key[1])
        if row.table_id and not row.seated:
            self.unseated_requests[key] = row
        else:
            self.unseated_requests.pop(key, None)

    def delete_request(self, key):
        row = self.requests.pop(key)
        self.unseated_requests.pop(key, None)
        self.requests_of_table.discard(row.table_id, key)
        self.moves.discard((key[0], row.from_table_id), key[1])


class MemoryStore:
    def __init__(self, session):
        self._session = session
        self._database = session.database
        self._rows = LobbyRows(session.database)

    async def _run(self, work):
        return await self._session.run(work)


def statement(method):
    """Makes a `MemoryStore`'s plain method a call to the database."""

    @wraps(method)
    async def call(self, *arguments, **named):
        return await self._run(lambda: method(self, *arguments, **named))

    return call
