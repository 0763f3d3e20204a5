"""What a working gateway seldom or never does, played to the SDK by a scripted one."""

import asyncio
from random import Random

import pytest

from riverlog.client import backoff, stream
from riverlog.client.bots.bot import Bot
from riverlog.client.world import World
from riverlog.clock import SystemClock
from riverlog.errors import Refusal
from riverlog.v1 import errors_pb2 as reasons
from riverlog.v1 import view_pb2
from riverlog.v1.table_pb2 import CHOICE_CALL_ANY, CHOICE_UNSPECIFIED
from tests.client.playing import read_to_now, refused
from tests.client.scripted_gateway import RECOVERED, TABLE
from tests.harness.waiting import eventually

HAND = {"hand": {"hand_id": f"{TABLE}-3", "number": 3}}


@pytest.fixture
async def client(gateway, guest):
    return await guest(gateway.address)


@pytest.fixture
def short_silence(monkeypatch):
    monkeypatch.setattr(stream, "LISTEN_S", 0.25)


@pytest.fixture
async def table(gateway, client):
    watching = asyncio.create_task(client.watch(TABLE))
    assert not (await gateway.next("watch")).HasField("after_seq")
    await gateway.update(1, 10, snapshot=True)
    return await watching


async def spans(table, last_seq):
    await table.until(lambda table: table.seq == last_seq)
    return [(update.first_seq, update.last_seq) for update in await read_to_now(table)]


async def test_a_watch_that_was_cut_off_resumes_after_its_last_event(gateway, table):
    await gateway.end_watch(reasons.REASON_RESUME)
    assert (await gateway.next("watch")).after_seq == 10
    await gateway.update(11, 12)
    assert await spans(table, 12) == [(1, 10), (11, 12)]


async def test_a_watch_that_cannot_resume_takes_a_snapshot_even_an_older_one(gateway, table):
    await gateway.end_watch(reasons.REASON_CANNOT_RESUME)
    assert not (await gateway.next("watch")).HasField("after_seq")
    await gateway.update(1, 7, snapshot=True)
    assert await spans(table, 7) == [(1, 10), (1, 7)]


async def test_a_watch_resumes_under_the_recovery_that_it_last_saw(gateway, table):
    await gateway.end_watch(reasons.REASON_RESUME)
    request = await gateway.next("watch")
    assert request.HasField("recovery_id") and request.recovery_id == ""
    await gateway.go_back(7)
    await gateway.end_watch(reasons.REASON_RESUME)
    request = await gateway.next("watch")
    assert (request.after_seq, request.recovery_id) == (7, "first")


async def test_an_update_from_after_a_recovery_is_not_taken_for_a_repeat(gateway, table):
    await gateway.update(8, 9, table=RECOVERED)
    assert not (await gateway.next("watch")).HasField("after_seq")


async def test_a_table_that_is_gone_refuses_its_readers(gateway, table):
    await gateway.end_watch(reasons.REASON_TABLE_NOT_FOUND)
    with refused("TABLE_NOT_FOUND"):
        async for _ in table:
            pass


async def test_a_command_does_not_wait_for_a_sequence_number_that_was_lost(
    gateway, table, monkeypatch
):
    monkeypatch.setattr("riverlog.client.table.CATCH_UP_S", 3_600)
    sitting_out = asyncio.create_task(table.sit_out())
    await gateway.accept(11)
    await gateway.go_back(7)
    await asyncio.wait_for(sitting_out, 30)


@pytest.mark.parametrize("answered", [True, False])
async def test_a_choice_in_advance_never_reaches_a_later_hand_with_the_same_id(
    gateway, table, answered
):
    await gateway.update(11, 11, table=HAND, own={"seat": 1})
    await table.until(lambda table: table.seq == 11)
    choosing = asyncio.create_task(table.choose_in_advance(CHOICE_CALL_ANY))
    await (gateway.accept(11) if answered else gateway.next("command"))
    if answered:
        await choosing
    gateway.hang_up()
    await gateway.next("watch")
    await gateway.go_back(11, HAND, own={"seat": 1})
    if not answered:
        with refused("STALE_TURN"):
            await choosing
    await gateway.update(
        12, 12, table=HAND | RECOVERED, happenings=[{"resumed": {}}], own={"seat": 1}
    )
    await table.until(lambda table: table.seq == 12)
    await asyncio.gather(table.sit_out(), gateway.accept(12))
    assert gateway.kinds == ["choose_in_advance", "sit_out"]


