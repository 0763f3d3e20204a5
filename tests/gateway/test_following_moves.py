"""A whole gateway in virtual time, with scripted tables, so that news can come in any order."""

import asyncio
import inspect
from collections import Counter
from functools import wraps

import grpc
import pytest

from riverlog.errors import unavailable
from riverlog.ids import invitation_hash
from riverlog.internal.v1 import dealer_pb2, directory_pb2
from riverlog.v1 import account_pb2, tournament_pb2
from riverlog.v1.stream_pb2 import TableBatch
from riverlog.v1.table_pb2 import PlayerUpdate, PlayRequest, PlayResponse
from riverlog_gateway.main import wire
from riverlog_gateway.play.moves import MAX_WAIT_S, OUT_WAIT_S
from riverlog_runtime.nats.bus import player_subject, table_subject
from tests.gateway.test_wiring import SETTINGS, Backend, token
from tests.gateway.visitors import bearer, error_of, reason
from tests.simulator.world import host as simulated
from tests.simulator.world.loop import Process, VirtualLoop

ME, OTHER, CUP = "p" * 16, "o" * 16, "u" * 16
A, B, C = "a" * 16, "b" * 16, "c" * 16
_SETTLE_S = 1.0
"""Of virtual time, in which all that is on its way arrives."""


class Tables(Backend):
    """Three tables of a private tournament, and a player who sits at the first."""

    def __init__(self, host):
        super().__init__(host)
        self.reads = Counter()
        self.unreachable = set()
        self.after_read = {}
        self._bus = host.bus
        self._seated = {A: [OTHER, ME], B: [OTHER], C: [OTHER]}
        self._happenings = {table_id: [{"seq": 1}] for table_id in self._seated}
        self._closed = set()

    def _batch(self, table_id, after_seq):
        players, happenings = self._seated[table_id], self._happenings[table_id]
        update = {
            "table_id": table_id,
            "first_seq": (after_seq or 0) + 1,
            "last_seq": len(happenings),
            "snapshot": after_seq is None,
            "happenings": [] if after_seq is None else happenings[after_seq:],
            "table": {
                "settings": {"tournament": {"tournament_id": CUP}},
                "seats": [{"seat": n, "player_id": each} for n, each in enumerate(players, 1)],
                "closed": table_id in self._closed,
            },
        }
        return TableBatch(update=update, invitation_hash=invitation_hash("code"))

    def commit(self, table_id, **happening):
        """Returns the batch, which nobody has been told of."""
        happenings = self._happenings[table_id]
        happenings.append({"seq": len(happenings) + 1, **happening})
        return self._batch(table_id, len(happenings) - 1)

    def lift(self, table_id, why="MOVED", closing=False):
        self._seated[table_id].remove(ME)
        if closing:
            self._closed.add(table_id)
        return self.commit(table_id, left={"player_id": ME, "reason": f"LEAVE_REASON_{why}"})

    def seat(self, table_id):
        self._seated[table_id].append(ME)
        return self.commit(table_id, sat={"player_id": ME})

    async def publish(self, *batches):
        for batch in batches:
            subject = table_subject(batch.update.table_id)
            await self._bus.announce(subject, batch.SerializeToString())
        await asyncio.sleep(_SETTLE_S)

    async def tell(self, wait_s=_SETTLE_S, **update):
        await self._bus.announce(player_subject(ME), PlayerUpdate(**update).SerializeToString())
        await asyncio.sleep(wait_s)

    async def read_table(self, request, caller):
        table_id = request.table_id
        self.reads[table_id] += 1
        if table_id in self.unreachable:
            raise unavailable("The table")
        batch = self._batch(table_id, request.after_seq if request.HasField("after_seq") else None)
        self.after_read.pop(table_id, lambda: None)()
        return dealer_pb2.ReadTableResponse(batch=batch)

    async def get_heads(self, request, caller):
        return dealer_pb2.GetHeadsResponse(heads={i: len(h) for i, h in self._happenings.items()})

    async def list_places(self, request, caller):
        return directory_pb2.ListPlacesResponse(places=[{} for _ in request.player_ids])

    async def get_profiles(self, request, caller):
        profiles = [{"player_id": each, "name": each[0].upper()} for each in request.player_ids]
        return account_pb2.GetProfilesResponse(profiles=profiles)


