"""Records all that leaves the table service, and looks for cards that a reader may not see."""

import asyncio
import contextlib
import os
import random
import zlib

import msgspec
import nats
import pytest

from riverlog.errors import Refusal
from riverlog.v1 import events_pb2, stream_pb2, table_pb2
from riverlog_runtime.crypto.keys import KeyRing
from tests.harness.card_leaks import Truth, cards_in
from tests.harness.players import Game, Player
from tests.harness.stored_events import events_of
from tests.harness.waiting import eventually

PROCESSES = ("table-0", "gateway", "lobby", "wallet", "audit", "nats", "postgres")


@pytest.fixture(scope="module")
def stack(start_stack):
    # A random key id, such as 2c5d9c, can read as cards.
    rings = ("deck_keys", "hole_card_keys", "checkpoint_keys", "token_signing_keys")
    keys = {ring: KeyRing({"key": os.urandom(32)}).to_setting() for ring in rings}
    return start_stack(own_servers=True, log_level="debug", **keys)


@pytest.fixture(scope="module")
async def evening(stack):
    """Forty hands among four players and a spectator, with everything recorded."""
    bus, published = await nats.connect(stack.nats_url), []

    async def keep(message):
        published.append(message)

    await bus.subscribe(">", cb=keep)
    everybody = [Player(stack) for _ in range(6)]
    for player in everybody:
        await player.sign_up("")
    *players, _spectator, latecomer = everybody
    game = await Game.start(players, [100_000] * 4, no_pauses=True)
    for player in everybody[:5]:
        await player.record(game.id)
    for player in players:
        await player.send(game.id, set_auto_top_up={"to": 5_000})
    chance = random.Random(7)
    # Whether a hand is followed at once by the next depends on who has gone broke in it.
    while (hand := (await game.until(lambda table: table.hand.turn.id)).hand).number <= 40:
        turn = hand.turn
        action = turn.actions[min(chance.choice([0, 1, 1, 1, 1, 1, 2]), len(turn.actions) - 1)]
        act = {"turn": turn.id, "kind": action.kind, "amount": action.min_amount}
        if hand.number == 40:
            act = {"turn": turn.id, "kind": turn.actions[-1].kind}
        with contextlib.suppress(Refusal):  # A refusal, too, must not give a card away.
            await game.players[turn.seat % 4 + 1].send(game.id, act=act)
        await game.players[turn.seat].send(game.id, act=act)
    await game.until(lambda table: all(seat.stack + seat.bet for seat in table.seats))
    await latecomer.record(game.id, after_seq=0)
    await game.cash_out()
    await eventually(lambda: len(events_of(stack, game.id, "paid_out")) == 4)
    head = events_of(stack, game.id)[-1].seq
    await eventually(lambda: all(player.updates()[-1].last_seq == head for player in everybody))
    await eventually(lambda: stack.sql("SELECT seq FROM riverlog_table.snapshots"))
    await bus.drain()
    await asyncio.gather(*(player.close() for player in everybody))
    return Truth(stack, game.id), everybody, published


async def test_the_evening_had_cards_to_hide_and_the_search_would_find_them(evening):
    truth, everybody, _ = evening
    assert sum(event.HasField("cards_mucked") for event in truth.events) >= 3
    first, second = everybody[:2]
    update = next(u for u in first.updates() if u.table.hand.turn.id and u.own.cards)
    assert truth.leaked_in_update(update, second.id) == set(update.own.cards)
    assert cards_in({"note": ["dealt AsKd, Qh", b"7c"]}) == {"As", "Kd", "Qh", "7c"}
    assert truth.has_a_secret(b"secret=" + truth.secrets[3].hex().encode())


async def test_no_frame_holds_a_card_that_its_reader_may_not_see(evening):
    truth, everybody, _ = evening
    for player in everybody:
        for data in player.frames:
            assert not truth.has_a_secret(data)
            assert not any(box in data for box, _ in truth.boxes)
            frame = table_pb2.PlayResponse.FromString(data)
            for update in frame.updates:
                assert truth.leaked_in_update(update, player.id) == set()
                _, own = truth.known[update.last_seq]
                assert tuple(update.own.cards) == own.get(player.id, ())
            frame.ClearField("updates")
            assert cards_in(frame) == set()
        updates = player.updates()
        assert [u.first_seq for u in updates] == [1] + [u.last_seq + 1 for u in updates[:-1]]


async def test_nats_carries_no_hidden_card(evening):
    truth, _, published = evening
    covered = set()
    for message in published:
        assert not truth.has_a_secret(message.data)
        if message.subject.startswith("riverlog.table."):
            batch = stream_pb2.TableBatch.FromString(message.data)
            assert truth.leaked_in_update(batch.update) == set()
            assert cards_in(batch.cards) == set()
            for stored in batch.events:
                event = events_pb2.Event.FromString(stored.payload)
                assert truth.leaked(event, event.seq) == set()
                covered.add(event.seq)
        elif message.subject.startswith("riverlog.player."):
            assert cards_in(table_pb2.PlayerUpdate.FromString(message.data)) == set()
        else:
            assert cards_in(message.data) == set(), message.subject
    assert covered == set(truth.known)


async def test_postgres_holds_no_hidden_card(stack, evening):
    truth, _, _ = evening
    assert all(truth.leaked(event, event.seq) == set() for event in truth.events)
    assert not any(cards in box for box, cards in truth.boxes)
    assert len({len(box) for box, _ in truth.boxes}) == 1
    for seq, state in stack.sql("SELECT seq, state FROM riverlog_table.snapshots"):
        assert truth.leaked(msgspec.msgpack.decode(zlib.decompress(state)), seq) == set()
    tables = stack.sql("SELECT schemaname, tablename FROM pg_tables WHERE schemaname ~ '^riverlog'")
    assert len({schema for schema, _ in tables}) >= 3
    for schema, name in tables:
        # Times can be infinite, which Python's cannot.
        columns = """
            SELECT column_name FROM information_schema.columns
            WHERE table_schema = %s AND table_name = %s AND data_type !~ '^timestamp'
        """
        listed = ", ".join(f'"{column}"' for (column,) in stack.sql(columns, (schema, name)))
        for row in stack.sql(f'SELECT {listed} FROM "{schema}"."{name}"'):
            # So can a password's hash, where its base64 has a + or a /.
            assert cards_in([v for v in row if not str(v).startswith("$argon2")]) == set(), name
            values = [value if isinstance(value, bytes) else str(value).encode() for value in row]
            assert not truth.has_a_secret(b" ".join(values)), name


async def test_no_log_holds_a_card(stack, evening):
    truth, _, _ = evening
    for name in PROCESSES:
        text = stack.log(name)
        assert not truth.has_a_secret(text.encode())
        # The servers' own logs say such things as "2s".
        assert name in ("nats", "postgres") or cards_in(text) == set()
