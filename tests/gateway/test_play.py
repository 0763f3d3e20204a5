"""The `Play` stream: bad messages, half-closing, the player's own feed, and chat."""

import json
import unicodedata

from riverlog.v1 import cashier_pb2
from riverlog.v1.table_pb2 import PlayRequest
from tests.gateway.visitors import BUY_IN, NO_TABLE, bearer, reason, refusal
from tests.harness.waiting import eventually


async def test_a_bad_message_is_answered_and_the_stream_stays_open(gateway):
    player = await gateway.guest()
    table_id = (await player.create_table()).table_id
    stream = await player.watching(table_id)
    for data, expected in [
        (b"\xff\xff\xff", "MALFORMED_MESSAGE"),
        (b"\x1a\x02\xc3\x28", "MALFORMED_MESSAGE"),  # A string that is not UTF-8.
        (b"\x00" * 1_000_000, "MESSAGE_TOO_LARGE"),
        (b"", "INVALID_FIELD"),
        (b"\x7a\x00", "INVALID_FIELD"),  # Field 15, a kind from the future.
        (PlayRequest(unwatch="?").SerializeToString(), "TABLE_NOT_FOUND"),
        (PlayRequest(token="").SerializeToString(), "TOKEN_INVALID"),
    ]:
        assert reason(await stream.error_for(data)) == expected, data[:10]
    for table, id, kind, expected in [
        (table_id, "", {"sit_out": {}}, ("INVALID_FIELD", "id")),
        (table_id, "a\x00b", {"sit_out": {}}, ("INVALID_FIELD", "id")),
        (table_id, "x" * 65, {"sit_out": {}}, ("INVALID_FIELD", "id")),
        (table_id, "ok", {}, ("INVALID_FIELD", "kind")),
        ("", "ok", {"sit_out": {}}, ("INVALID_FIELD", "table_id")),
        ("a b\r\n", "ok", {"chat": {"text": "hi"}}, ("TABLE_NOT_FOUND", "table_id")),
        (NO_TABLE, "ok", {"act": {}}, ("TABLE_NOT_FOUND", "table_id")),
        (table_id, "ok", {"top_up": {"amount": -(2**63)}}, ("AMOUNT_TOO_SMALL", "amount")),
    ]:
        result = await stream.command(table, id, **kind)
        assert (result.command_id, result.table_id) == (id, table)
        assert (reason(result.error), result.error.field) == expected
        assert reason(await refusal(player.send(table, id, **kind))) == expected[0]
    assert (await stream.command(table_id, sit_out={})).seq == stream.seq


async def test_long_client_text_is_neither_echoed_nor_logged(stack, gateway):
    stream = await (await gateway.guest()).play()
    await stream.write(watch={"table_id": "W" * 8_000})
    result = await stream.command("T" * 8_000, "I" * 8_000, sit_in={})
    assert result.ByteSize() < 500 and stream.seen.watches_ended[0].ByteSize() < 500
    assert not any(letter * 20 in stack.log("gateway") for letter in "WTI")


async def test_refusals_and_disconnections_are_logged(stack, gateway):
    table_id = (await (await gateway.guest()).create_table()).table_id
    player = await gateway.guest()
    stream = await player.watching(table_id)
    await stream.command(table_id, "my-id", sit_out={})
    stream.call.cancel()

    def both_lines():
        lines = [json.loads(x) for x in stack.log("gateway").splitlines() if player.id in x]
        return len(lines) == 2 and lines

    refused, gone = await eventually(both_lines)
    expected = {"reason": "REASON_NOT_SEATED", "table": table_id, "command": "my-id"}
    assert refused.items() >= expected.items()
    assert (gone["event"], gone["tables"]) == ("disconnected", [table_id])
    assert player.token not in stack.log("gateway")


