"""Once a fault is mended, each lobby replica must soon agree with the logs, and check its half.

It asks as a gateway does, and works out the right answers from the stored events alone.
"""

import asyncio

import grpc

from riverlog.cardroom.evolve import evolve
from riverlog.cardroom.state import TableState
from riverlog.cardroom.views import picture_of
from riverlog.client import Client
from riverlog.ids import PARTITIONS, partition_of
from riverlog.internal.v1.dealer_pb2 import GetSeatingDigestsRequest
from riverlog.log import FIRST_HASH, BrokenLog, read_row
from riverlog.v1 import lobby_pb2 as pb
from riverlog.v1.account_pb2 import ROLE_PLAYER
from riverlog.v1.lobby_pb2_grpc import LobbyServiceStub
from riverlog.v1.view_pb2 import SEAT_STATUS_PLAYING, SEAT_STATUS_WAITING_FOR_BIG_BLIND
from riverlog_runtime.nats.bus import SEATING_SUBJECT
from riverlog_runtime.rpc.callers import Caller
from tests.simulator.cluster import LOBBIES
from tests.simulator.stores.table import records_of
from tests.simulator.world.loop import Process

_PATIENCE_S = 15.0
_POLL_S = 0.25
_SHARE_UNANNOUNCED = 0.25
"""Of the runs."""
_PLAYING = (SEAT_STATUS_PLAYING, SEAT_STATUS_WAITING_FOR_BIG_BLIND)


class ListingClient(Client):
    """Bots ask for private tables, which no list shows. Two in three are opened as public."""

    async def create_table(self, *arguments, private, **named):
        private = private and partition_of(self.player_id) % 3 == 0
        return await super().create_table(*arguments, private=private, **named)


class LobbyCheck:
    def __init__(self, cluster):
        self._cluster, self._database = cluster, cluster.world.database
        network, asker = cluster.world.network, Process("lobby check")
        self._stubs = {n: LobbyServiceStub(network.channel(asker, f"{n}:1")) for n in LOBBIES}
        self._replayed = {}
        """By table: its state, and the hash that it ends with."""
        self._players = {}
        self._checked = {}
        """By process, the partitions that it last asked the table service about."""
        network.taps.append(self)
        if cluster.world.dice("lobby").random() < _SHARE_UNANNOUNCED:
            self.lose_announcements()

    def lose_announcements(self):
        """From now on. Otherwise a table's next change soon hides any that the lobby has missed."""
        self._cluster.world.broker.muted.add(SEATING_SUBJECT)

    def hear_request(self, caller, path, data):
        if path.endswith("/GetSeatingDigests"):
            self._checked[caller] = list(GetSeatingDigestsRequest.FromString(data).partitions)

    def hear_response(self, caller, path, data):
        pass

    async def settle(self, complain):
        for _ in range(int(_PATIENCE_S / _POLL_S)):
            try:
                wrong = self._uneven_shares() or await self._disagreement()
            except grpc.aio.AioRpcError as failure:
                wrong = f"a replica answers {failure.code().name}"
            except BrokenLog as error:
                complain(f"Promise 5: {error}.")
                return
            if not wrong:
                return
            await asyncio.sleep(_POLL_S)
        complain(f"The lobby is still wrong after {_PATIENCE_S:.0f} s: {wrong}.")

    def _uneven_shares(self):
        shares = [self._checked.get(self._cluster.hosts[name].process, []) for name in LOBBIES]
        sizes, covered = list(map(len, shares)), {each for share in shares for each in share}
        if set(sizes) != {PARTITIONS // len(LOBBIES)} or len(covered) != PARTITIONS:
            return f"its replicas check {sizes} partitions, and {len(covered)} between them"
        return None

    async def _disagreement(self):
        listings, places = self._expected()
        for name, stub in self._stubs.items():
            metadata = self._cluster.hosts[name].credential.metadata
            listed = await stub.ListTables(pb.ListTablesRequest(), metadata=metadata(), timeout=1)
            watch = stub.WatchTables(pb.WatchTablesRequest(), metadata=metadata(), timeout=1)
            watched = await watch.read()
            watch.cancel()
            for how, tables in (("lists", listed.tables), ("shows watchers", watched.tables)):
                shown = {t.table_id: (t.free_seats, t.waiting, t.playing) for t in tables}
                if shown != listings:
                    return f"{name} {how} {shown}, not {listings}"
            for player_id in self._players:
                caller = metadata(Caller(player_id=player_id, role=ROLE_PLAYER))
                answer = await stub.GetPlaces(pb.GetPlacesRequest(), metadata=caller, timeout=1)
                shown = {p.table.table_id: _place(p) for p in answer.places.places if p.seat}
                if shown != places[player_id]:
                    return f"{name} places {player_id} at {shown}, not {places[player_id]}"
        if changes := self._database.table("lobby.place_changes"):
            return f"{len(changes)} place changes are unannounced"
        return None

    def _expected(self):
        views = {i: self._view_of(i) for i in self._database.table("table.heads")}
        listings, places = {}, {player_id: {} for player_id in self._players}
        for table_id, view in views.items():
            if not (view.closed or view.settings.private):
                playing = sum(seat.status in _PLAYING for seat in view.seats)
                free_seats = view.settings.seats - len(view.seats)
                listings[table_id] = free_seats, len(view.waiting_list), playing
            for seat in view.seats:
                places[seat.player_id][table_id] = _place(seat)
        return listings, places

    def _view_of(self, table_id):
        state, digest = self._replayed.get(table_id, (None, None))
        last = state and self._database.table("table.events").get((table_id, state.seq))
        if not last or last.hash != digest:
            state, digest = TableState(table_id), FIRST_HASH
        for row in records_of(self._database, table_id, state.seq, float("inf")):
            for event, _, _ in read_row(digest, row):
                evolve(state, event)
                if event.HasField("buy_in_requested"):
                    self._players[event.buy_in_requested.player_id] = None
            digest = row.hash
        self._replayed[table_id] = state, digest
        return picture_of(state).update.table


def _place(seat):
    return seat.seat, seat.status, seat.deadline_ms
