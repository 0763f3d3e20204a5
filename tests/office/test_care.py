"""Breaks, reminders, chat, the download, shared addresses and maintenance."""

import json

import pytest

from riverlog.client import Client
from riverlog.v1.table_pb2 import PlayResponse
from tests.audit.auditing import audit_json
from tests.harness.office import admin, operator_of, refused, room
from tests.harness.players import WELCOME_GRANT, Game
from tests.harness.stored_events import events_of
from tests.harness.waiting import eventually


@pytest.fixture(scope="module")
def stack(start_stack):
    return start_stack(
        rooms=[room("binh-dan"), room("strict", separate_addresses=True)],
        timing={"hand_pause_ms": 200, "turn_ms": 120_000},
        chat_lines_per_minute=6_000,
    )


def frames_of(player):
    return [PlayResponse.FromString(frame) for frame in player.frames]


def heard(player):
    return [line.text for frame in frames_of(player) for line in frame.chat]


def told(player, part):
    updates = (each for frame in frames_of(player) for each in frame.player_updates)
    return [getattr(each, part) for each in updates if each.HasField(part)]


@pytest.fixture
async def game(customer):
    """Two players in their first hand, whose frames are kept."""
    started = await Game.start([await customer(deposit=0), await customer(deposit=0)])
    for player in started.players.values():
        await player.record(started.id)
    started.first = started.players[(await started.turn()).seat]
    return started


async def test_a_break_lets_the_hand_end_pays_out_and_cannot_be_shortened(stack, game):
    player = game.first
    until_ms = (await player.api.TakeBreak(hours=24)).until_ms
    assert (await player.api.TakeBreak(hours=1)).until_ms == until_ms
    await eventually(lambda: any(e.HasField("stand_up_ordered") for e in events_of(stack, game.id)))
    await game.act("RAISE", 2_000)
    await game.act("FOLD")
    assert await player.paid_out() == WELCOME_GRANT + 500

    operator = operator_of(stack)
    await operator.SetSuspended(player_id=player.id, suspended=False, why="Asked nicely")
    await player.refused(game.id, "ON_A_BREAK", take_seat={"buy_in": 30_000})
    with refused("ON_A_BREAK"):
        await operator.Deposit(player_id=player.id, amount=1, reference="during a break")
    await operator.Withdraw(player_id=player.id, amount=500, reference="paid during a break")

    async def history():
        return (await player.api.SearchHands()).hands

    await eventually(history)
    assert audit_json(stack, "verify", "--table", game.id)["findings"] == []


