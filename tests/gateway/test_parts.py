"""Orders of arrival and bounds that a running stack cannot be made to show on demand."""

import asyncio
import random
from types import SimpleNamespace

import pytest

from riverlog.cardroom.own_view import own_view
from riverlog.clock import SystemClock
from riverlog.errors import Refusal
from riverlog.internal.v1 import dealer_pb2
from riverlog.v1 import errors_pb2, view_pb2
from riverlog.v1.account_pb2 import Profile
from riverlog.v1.lobby_pb2 import Places
from riverlog.v1.maintenance_pb2 import Maintenance
from riverlog.v1.stream_pb2 import TableBatch
from riverlog.v1.table_pb2 import PlayerUpdate, PlayResponse
from riverlog.v1.wallet_pb2 import Balance
from riverlog_gateway.auth import rates
from riverlog_gateway.auth.access import address_of, check_rules
from riverlog_gateway.background import BackgroundTasks
from riverlog_gateway.play.player_feed import PlayerFeed
from riverlog_gateway.watch import names
from riverlog_gateway.watch.names import Names
from riverlog_gateway.watch.send_queue import MAX_FRAME_BYTES, RESERVE_BYTES, SendQueue
from riverlog_gateway.watch.table_reads import TableReads
from riverlog_gateway.watch.table_watchers import TableWatchers
from riverlog_gateway.watch.update_builder import UpdateBuilder, UpdateSources
from riverlog_gateway.watch.watch import Watch
from riverlog_runtime.crypto.keys import KeyRing
from riverlog_runtime.crypto.sealing import HoleCardSeal
from tests.gateway.visitors import check_unbroken

CLOCK = SystemClock()


async def frames_of(queue):
    queue.end()
    frames = []
    while frame := await queue.take():
        frames.append(frame)
    return frames


async def sent_to(queue):
    return PlayResponse.FromString(b"".join(await frames_of(queue)))


def batch(first_seq, last_seq, snapshot=False):
    happenings = [] if snapshot else [{"seq": seq} for seq in range(first_seq, last_seq + 1)]
    update = {"first_seq": first_seq, "last_seq": last_seq, "snapshot": snapshot}
    return TableBatch(update={**update, "happenings": happenings, "table": {}})


def sources(seal=None):
    return UpdateSources(Names(None, CLOCK), None, seal, "", BackgroundTasks())


def watch_of(player_id, report_end):
    return Watch(player_id, SendQueue(10**6, 60, CLOCK), lambda _: None, report_end)


def test_a_method_without_a_rule_stops_the_start():
    with pytest.raises(LookupError, match=r"DealerService\.Link"):
        check_rules([dealer_pb2.DESCRIPTOR.services_by_name["DealerService"]])


@pytest.mark.parametrize(
    ("peer", "address"),
    [
        ("ipv4:192.0.2.7:4000", "192.0.2.7"),
        ("ipv6:%5B2001:db8:1:2:3:4:5:6%5D:4000", "2001:db8:1:2::/64"),
        ("ipv6:[::ffff:192.0.2.7]:4000", "192.0.2.7"),
        ("unix:/a/socket", "unknown"),
    ],
)
def test_a_peer_is_counted_without_its_port(peer, address):
    assert address_of(peer) == address


def test_a_bucket_refills_and_says_how_long_that_takes():
    now = [0.0]
    buckets = rates.Buckets("things", per_s=4, burst=2, clock=lambda: now[0])
    assert [buckets.try_take("a") for _ in range(4)] == [0, 0, 250, 250]
    now[0] = 0.25
    assert [buckets.try_take("a") for _ in range(2)] == [0, 250]
    now[0] = 1_000
    buckets.give("a")
    assert [buckets.try_take("a") for _ in range(3)] == [0, 0, 250]


def test_buckets_are_bounded_and_keep_the_busiest(monkeypatch):
    monkeypatch.setattr(rates, "MAX_BUCKETS", 10)
    buckets = rates.Buckets("things", per_s=1, burst=1, clock=lambda: 0)
    buckets.take("busy")
    for number in range(100):
        buckets.take(str(number))
        assert buckets.try_take("busy")
    assert len(buckets) == 10