async def test_a_choice_in_advance_goes_again_once_a_quiet_table_has_answered(gateway, table):
    _, first = await asyncio.gather(table.choose_in_advance(CHOICE_CALL_ANY), gateway.accept(10))
    gateway.hang_up()
    await gateway.next("watch")
    await gateway.update(11, 10)
    assert await gateway.next("command") == first


async def test_a_choice_that_was_withdrawn_unanswered_is_not_sent_again(gateway, table):
    choosing = asyncio.create_task(table.choose_in_advance(CHOICE_CALL_ANY))
    await gateway.next("command")
    withdrawing = asyncio.create_task(table.choose_in_advance(CHOICE_UNSPECIFIED))
    gateway.hang_up()
    await gateway.next("watch")
    await gateway.update(11, 10)
    assert (await gateway.accept(10)).choose_in_advance.choice == CHOICE_UNSPECIFIED
    await asyncio.gather(choosing, withdrawing)


async def test_a_withdrawal_that_fails_never_brings_the_choice_back(gateway, client, table):
    await asyncio.gather(table.choose_in_advance(CHOICE_CALL_ANY), gateway.accept(10))
    patience_s, client._login.patience_s = client._login.patience_s, 0.05
    withdrawing = asyncio.create_task(table.choose_in_advance(CHOICE_UNSPECIFIED))
    await gateway.next("command")
    client._login.patience_s = patience_s
    with refused("UNAVAILABLE"):
        await withdrawing
    gateway.hang_up()
    await gateway.next("watch")
    await gateway.update(11, 10)
    assert (await gateway.next("command")).choose_in_advance.choice == CHOICE_UNSPECIFIED


async def test_a_choice_is_not_sent_again_after_sitting_out(gateway, table):
    await asyncio.gather(table.choose_in_advance(CHOICE_CALL_ANY), gateway.accept(10))
    await gateway.update(11, 11, **seated(view_pb2.SEAT_STATUS_SITTING_OUT))
    await gateway.update(12, 12, happenings=[{"resumed": {}}], own={"seat": 1})
    await table.until(lambda table: table.seq == 12)
    for _ in range(2):
        await asyncio.gather(table.sit_in(), gateway.accept(12))
    assert gateway.kinds == ["choose_in_advance", "sit_in", "sit_in"]


async def test_play_goes_on_and_reconnects_while_a_renewal_hangs_or_fails(gateway, table):
    gateway.stream_refusals = [reasons.REASON_TOKEN_EXPIRED] * 2
    gateway.hang_up()
    await gateway.next("watch")
    await gateway.update(11, 10)
    await asyncio.gather(table.sit_out(), gateway.accept(10))
    assert (gateway.refreshes, len(gateway.streams)) == (1, 4)
    for answer in (reasons.REASON_UNAVAILABLE, reasons.REASON_INTERNAL, None):
        gateway.refresh_answers.put_nowait(answer)
    assert await gateway.next("token") == "fresh"
    assert (gateway.refreshes, len(gateway.streams)) == (3, 4)


async def test_a_renewal_outlasts_the_patience_of_those_who_wait_for_it(gateway, guest):
    client = await guest(gateway.address)
    client._login.patience_s = 0.05
    for _ in range(4):
        gateway.refresh_answers.put_nowait(reasons.REASON_UNAVAILABLE)
    gateway.refresh_answers.put_nowait(None)
    await client._login.renew("token", 0)
    await eventually(lambda: client.access_token == "fresh")


def seated(status, **more):
    table = {"seats": [{"seat": 1, "status": status}], "settings": {"stake": 500}}
    return {"table": table | more, "own": {"seat": 1}}


async def test_a_bot_leaves_again_if_a_recovery_has_lost_its_leaving(gateway, client, table):
    bot = Bot(client, Random(1))
    await gateway.update(11, 11, **seated(view_pb2.SEAT_STATUS_PLAYING))
    await table.until(lambda table: table.seat)
    playing = asyncio.create_task(bot.play(table, lambda _: None))
    await asyncio.gather(bot.leave(table), gateway.accept(11))
    await gateway.go_back(7, **seated(view_pb2.SEAT_STATUS_PLAYING))
    await gateway.accept(8)
    await gateway.update(8, 8, table=RECOVERED)
    await playing
    assert gateway.kinds == ["leave", "leave"]


