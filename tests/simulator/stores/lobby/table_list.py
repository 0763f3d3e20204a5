"""`TableListStore` in memory."""

from copy import copy
from hashlib import sha256

from riverlog.v1.lobby_pb2 import Places, TableListing
from riverlog_lobby.tables.occupancy import is_unlisted
from riverlog_lobby.tables.store import InvitedTable, OpenTable, UnclosedTable
from riverlog_lobby.tables.watchers import fits
from tests.simulator.stores.lobby.rows import MemoryStore, TableRow, statement


class MemoryTableListStore(MemoryStore):
    @statement
    def write(self, tables):
        now = self._rows.now()
        for table in tables:
            version, listing = table.version, table.listing
            row = self._rows.tables.get(listing.table_id)
            if row is None:
                row = TableRow(listing.table_id, "", copy(listing.settings), 0, now, {})
            elif (version, table.digest != row.digest) <= (row.version, False):
                continue
            elif row.in_tournament:
                row = row._replace(settings=copy(listing.settings))
            written = row._replace(
                creator_id=table.creator_id,
                version=version,
                digest=table.digest,
                free_seats=listing.free_seats,
                waiting=listing.waiting,
                paused=listing.paused,
                positions=dict(table.positions),
                closed_at=(row.closed_at or now) if table.closed else None,
            )
            self._rows.save_table(written)

    @statement
    def rewind(self, table_id, lost, to):
        if (row := self._rows.tables.get(table_id)) and row.version == lost:
            self._rows.save_table(row._replace(version=to, digest=b""))

    @statement
    def delete_lost(self, table_ids):
        for table_id in table_ids:
            if (row := self._rows.tables.get(table_id)) and row.version.seq:
                self._rows.delete_table(table_id)

    @statement
    def unclosed_tables(self, after_id, most):
        rows = sorted(row for row in self._rows.unclosed_tables.values() if row.table_id > after_id)
        return [UnclosedTable(row.table_id, row.version, row.digest) for row in rows[:most]]

    @statement
    def open_tables(self, table_ids):
        return [
            OpenTable(row.version, row.digest, _listing(row), list(row.positions))
            for row in map(self._rows.unclosed_tables.get, table_ids)
            if row and row.version.seq
        ]

    @statement
    def list_public(self, wanted, after, most):
        found = sorted(
            (row.settings.stake, row.table_id)
            for row in self._rows.unclosed_tables.values()
            if row.version.seq and not is_unlisted(row.settings) and fits(_listing(row), wanted)
        )
        return [_listing(self._rows.tables[key[1]]) for key in found if key > after][:most]

    @statement
    def find_invited(self, invitation_code):
        row = self._rows.tables.get(self._rows.invitations.get(invitation_code))
        if row is None or not row.version.seq:
            return None
        return InvitedTable(_listing(row), row.closed_at is not None)

    @statement
    def read_places(self, player_ids, most_each):
        found = {player_id: Places() for player_id in player_ids}
        for player_id, places in found.items():
            table_ids = sorted(self._rows.places_of_player[player_id])[:most_each]
            for row in sorted(map(self._rows.tables.get, table_ids), key=lambda r: r.created_at):
                position = row.positions[player_id]._asdict()
                code = "" if position.pop("removed") else row.invitation_code
                places.places.add(table=_listing(row), invitation_code=code, **position)
        return found

    @statement
    def add_place_changes(self, player_ids):
        self._rows.add_place_changes(player_ids)

    @statement
    def place_changes(self, partitions, overdue, most):
        found = [
            (number, player_id)
            for number, (player_id, changed_at) in sorted(self._rows.place_changes.items())
            if sha256(player_id.encode()).digest()[0] in partitions
            or changed_at < self._rows.now() - overdue
        ]
        return dict(found[:most])

    @statement
    def delete_place_changes(self, numbers):
        return [number for number in numbers if self._rows.place_changes.pop(number, None)]


def _listing(row):
    return TableListing(
        table_id=row.table_id,
        settings=row.settings,
        free_seats=row.free_seats,
        waiting=row.waiting,
        playing=row.playing,
        paused=row.paused,
    )
