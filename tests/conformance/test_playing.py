"""Playing, watching, resuming and retrying are the same on every transport."""

from contextlib import aclosing

from riverlog.v1 import game_pb2
from tests.conformance.players import act, in_turn, refusal, why
from tests.conformance.transports import request_for
from tests.gateway.visitors import BUY_IN, NO_TABLE, STAKE, check_unbroken, new_id, reason
from tests.harness.waiting import eventually


def happenings(updates):
    return [happening for update in updates for happening in update.happenings]


async def test_a_hand_is_played_to_its_showdown(way):
    players = await way.heads_up()
    cards = {seat: player.updates[-1].own.cards for seat, player in enumerate(players, 1)}
    await act(players, "RAISE", 1_500)
    for kind in ["CALL", *["CHECK"] * 6]:
        await act(players, kind)

    story = happenings(players[0].updates)
    assert story == happenings(players[1].updates)
    (settled,) = (each.settled for each in story if each.HasField("settled"))
    assert sum(pot.amount for pot in settled.pots) == 3_000
    assert sum(len(each.board.cards) for each in story) == 5
    shown = {each.shown.seat: each.shown.cards for each in story if each.HasField("shown")}
    assert shown and all(cards[seat] == pair for seat, pair in shown.items())
    check_unbroken(players[0].updates)


async def test_only_a_player_sees_their_cards(way):
    players, spectator = await way.heads_up(), await way.guest()
    await spectator.watch(players[0].table_id, after_seq=0)
    for player, other in (players, players[::-1]):
        own = player.updates[-1].own
        looked = await player.call("TableService.GetTable", table_id=player.table_id)
        assert len(own.cards) == 2 and looked.update.own == own
        for card in own.cards:
            assert f'"{card}"' in str(player.seen)
            assert f'"{card}"' not in f"{other.seen}{spectator.seen}"
    assert not any(update.HasField("own") for update in spectator.updates)


async def test_a_watcher_resumes_with_no_gap_and_no_repeat(way):
    players, watcher = await way.heads_up(), await way.guest()
    await watcher.watch(players[0].table_id)
    await watcher.reach(await act(players))
    await watcher.hang_up()
    await act(players)
    await watcher.watch(watcher.table_id, after_seq=watcher.updates[-1].last_seq)
    await act(players)
    await watcher.reach(players[0].updates[-1].last_seq)
    check_unbroken(watcher.updates)
    assert happenings(watcher.updates) == happenings(players[0].updates)


async def test_a_watch_is_refused_with_its_reason(way):
    host, stranger = await way.guest(), await way.guest()
    opened = await host.open_table(private=True)
    assert await why(stranger.watch(NO_TABLE)) == "TABLE_NOT_FOUND"
    assert await why(stranger.watch(opened.table_id)) == "INVITATION_REQUIRED"
    error = await refusal(stranger.watch("not an id"))
    assert (reason(error), error.field) == ("TABLE_NOT_FOUND", "table_id")
    assert await why(host.watch(opened.table_id, after_seq=2**63)) == "CANNOT_RESUME"
    assert await stranger.watch(opened.table_id, invitation_code=opened.invitation_code)


async def test_a_retry_counts_once(way):
    host, player = await way.guest(), await way.guest()
    player.table_id = (await host.open_table()).table_id
    first = await player.send(id="sit", take_seat={"buy_in": BUY_IN})
    assert await player.send(id="sit", take_seat={"buy_in": BUY_IN}) == first > 0
    assert await why(player.send(id="sit", take_seat={"buy_in": BUY_IN + 1})) == "ID_REUSED"
    assert await why(player.send(take_seat={"buy_in": BUY_IN})) == "ALREADY_SEATED"
    balance = (await player.call("WalletService.GetBalance")).balance
    assert balance.available == 1_000_000 - BUY_IN


async def test_a_refused_action_gives_its_reason_and_limit(way):
    players = await way.heads_up()
    player, turn = in_turn(players)
    other = players[2 - turn.seat]

    def raising(who, amount, turn_id=turn.id):
        kind = game_pb2.ACTION_KIND_RAISE
        return refusal(who.send(act={"turn": turn_id, "kind": kind, "amount": amount}))

    errors = [
        await raising(player, STAKE + 1),
        await raising(player, 2**63 - 1),
        await raising(player, 2 * STAKE, turn.id - 1),
        await raising(other, 2 * STAKE),
    ]
    assert [(reason(e), e.code, e.limit, e.retryable) for e in errors] == [
        ("AMOUNT_TOO_SMALL", "INVALID_ARGUMENT", 2 * STAKE, False),
        ("AMOUNT_TOO_LARGE", "INVALID_ARGUMENT", BUY_IN, False),
        ("STALE_TURN", "FAILED_PRECONDITION", 0, False),
        ("NOT_YOUR_TURN", "FAILED_PRECONDITION", 0, False),
    ]
    assert await act(players, "RAISE", 2 * STAKE)


async def test_text_arrives_as_it_was_written(way):
    name, text = f"Nguyễn Bình {new_id()}", 'Tố hết! <b>"100%"</b> \\ 🂡'
    player = await way.guest(name=name)
    await player.watch((await player.open_table()).table_id)
    await player.send(chat={"text": text})
    (line,) = await player.until(lambda: player.seen.chat)
    assert (line.name, line.text) == (name, text)


async def test_a_refusal_from_behind_the_gateway_arrives_whole(calls):
    error = await refusal((await calls.guest()).open_table(stake=2))
    assert (reason(error), error.limit, error.field) == ("STAKE_OUTSIDE_ROOM", 500, "stake")


async def test_a_stream_from_behind_the_gateway_runs_to_its_end(calls):
    players, name = await calls.heads_up(), "HistoryService.ExportHands"
    hand_id = players[0].updates[-1].table.hand.hand_id
    await act(players)

    async def exported():
        request = request_for(name, format="EXPORT_FORMAT_PHH")
        async with aclosing(calls.transport.stream(name, request, players[0].token)) as parts:
            return "".join([part.text async for part in parts])

    assert hand_id in await eventually(exported)


async def test_the_own_feed_follows_the_balance(streams):
    player = await streams.guest()
    await player.connect()
    await player.open_table()
    left = 1_000_000 - BUY_IN
    await player.until(lambda: any(u.balance.available == left for u in player.seen.player_updates))
    assert player.seen.authenticated.player_id == player.id