async def test_a_bot_answers_once_though_the_clock_starts_afresh(gateway, client, table):
    asked, held = view_pb2.SEAT_STATUS_ASKED_TO_TOP_UP, view_pb2.SEAT_STATUS_TOPPING_UP
    await gateway.update(11, 11, **seated(asked))
    await table.until(lambda table: table.seat)
    playing = asyncio.create_task(Bot(client, Random(1)).play(table, lambda _: None))
    await gateway.accept(13)
    for seq, status in ((12, asked), (13, held), (14, held)):
        await gateway.update(seq, seq, **seated(status))
    await gateway.accept(15)
    await gateway.update(15, 15, **seated(view_pb2.SEAT_STATUS_PLAYING))
    await gateway.update(16, 16)
    await playing
    assert gateway.kinds == ["answer_top_up", "top_up"]


async def test_a_bot_plays_on_if_a_refusal_comes_before_the_recovery_that_explains_it(
    gateway, client, table
):
    await gateway.update(11, 11, **seated(view_pb2.SEAT_STATUS_TOPPING_UP))
    await table.until(lambda table: table.seat)
    playing = asyncio.create_task(Bot(client, Random(1)).play(table, lambda _: None))
    top_up, error = await gateway.next("command"), Refusal(reasons.REASON_AMOUNT_TOO_LARGE, "No.")
    await gateway.send(results=[{"command_id": top_up.id, "error": error.error}])
    await gateway.go_back(7, **seated(view_pb2.SEAT_STATUS_PLAYING))
    await gateway.update(8, 8, table=RECOVERED)
    await playing
    assert gateway.kinds == ["top_up"]


async def test_a_repeat_is_dropped_and_a_gap_is_asked_for_again(gateway, table, caplog):
    for span in ((9, 10), (11, 11), (14, 15), (16, 16)):
        await gateway.update(*span)
    assert (await gateway.next("watch")).after_seq == 11
    await gateway.update(12, 16)
    assert await spans(table, 16) == [(1, 10), (11, 11), (12, 16)]
    assert caplog.messages == [f"Table {TABLE} went from event 11 to 14."]


async def test_a_closed_table_ends_its_updates_and_refuses_its_waiters(gateway, table):
    await gateway.update(11, 11, table={"closed": True})
    assert [update.last_seq async for update in table] == [10, 11]
    with refused("TABLE_CLOSED"):
        await table.until(lambda table: table.turn)


async def test_a_silent_stream_is_asked_for_a_heartbeat_and_then_replaced(
    short_silence, gateway, table
):
    await gateway.next("heartbeat")
    assert (await gateway.next("watch")).after_seq == 10
    assert len(gateway.streams) == 2


async def test_a_retryable_refusal_is_sent_again_as_it_was(gateway, table):
    leaving = asyncio.create_task(table.leave())
    first = await gateway.next("command")
    for reason in (reasons.REASON_UNAVAILABLE, reasons.REASON_RATE_LIMITED):
        await gateway.send(results=[{"command_id": first.id, "error": Refusal(reason, "").error}])
        assert await gateway.next("command") == first
    await gateway.send(results=[{"command_id": first.id, "seq": 10}])
    await leaving


async def test_unread_chat_keeps_the_latest_lines_and_the_feed_its_latest_state(
    gateway, client, table
):
    await gateway.send(chat=[{"table_id": TABLE, "text": str(n)} for n in range(130)])
    await gateway.send(player_updates=[{"places": {"places": [{"seat": 4}]}}])
    await gateway.send(player_updates=[{"balance": {"available": n}} for n in range(256)])
    await gateway.update(11, 11)
    await table.until(lambda table: table.seq == 11)
    feed = client.feed()
    await client.close()
    assert [int(line.text) async for line in table.chat_lines()] == list(range(30, 130))
    [latest] = [change async for change in feed]
    assert (latest.balance.available, latest.places.places[0].seat) == (255, 4)


def test_delays_grow_to_their_cap_and_stop_with_the_patience():
    busy = Refusal(reasons.REASON_UNAVAILABLE, "Busy.")
    tries = backoff.Backoff(600, World(None, SystemClock(), Random(0)))
    delays = [tries.delay_after(busy) for _ in range(50)]
    assert delays[0] <= 0.05 and len(set(delays)) == 50
    assert all(1 <= delay <= 2 for delay in delays[6:])
    assert tries.delay_after(Refusal(reasons.REASON_RATE_LIMITED, "", limit=9_000)) > 9
    with refused("RATE_LIMITED"):
        tries.delay_after(Refusal(reasons.REASON_RATE_LIMITED, "", limit=601_000))