def test_a_bucket_is_forgotten_once_it_must_be_full_and_no_sooner():
    now = [0.0]
    buckets = rates.Buckets("things", per_s=1, burst=2, clock=lambda: now[0])
    buckets.charge("in debt", 100)
    buckets.take("gone")
    now[0] = 3.5
    buckets.take("other")
    assert [buckets.try_take("in debt") for _ in range(2)] == [0, 500]
    now[0] = 4.5
    buckets.take("other")
    assert len(buckets) == 2


async def test_names_that_wait_to_be_fetched_are_bounded(monkeypatch):
    monkeypatch.setattr(names, "_MAX_NAMES", 5)
    monkeypatch.setattr(names, "_FRESH_S", 0)
    monkeypatch.setattr(names, "_GATHER_S", 0)
    calls = asyncio.Queue()

    class Lobby:
        async def profiles(self, player_ids):
            calls.put_nowait(sorted(player_ids))
            return []

    known = Names(Lobby(), CLOCK)
    fetching = asyncio.create_task(known.fetch())
    await asyncio.wait(known.arrivals("abc"))
    known.arrivals("abcdefgh")  # Three are old, so two more fit.
    asked = await calls.get()
    while len(asked) < 8:
        asked += await calls.get()
    assert sorted(asked) == list("aabbccde")
    fetching.cancel()


async def test_parts_gather_into_bounded_frames():
    queue = SendQueue(2_000_000, 60, CLOCK)
    parts = [bytes([number]) * 100_000 for number in range(12)]
    for part in parts:
        queue.put(part)
    queue.put_last(b"ended")
    queue.put(b"next")
    frames = await frames_of(queue)
    assert b"".join(frames[:-1]) == b"".join(parts) + b"ended" and frames[-1] == b"next"
    assert len(frames) == 4 and max(map(len, frames)) <= MAX_FRAME_BYTES
    assert queue.backlog_bytes == 0