class Viewer:
    def __init__(self, channel):
        self.channel = channel
        self.metadata = bearer(token(2**50))
        self.story = []
        """(table, what), in the order that a client applies them."""
        self.updates = []
        self._call = channel.stream_stream("/riverlog.v1.TableService/Play")(metadata=self.metadata)
        self._reading = asyncio.create_task(self._read())

    async def send(self, **kind):
        await self._call.write(PlayRequest(**kind).SerializeToString())
        await asyncio.sleep(_SETTLE_S)

    def endings(self):
        return [each for each in self.story if each[1].partition(" ")[0].isupper()]

    async def _read(self):
        async for data in self._call:
            frame = PlayResponse.FromString(data)
            for update in frame.updates:
                kinds = [each.WhichOneof("kind") for each in update.happenings]
                self.story += [(update.table_id, each) for each in kinds or ["picture"]]
                self.updates.append(update)
            for ended in frame.watches_ended:
                why = f"{reason(ended.error)} {ended.moved_to_table_id}"
                self.story.append((ended.table_id, why.strip()))


def scripted(script):
    """Runs `script(tables, viewer, ...)` as a test, with the viewer watching their table."""

    async def run(arguments):
        world = simulated.World(1)

        def host(name):
            settings = SETTINGS.model_copy(update={"listen_address": f"{name}:1"})
            return simulated.SimulatedHost(world, name, name, settings, world.dice(name))

        async def play():
            viewer = Viewer(world.network.channel(player, "gateway:1"))
            await viewer.send(watch={"table_id": A})
            assert viewer.story.pop() == (A, "picture")
            await script(tables, viewer, **arguments)

        gateway, behind, player = host("gateway"), host("backend"), Process("player")
        tables = Tables(behind)
        behind.start(lambda _: None)
        gateway.start(lambda host: wire(SETTINGS, host))
        await asyncio.sleep(3)
        try:
            await player.start(play())
        finally:
            for process in (player, gateway, behind):
                process.kill()
            await asyncio.sleep(1)
        assert not gateway.faults and not asyncio.get_running_loop().faults

    @wraps(script)
    def test(**arguments):
        VirtualLoop().run(run(arguments))

    signature = inspect.signature(script)
    test.__signature__ = signature.replace(parameters=list(signature.parameters.values())[2:])
    del test.__wrapped__
    return test


def by_entry(table_id):
    return {"entry": {"tournament_id": CUP, "status": "ENTRY_STATUS_PLAYING", "table_id": table_id}}


def by_places(table_id):
    table = {"table_id": table_id, "settings": {"tournament": {"tournament_id": CUP}}}
    return {"places": {"places": [{"table": table, "seat": 2}]}}


either_news = pytest.mark.parametrize("news", [by_entry, by_places])


@either_news
@scripted
async def test_the_watch_goes_on_at_the_new_table(tables, viewer, news):
    await tables.publish(tables.commit(A, settled={}), tables.lift(A), tables.seat(B))
    assert viewer.endings() == []
    await tables.tell(**news(B))
    await tables.publish(tables.commit(A, dealt={}), tables.commit(B, dealt={}))
    assert viewer.story == [
        *[(A, "settled"), (A, "left"), (A, f"MOVED {B}")],
        *[(B, "picture"), (B, "dealt")],
    ]
    assert viewer.updates[-1].own.seat == 2
    assert [seat.name for seat in viewer.updates[-1].table.seats] == ["O", "P"]


@either_news
@scripted
async def test_news_that_overtakes_the_last_hand_waits_for_it(tables, viewer, news):
    late = [tables.commit(A, settled={}), tables.lift(A)]
    tables.seat(B)
    await tables.tell(wait_s=0.2, **news(B))
    await tables.publish(*late)
    assert viewer.story == [(A, "settled"), (A, "left"), (A, f"MOVED {B}"), (B, "picture")]


@either_news
@scripted
async def test_stale_news_moves_nobody_and_hides_no_newer(tables, viewer, news):
    await tables.tell(**news(C))
    await tables.publish(tables.lift(A))
    await tables.tell(**news(A))
    await tables.tell(**news(C))
    assert viewer.endings() == []

    tables.seat(B)
    tables.unreachable = {B, C}
    for table_id in (B, C):
        await tables.tell(**news(table_id))
    tables.unreachable.remove(B)
    await asyncio.sleep(_SETTLE_S)
    assert viewer.story == [(A, "left"), (A, f"MOVED {B}"), (B, "picture")]


@either_news
@scripted
async def test_a_broken_table_ends_its_watch_with_the_move(tables, viewer, news):
    await tables.publish(tables.lift(A, closing=True))
    await asyncio.sleep(30)
    tables.seat(B)
    await tables.tell(**news(B))
    assert viewer.story == [(A, "left"), (A, f"MOVED {B}"), (B, "picture")]