async def test_a_half_closed_stream_is_still_served(gateway):
    host, guest = await gateway.guest(), await gateway.guest()
    table_id = (await host.create_table()).table_id
    stream = gateway.play(guest.metadata)
    await stream.write(watch={"table_id": table_id})
    await stream.write(command={"id": "a", "table_id": table_id, "take_seat": {"buy_in": BUY_IN}})
    await stream.call.done_writing()
    assert (await stream.until(lambda: stream.seen.results))[0].seq
    await stream.reach((await host.send(table_id, sit_out={})).seq)


async def test_the_own_feed_starts_with_a_snapshot_and_follows_every_device(stack, gateway):
    player = await gateway.guest()
    phone = await player.play()
    await phone.until(lambda: phone.balances() and phone.places())
    assert (phone.balances()[0].available, list(phone.places()[0].places)) == (1_000_000, [])

    table_id = (await player.create_table()).table_id
    laptop = await player.play()
    deposit = cashier_pb2.DepositRequest(reference=player.id, player_id=player.id, amount=5)
    await gateway.cashier.Deposit(deposit, metadata=bearer(stack.operator_token()))

    def settled(stream):
        balances, places = stream.balances(), stream.places()
        seated = places and [place.table.table_id for place in places[-1].places] == [table_id]
        return seated and balances and balances[-1].available == 1_000_005 - BUY_IN

    for stream in (phone, laptop):
        await stream.until(lambda stream=stream: settled(stream))
        versions = [balance.version for balance in stream.balances()]
        assert versions == sorted(versions)
    changes = [e.available_change for u in phone.seen.player_updates for e in u.entries]
    assert changes[-2:] == [-BUY_IN, 5]


async def test_chat_reaches_watchers_once_and_is_kept_nowhere(stack, gateway):
    game = await gateway.heads_up()
    speaker, table_id = game.streams[0], game.table_id
    spectator = (await gateway.guest()).watch(table_id)
    await spectator.read()
    text = "Chúc may mắn <b>nhé</b> 👨\u200d👩\u200d👧"
    for _ in range(2):
        result = await speaker.command(
            table_id, "line", chat={"text": unicodedata.normalize("NFD", f"  {text} ")}
        )
        assert not result.HasField("error") and result.seq == 0
    reused = await speaker.command(table_id, "line", chat={"text": "other"})
    assert reason(reused.error) == "ID_REUSED"
    await speaker.visitor.send(table_id, chat={"text": "ế" * 200})
    for stream in (*game.streams, spectator):
        await stream.until(lambda stream=stream: len(stream.seen.chat) >= 2)
        said = [(line.name, line.text) for line in stream.seen.chat]
        assert said == [(speaker.visitor.name, text), (speaker.visitor.name, "ế" * 200)]
    assert "may m" not in stack.log("gateway") + stack.log("table")
    query = "SELECT count(*) FROM riverlog_table.events WHERE position('may m' in payload) > 0"
    assert stack.sql(query) == [(0,)]


async def test_chat_is_for_seated_players_and_is_limited(gateway):
    player, stranger = await gateway.guest(), await gateway.guest()
    table_id = (await player.create_table()).table_id
    assert reason(await refusal(stranger.send(table_id, chat={"text": "hi"}))) == "NOT_SEATED"
    for text in ("", " ", "a\x00b", "a\nb", "\u202eabc", "a" * 201):
        error = await refusal(player.send(table_id, chat={"text": text}))
        assert (reason(error), error.field) == ("INVALID_FIELD", "text")
    seeded = player.send(table_id, chat={"text": "hi"}, seed={"value": b"s" * 16})
    assert (await refusal(seeded)).field == "seed"
    stream = await player.watching(table_id)
    for number in range(10):
        await stream.write(
            command={"id": f"n{number}", "table_id": table_id, "chat": {"text": "!"}}
        )
    await stream.until(lambda: len(stream.seen.results) == 10)
    limited = [result.error for result in stream.seen.results if result.HasField("error")]
    assert limited and all(reason(e) == "RATE_LIMITED" and 0 < e.limit <= 3_000 for e in limited)