async def test_a_stream_that_is_never_read_is_ended_and_let_go():
    queue = SendQueue(16_384, 60, CLOCK)
    for _ in range((16_384 + RESERVE_BYTES) // 1_024):
        queue.put(b"x" * 1_024)
    assert not queue.gone.done()
    queue.put(b"x")
    assert queue.gone.done()
    with pytest.raises(Refusal) as caught:
        await queue.take()
    assert caught.value.reason == errors_pb2.REASON_RESUME


@pytest.mark.parametrize("seed", range(5))
async def test_wherever_a_read_falls_among_live_batches_each_number_is_sent_once(seed):
    choices, watchers = random.Random(seed), TableWatchers(sources())
    watchers.begin_at(batch(1, 20, snapshot=True))
    watches, joining, ended = [], [], []
    for _ in range(200):
        first_seq = watchers.seq + 1
        watchers.receive(batch(first_seq, first_seq + choices.randrange(4)))
        if choices.random() < 0.3:
            watch = watch_of("p", ended.append)
            watchers.add(watch)
            watches.append(watch)
            joining.append((watch, watchers.seq + choices.randint(-5, 8)))
        while joining and choices.random() < 0.5:
            watch, head = joining.pop(choices.randrange(len(joining)))
            read = batch(watch.seq + 1, head, snapshot=not watch.seq)
            watch.send(await watchers.builder.build_for(read, "p"), head, False)
            if not watchers.catch_up(watch):
                joining.append((watch, watchers.seq + choices.randint(0, 3)))
    watchers.receive(batch(watchers.seq + 1, watchers.seq + 20))
    assert not ended
    for watch in set(watches) - {watch for watch, _ in joining}:
        updates = (await sent_to(watch.queue)).updates
        check_unbroken(updates)
        told = [h.seq for update in updates for h in update.happenings]
        assert told == list(range(updates[0].last_seq + 1, watchers.seq + 1))


async def test_a_gap_too_long_to_fill_cuts_a_watch_off():
    watchers, ended = TableWatchers(sources()), []
    watch = watch_of("p", ended.append)
    watchers.add(watch)
    assert watchers.catch_up(watch)
    watchers.receive(batch(1, 9_000, snapshot=True))
    assert [refusal.reason for refusal in ended] == [errors_pb2.REASON_RESUME]
    assert not await frames_of(watch.queue)


async def test_cards_are_opened_once_a_hand_and_only_for_their_viewer():
    opened = []

    class CountingSeal(HoleCardSeal):
        def open(self, hand_id, seat, player_id, sealed):
            opened.append((hand_id, player_id))
            return super().open(hand_id, seat, player_id, sealed)

    seal = CountingSeal(KeyRing.generate())
    table = UpdateBuilder(sources(seal))
    for hand_id, cards in [("t-1", ["As", "Kd"])] * 3 + [("t-2", ["2c", "7h"])] * 2:
        dealt = batch(1, 1)
        dealt.update.table.hand.hand_id = hand_id
        # The player who was dealt seat 1 has left, and an heir sits there.
        dealt.update.table.seats.add(seat=1, player_id="heir")
        for seat, player_id in enumerate(["gone", "absent"], start=1):
            box = seal.seal(hand_id, seat, player_id, cards)
            dealt.cards.add(seat=seat, player_id=player_id, cards=box)
        parts = table.build(dealt, {"gone", "heir", "spectator"})
        own = {p: PlayResponse.FromString(parts.seen_by(p)).updates[0].own for p in parts.own}
        assert own == {"gone": view_pb2.OwnView(cards=cards), "heir": view_pb2.OwnView(seat=1)}
    assert opened == [("t-1", "gone"), ("t-2", "gone")]


async def test_a_name_is_forgotten_once_nobody_has_needed_it_for_a_while():
    now = [0.0]

    class Lobby:
        async def profiles(self, player_ids):
            return [Profile(player_id=each, name=each.upper()) for each in player_ids]

    known = Names(Lobby(), SimpleNamespace(monotonic_s=lambda: now[0]))
    fetching = asyncio.create_task(known.fetch())
    await asyncio.wait(known.arrivals("ab"))
    now[0] = 100
    assert known.label("a", now[0]).name == "A"
    now[0] = 130
    assert [known.label(each, now[0]).name for each in "ab"] == ["A", ""]
    fetching.cancel()


async def test_a_snapshot_is_shared_only_by_those_who_asked_before_its_read_began():
    begun = asyncio.Queue()

    class Client:
        async def read(self, table_id):
            begun.put_nowait(answer := asyncio.Future())
            return await answer

    reads = TableReads(Client(), BackgroundTasks())

    def ask(times):
        return [asyncio.create_task(reads.read("t")) for _ in range(times)]

    early, first = ask(3), await begun.get()
    late = ask(2)
    early.pop(0).cancel()
    await asyncio.sleep(0)
    first.set_result("first")
    assert await asyncio.gather(*early) == ["first"] * 2
    (await begun.get()).set_exception(refusal := Refusal(errors_pb2.REASON_UNAVAILABLE, "No."))
    assert await asyncio.gather(*late, return_exceptions=True) == [refusal] * 2
    again = ask(1)
    (await begun.get()).set_result("third")
    assert await asyncio.gather(*again) == ["third"] and begun.empty()


def test_a_spectator_has_no_own_view():
    table = view_pb2.TableView(seats=[{"seat": 3, "player_id": "a"}], waiting_list=["b"])
    assert own_view(table, "b", (), None, "") is None
    assert own_view(table, "a", (), 5, "link") == view_pb2.OwnView(seat=3)


async def test_an_older_balance_or_list_of_places_never_follows_a_newer():
    feed, queue = PlayerFeed(), SendQueue(10**6, 60, CLOCK)
    feed.queues[queue] = lambda _: None

    def overtaken(answer, **announced):
        async def ask():
            feed.hear(PlayerUpdate(**announced).SerializeToString())
            return answer

        return ask

    await feed.fetch_balance(overtaken(Balance(version=4), balance={"version": 5}))
    await feed.fetch_balance(overtaken(Balance(version=5), balance={"version": 5, "at_tables": 1}))
    await feed.fetch_balance(overtaken(Balance(version=7), balance={"version": 6}))
    feed.hear(PlayerUpdate(balance={"version": 3}, entries=[{}]).SerializeToString())
    await feed.fetch_places(overtaken(Places(places=[{"seat": 1}]), places={}), Maintenance())
    updates = (await sent_to(queue)).player_updates
    balances = [(u.balance.version, u.balance.at_tables) for u in updates if u.HasField("balance")]
    assert balances == [(5, 0), (5, 0), (5, 1), (5, 1), (6, 0), (7, 0)]
    assert sum(len(update.entries) for update in updates) == 1
    assert [u.places for u in updates if u.HasField("places")] == [Places(), Places()]