@either_news
@scripted
async def test_a_table_that_was_left_again_already_is_skipped(tables, viewer, news):
    await tables.publish(tables.lift(A), tables.seat(B), tables.lift(B), tables.seat(C))
    for table_id in (B, C):
        await tables.tell(**news(table_id))
    assert viewer.story == [(A, "left"), (A, f"MOVED {C}"), (C, "picture")]


@either_news
@scripted
async def test_a_second_move_just_before_the_new_watch_begins_is_followed(tables, viewer, news):
    await tables.publish(tables.lift(A), tables.seat(B))
    tables.after_read[B] = lambda: (tables.lift(B), tables.seat(C))
    for table_id in (B, C):
        await tables.tell(**news(table_id))
    assert viewer.endings() == [(A, f"MOVED {B}"), (B, f"MOVED {C}")]
    assert (viewer.updates[-1].table_id, viewer.updates[-1].own.seat) == (C, 2)


@scripted
async def test_a_player_who_is_seated_at_the_same_table_again_stays(tables, viewer):
    await tables.publish(tables.lift(A), tables.seat(A))
    await tables.tell(**by_entry(A))
    await tables.tell(**by_places(B))
    assert (viewer.endings(), tables.reads[B]) == ([], 0)


@scripted
async def test_a_move_is_followed_from_a_resumed_watch(tables, viewer):
    await viewer.send(unwatch=A)
    await tables.publish(tables.lift(A), tables.seat(B))
    await tables.tell(**by_places(B))
    assert viewer.story == []
    resumed = {"after_seq": 1, "recovery_id": ""}
    await viewer.send(watch={"table_id": A, "invitation_code": "code", **resumed})
    assert viewer.story == [(A, "left"), (A, f"MOVED {B}"), (B, "picture")]


@scripted
async def test_a_watch_that_stale_news_led_to_is_led_on(tables, viewer):
    await viewer.send(unwatch=A)
    await tables.tell(**by_places(A))
    await tables.publish(tables.lift(A), tables.seat(B))
    await viewer.send(watch={"table_id": A, "invitation_code": "code"})
    await tables.tell(**by_places(B))
    assert viewer.story == [(A, "picture"), (A, f"MOVED {B}"), (B, "picture")]


@scripted
async def test_a_players_other_watches_are_left_alone(tables, viewer):
    for table_id in (B, C):
        await viewer.send(watch={"table_id": table_id, "invitation_code": "code"})
    await tables.publish(tables.lift(A), tables.seat(B))
    await tables.tell(**by_entry(B))
    await viewer.send(watch={"table_id": A, "invitation_code": "code"})
    await tables.tell(**by_places(B))
    assert viewer.endings() == [(A, f"MOVED {B}")]
    assert viewer.story.count((B, "picture")) == 1


@scripted
async def test_a_move_from_a_table_that_is_no_longer_watched_starts_no_watch(tables, viewer):
    await tables.publish(tables.lift(A), tables.seat(B))
    await viewer.send(unwatch=A)
    await tables.tell(**by_entry(B))
    assert viewer.story == [(A, "left")]


@pytest.mark.parametrize("why", ["KNOCKED_OUT", "TOURNAMENT_OVER"])
@scripted
async def test_a_player_who_is_out_sees_the_table_close(tables, viewer, why):
    await tables.publish(tables.lift(A, why, closing=True))
    assert viewer.story == [(A, "left"), (A, "TABLE_CLOSED")]


@scripted
async def test_a_cancellation_ends_the_wait_for_a_new_table(tables, viewer):
    await tables.publish(tables.lift(A, closing=True))
    entry = {"tournament_id": CUP, "status": "ENTRY_STATUS_SHARED_OUT"}
    await tables.tell(wait_s=OUT_WAIT_S + _SETTLE_S, entry=entry)
    assert viewer.endings() == [(A, "TABLE_CLOSED")]


@pytest.mark.long
@scripted
async def test_the_wait_for_a_new_table_has_an_end(tables, viewer):
    await tables.publish(tables.lift(A, closing=True))
    await asyncio.sleep(MAX_WAIT_S - 10)
    assert viewer.endings() == []
    await asyncio.sleep(10)
    assert viewer.endings() == [(A, "TABLE_CLOSED")]


@scripted
async def test_a_gateway_without_the_service_names_the_setting(tables, viewer):
    call = viewer.channel.unary_unary("/riverlog.v1.TournamentService/ListTournaments")
    request = tournament_pb2.ListTournamentsRequest().SerializeToString()
    with pytest.raises(grpc.aio.AioRpcError) as caught:
        await call(request, metadata=viewer.metadata)
    error = error_of(caught.value)
    assert reason(error) == "NO_SUCH_CALL" and "RIVERLOG_TOURNAMENT_ADDRESS" in error.message