async def test_a_reminder_has_the_time_played_and_the_result(stack, game):
    player = game.first
    await player.api.SetReminder(minutes=30)
    await game.act("FOLD")
    set_back = """
        UPDATE riverlog_lobby.reminders SET since = now() - interval '31 minutes'
        WHERE player_id = %s AND isfinite(since) RETURNING 1
    """
    await eventually(lambda: stack.sql(set_back, (player.id,)))
    [reminder] = await eventually(lambda: told(player, "reminder"))
    assert (reminder.net, (reminder.time_ms - reminder.since_ms) // 60_000) == (-250, 31)
    assert [each for each in game.players.values() if told(each, "reminder")] == [player]


async def test_a_muted_players_chat_is_kept_from_the_one_who_muted_them(game):
    listener, speaker = game.players.values()
    await listener.api.SetMuted(player_id=speaker.id, muted=True)
    await speaker.send(game.id, chat={"text": "unheard"})
    await listener.api.SetMuted(player_id=speaker.id, muted=False)
    await speaker.send(game.id, chat={"text": "heard"})
    await eventually(lambda: "heard" in heard(listener) and "heard" in heard(speaker))
    assert (heard(listener), heard(speaker)) == (["heard"], ["unheard", "heard"])


async def test_only_a_reported_line_and_its_neighbours_are_stored(stack, game):
    reporter, speaker = game.players.values()
    for n in range(9):
        await speaker.send(game.id, f"say-{n}", chat={"text": f"line {n}"})
    await eventually(lambda: len(heard(reporter)) == 9)
    line = {"table_id": game.id, "player_id": speaker.id}
    with refused("NOT_FOUND"):
        await reporter.api.ReportChat(**line, command_id="never said")
    for _ in range(2):
        await reporter.api.ReportChat(**line, command_id="say-7", why="Rude")
    [report] = admin(stack, "chat-reports")["reports"]
    assert [each["text"] for each in report["lines"]] == [f"line {n}" for n in range(2, 9)]
    assert (report["reported_line"], report["why"]) == (5, "Rude")

    admin(stack, "mute", speaker.id, "--for", "2h", "--why", "Rude")
    error = await speaker.refused(game.id, "MUTED", chat={"text": "more"})
    assert 7_000_000 < error.limit <= 7_200_000
    admin(stack, "close-report", report["report_id"], "--why", "Muted")
    assert admin(stack, "chat-reports")["reports"] == []
    admin(stack, "unmute", speaker.id, "--why", "Sorry")
    await speaker.send(game.id, chat={"text": "sorry"})


async def test_the_download_has_the_players_data_and_no_hidden_card_of_another(stack, game):
    player, other = game.players.values()
    hidden, own = [(await each.look(game.id)).own.cards for each in (other, player)]
    await operator_of(stack).AddNote(player_id=player.id, text='A "note"')
    await game.act("FOLD")
    async with Client(stack.grpc_address) as client:
        await client.resume(player.refresh_token)
        await eventually(client.hands)
        text = await client.care.download()
    data = json.loads(text)
    assert data["account"]["name"] == player.api.name
    assert 'A \\"note\\"' in text
    assert "".join(own) in data["hands_as_phh"]
    assert "".join(hidden) not in data["hands_as_phh"]
    assert len(data["statement"]) >= 2
    assert "argon2" not in text


async def test_accounts_that_share_an_address_are_noticed_and_a_room_can_part_them(stack, game):
    first, second = game.players.values()
    table_id = await first.create_table(room_id="strict")
    await eventually(
        lambda: stack.sql("SELECT 1 FROM riverlog_lobby.places WHERE table_id = %s", (table_id,))
    )
    await second.refused(table_id, "SHARED_ADDRESS", take_seat={"buy_in": 20_000})
    seated = await second.api.QuickSeat(command_id="q", room_id="strict", buy_in=20_000)
    assert seated.table_id != table_id

    await game.act("FOLD")

    async def cases():
        await operator_of(stack).ScanHands()
        return (await operator_of(stack).ListCases(player_id=first.id)).cases

    [case] = await eventually(cases)
    assert {case.first.player_id, case.second.player_id} == {first.id, second.id}
    assert case.hand_ids == [f"{game.id}-1"]
    assert "127.0.0.1" not in str(stack.sql("SELECT * FROM riverlog_lobby.addresses"))
    admin(stack, "case", case.case_id, "cleared", "--why", "A couple")
    [case] = await cases()
    assert [change.why for change in case.changes] == ["A couple"]
    assert not audit_json(stack, "cases", "--status", "open", "--player", first.id)["cases"]


async def test_maintenance_lets_hands_end_keeps_seats_and_outlasts_a_restart(stack, game, customer):
    late, operator = await customer(deposit=0), operator_of(stack)
    admin(stack, "maintenance", "start", "--message", "Back soon", "--for", "30m", "--why", "Disks")
    await eventually(
        lambda: "Back soon" in [m.message for m in told(game.players[1], "maintenance")]
    )
    await game.until(lambda table: table.paused)
    await late.refused(game.id, "MAINTENANCE", take_seat={"buy_in": 20_000})
    with refused("MAINTENANCE"):
        await late.create_table()
    before = (await operator.CountHandsInPlay()).hands
    await game.act("FOLD")
    assert (await operator.CountHandsInPlay()).hands == before - 1

    stack.kill("lobby")
    stack.kill("table")
    stack.wait_ready()
    table = await game.view()
    assert (table.paused, table.hand.turn.id, len(table.seats)) == (True, 0, 2)
    admin(stack, "maintenance", "end", "--why", "Done")
    await game.until(lambda table: table.hand.number == 2)
    await late.send(game.id, take_seat={"buy_in": 20_000})
    assert audit_json(stack, "verify", "--table", game.id)["findings"] == []
