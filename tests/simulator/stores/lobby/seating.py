"""`SeatingStore` in memory."""

from collections import defaultdict
from contextlib import asynccontextmanager
from copy import copy

from riverlog.v1.view_pb2 import SEAT_STATUS_BUYING_IN
from riverlog_lobby.seating.store import UNDER_WAY, Assignment, Move, StandingTable
from riverlog_lobby.tables.occupancy import is_unlisted
from riverlog_lobby.tables.rooms import has_no_pauses
from tests.simulator.stores import eras
from tests.simulator.stores.lobby.rows import MemoryStore, RequestRow, TableRow, check, statement


def _key(request):
    return request.player_id, request.command_id


class MemorySeatingTransaction:
    def __init__(self, rows):
        self._rows = rows

    async def lock_player(self, player_id):
        row = self._rows.players.get(player_id)
        return row.player if row else None

    async def count_copy(self, request):
        row = self._find(request)
        if row is None:
            return None
        row = self._save(request, row, unrefused=row.unrefused + 1, touched_at=self._rows.now())
        return row.digest, self._assignment(row) if row.table_id else None

    async def assign(self, request, table_id, take_seat_id):
        table, now = self._rows.tables.get(table_id), self._rows.now()
        if table is None:
            return None
        head = self._rows.database.table("table.heads").get(table_id, 0)
        row = self._save(
            request,
            self._find(request) or RequestRow(request.digest, now),
            table_id=table_id,
            take_seat_id=take_seat_id,
            after=table.version._replace(seq=head),
            unrefused=1,
            touched_at=now,
            assigned_at=now,
        )
        return self._assignment(row)

    async def count_refusal(self, request, take_seat_id):
        row = self._find(request)
        if row is None or row.seated or row.take_seat_id != take_seat_id:
            return None
        return self._save(request, row, unrefused=row.unrefused - 1).unrefused

    async def release(self, request):
        row = self._find(request)
        if row and row.leave_id:
            self._save(request, row, table_id=None, take_seat_id=None)
        elif row:
            self._rows.delete_request(_key(request))

    async def add_move(self, request, leave_id, from_table_id, asked_at):
        if self._find(request) is None:
            row = RequestRow(request.digest, self._rows.now())
            self._save(
                request, row, leave_id=leave_id, from_table_id=from_table_id, asked_at=asked_at
            )

    async def find_move(self, request):
        row = self._find(request)
        if row is None:
            return None
        instance = self._rows.database.instance
        return row.digest, Move(row.leave_id, row.has_left, row.table_id is not None, instance)

    async def is_overtaken(self, request):
        own = self._find(request)
        others = [
            self._rows.requests[request.player_id, command_id]
            for command_id in (
                self._rows.moves[request.player_id, own.from_table_id] if own else ()
            )
            if command_id != request.command_id
        ]
        return any(other.table_id and other.assigned_at >= own.asked_at for other in others)

    async def lock_table(self, table_id):
        return table_id in self._rows.tables

    async def add_table(self, table, most_unclosed):
        rows, (table_id, creator_id, settings, code, quick, _) = self._rows, table
        if len(self._cash_tables_of(creator_id)) >= most_unclosed:
            return False
        check(table_id not in rows.tables, "a table's id is unique")
        rows.save_table(
            TableRow(
                table_id, creator_id, copy(settings), settings.seats, rows.now(), {}, code, quick
            )
        )
        if code:
            check(code not in rows.invitations, "an invitation code is unique")
            rows.invitations[code] = table_id
        return True

    async def lock_standing_tables(self):
        rows = self._cash_tables_of("")
        return [
            StandingTable(
                row.table_id, row.settings, row.free_seats, row.version.seq > 0, row.paused
            )
            for row in sorted(rows, key=lambda row: (row.created_at, row.table_id))
        ]

    async def find_spare_seat(self, search):
        coming = self._players_on_their_way()

        def rank(row):
            about_to = row.count(SEAT_STATUS_BUYING_IN) + len(coming[row.table_id])
            taken = row.settings.seats - row.free_seats
            return row.playing < 2, -(row.playing + about_to), -taken, row.created_at

        unclosed = self._rows.unclosed_tables.values()
        suiting = [row for row in unclosed if _suits(row, coming[row.table_id], search)]
        return min(suiting, key=rank).table_id if suiting else None

    def _cash_tables_of(self, creator_id):
        unclosed = self._rows.unclosed_tables.values()
        return [row for row in unclosed if row.creator_id == creator_id and not row.in_tournament]

    def _players_on_their_way(self):
        coming, since = defaultdict(list), self._rows.now() - UNDER_WAY
        for (player_id, _), row in self._rows.unseated_requests.items():
            if (
                row.touched_at > since
                and player_id not in self._rows.tables[row.table_id].positions
            ):
                coming[row.table_id].append(player_id)
        return coming

    def _find(self, request):
        return self._rows.requests.get(_key(request))

    def _save(self, request, row, **changes):
        row = row._replace(**changes)
        self._rows.save_request(_key(request), row)
        return row

    def _assignment(self, row):
        table = self._rows.tables[row.table_id]
        return Assignment(
            row.table_id,
            row.take_seat_id,
            *row.after,
            row.unrefused,
            row.seated,
            "" if table.invitation_changed else table.invitation_code or "",
            None if table.version.seq else table.settings.SerializeToString(),
            self._rows.database.instance,
        )


def _suits(row, coming, search):
    settings = row.settings
    return (
        (row.version.seq or (row.quick and coming))
        and not (is_unlisted(settings) or row.paused)
        and (search.no_pauses or not has_no_pauses(settings))
        and settings.room_id == search.room_id
        and settings.options.SerializeToString() == search.options
        and search.stake in (0, settings.stake)
        and settings.min_buy_in <= search.buy_in <= settings.max_buy_in
        and row.free_seats > len(coming)
        and search.player_id not in (*coming, *row.positions)
        and row.table_id not in search.avoid
    )


class MemorySeatingStore(MemoryStore):
    @asynccontextmanager
    async def transaction(self):
        async with self._session.transaction():
            yield MemorySeatingTransaction(self._rows)

    @statement
    def now(self):
        return self._rows.now()

    @statement
    def note_seated(self, request, take_seat_id, instance):
        eras.require_instance(self._database, instance)
        row = self._rows.requests.get(_key(request))
        if row and row.take_seat_id == take_seat_id:
            self._rows.save_request(_key(request), row._replace(seated=True))

    @statement
    def set_invitation(self, table_id, code):
        rows = self._rows
        if row := rows.tables.get(table_id):
            rows.invitations.pop(row.invitation_code, None)
            rows.invitations[code] = table_id
            rows.save_table(row._replace(invitation_code=code, invitation_changed=True))
            rows.add_place_changes(row.positions)
        return row is not None

    @statement
    def note_left(self, request, instance):
        eras.require_instance(self._database, instance)
        if row := self._rows.requests.get(_key(request)):
            self._rows.save_request(_key(request), row._replace(has_left=True))
