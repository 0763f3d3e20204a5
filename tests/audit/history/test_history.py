"""Who gets which cards of a hand, and when."""

import asyncio
import tomllib
import unicodedata

import grpc
import psycopg
import pytest

from riverlog.client import Client, Refusal
from riverlog.fairness import Status
from riverlog.status import refusal_of
from riverlog.v1 import account_pb2, audit_pb2, errors_pb2, events_pb2, history_pb2, wallet_pb2
from riverlog.v1.account_pb2_grpc import AccountServiceStub
from riverlog.v1.audit_pb2_grpc import AuditServiceStub
from riverlog.v1.history_pb2_grpc import HistoryServiceStub
from riverlog.v1.wallet_pb2_grpc import WalletServiceStub
from riverlog.verifier.bundle import read_bundle
from tests.audit.auditing import audit, audit_json
from tests.harness.card_leaks import Truth, cards_in
from tests.harness.manual import blocks
from tests.harness.players import Game, Player
from tests.harness.stored_events import events_of
from tests.harness.waiting import eventually


@pytest.fixture(scope="module")
def stack(start_stack):
    return start_stack(timing={"turn_ms": 600_000}, currency="CAD")


@pytest.fixture(scope="module")
async def game(stack):
    """Twelve finished hands among three players, and a thirteenth in play."""
    players = [Player(stack) for _ in range(3)]
    for player, name in zip(players, ("Nguyễn Ánh", "[bold]Bình", "Chi"), strict=True):
        await player.sign_up(name)
    game = await Game.start(players, no_pauses=True)
    await game.finish_hand(lambda: game.act("FOLD"))
    table = await game.view()
    chooser = game.players[table.hand.small_blind_seat]
    choice = {
        "hand_id": table.hand.hand_id,
        "street": "STREET_PREFLOP",
        "choice": "CHOICE_CALL_ANY",
    }
    await chooser.send(game.id, choose_in_advance=choice)
    for _ in range(11):
        await game.finish_hand()
    await game.act("CALL")
    game.chooser = chooser
    yield game
    await asyncio.gather(*(player.close() for player in players))


@pytest.fixture
async def auditor(stack):
    player = Player(stack)
    player.metadata = (("authorization", f"Bearer {stack.staff_token('auditor')}"),)
    yield player
    await player.close()


async def history(player, method, **fields):
    request = getattr(history_pb2, f"{method}Request")(**fields)
    call = getattr(HistoryServiceStub(player.channel), method)
    if method == "ExportHands":
        try:
            return "".join([piece.text async for piece in call(request, metadata=player.metadata)])
        except grpc.aio.AioRpcError as failure:
            raise refusal_of(failure, "The gateway") from None
    return await player.call(call, request)


async def refusal(call):
    with pytest.raises(Refusal) as caught:
        await call
    return errors_pb2.Reason.Name(caught.value.reason).removeprefix("REASON_")


async def first_refusal(player, method, **fields):
    """Unlike `history`, this does not try again."""
    request = getattr(history_pb2, f"{method}Request")(**fields)
    with pytest.raises(grpc.aio.AioRpcError) as caught:
        await getattr(HistoryServiceStub(player.channel), method)(request, metadata=player.metadata)
    return refusal_of(caught.value, "The gateway").error


async def test_a_players_history_and_proof_hold_just_the_cards_they_saw(stack, game):
    truth, player = Truth(stack, game.id), game.players[1]
    for end in events_of(stack, game.id, "hand_settled"):
        public, own = truth.known[end.seq]
        seen, wanted = public | set(own[player.id]), {"hand_id": end.hand_settled.hand_id}
        for method in ("GetHand", "GetProof"):
            answer = await history(player, method, **wanted)
            assert cards_in(answer) == seen
            assert not truth.has_a_secret(answer.SerializeToString())
        for file_format in ("EXPORT_FORMAT_PHH", "EXPORT_FORMAT_POKERSTARS"):
            text = await history(player, "ExportHands", filter=wanted, format=file_format)
            assert cards_in(text) == seen


async def test_an_export_names_the_money(stack, game):
    async def head(**asked):
        wanted = {"filter": {"hand_id": f"{game.id}-1"}, "format": "EXPORT_FORMAT_POKERSTARS"}
        return (await history(game.players[1], "ExportHands", **wanted, **asked)).splitlines()[:2]

    header, table = await head()
    assert ("($250/$500 CAD)" in header, "(Play Money)" in table) == (True, True)
    assert await refusal(head(currency="US$")) == "INVALID_FIELD"
    export = "export", "--format", "pokerstars", "--hand", f"{game.id}-1", "--currency", "eur"
    assert "(€250/€500 EUR)" in audit(stack, *export)


async def test_a_real_money_room_is_never_marked_as_play_money(start_stack, join):
    stack = start_stack(play_money=False, ways_in="guest,password")
    players = [await join(stack), await join(stack)]
    for number, player in enumerate(players):
        request = account_pb2.RegisterRequest(name=f"Payer {number}", password="correct horse")
        await player.call(AccountServiceStub(player.channel).Register, request)
        paid = stack.cli("admin", "deposit", player.id, 20_000, "--reference", number)
        assert paid.returncode == 0, paid.stderr
    await (await Game.start(players)).act("FOLD")
    text = await history(players[0], "ExportHands", format="EXPORT_FORMAT_POKERSTARS")
    assert ("(250/500)" in text, "Play Money" in text) == (True, False)


async def test_an_auditor_sees_all_hole_cards_and_each_look_is_recorded(stack, game, auditor):
    truth, hand_id = Truth(stack, game.id), f"{game.id}-5"
    public, own = truth.known[events_of(stack, game.id, "hand_settled")[4].seq]
    shown = audit(stack, "show", hand_id)
    assert cards_in(shown) == public.union(*own.values())
    assert "Nguyễn Ánh" in shown
    assert "[bold]Bình" in shown
    [look] = audit_json(stack, "looks", "--limit", 1)["looks"]
    assert (look["auditor"]["name"], look["method"]) == ("auditor", "GetHand")
    assert hand_id in look["request"]


async def test_nobody_gets_the_hand_in_play(stack, game, auditor, tmp_path):
    live = f"{game.id}-13"
    for asker in (auditor, game.players[1]):
        for method in ("GetHand", "GetProof"):
            assert await refusal(history(asker, method, hand_id=live)) == "HAND_NOT_FOUND"
    exported = tomllib.loads(audit(stack, "export", "--format", "phh", "--table", game.id))
    assert [hand["hand"] for hand in exported.values()] == list(range(1, 13))
    assert cards_in(audit_json(stack, "table", game.id)) == set()

    audit(stack, "bundle", tmp_path / "bundle", "--table", game.id)
    with (tmp_path / "bundle").open("rb") as file:
        opened = [each.secret for record in read_bundle(file.read) for each in record.rows.secrets]
    assert opened == Truth(stack, game.id).secrets[:12]
    report = audit_json(stack, "verify", "--table", game.id)
    assert (report["ok"], report["hands"], report["escrow"]) == (True, 12, 60_000)


async def test_while_the_index_is_behind_a_hand_is_to_be_asked_for_again(stack, join):
    player, other, stranger = [await join(stack) for _ in range(3)]
    game = await Game.start([player, other], no_pauses=True)
    ended, live = {"hand_id": f"{game.id}-1"}, {"hand_id": f"{game.id}-2"}
    with psycopg.connect(stack.postgres_dsn) as holding_back:
        holding_back.execute("LOCK riverlog_audit.hands IN SHARE MODE")
        await game.act("FOLD")
        export = asyncio.create_task(
            history(player, "ExportHands", filter=ended, format="EXPORT_FORMAT_PHH")
        )
        asked = (
            first_refusal(player, "GetHand", **ended),
            first_refusal(player, "GetProof", **ended),
            first_refusal(player, "SearchHands", filter=ended),
            first_refusal(player, "GetHand", **live),
            first_refusal(stranger, "GetHand", **ended),
        )
        own, *others = await asyncio.gather(*asked)
        assert own.retryable and others == [own] * 4
    assert (await history(player, "GetHand", **ended)).hand.summary.number == 1
    assert [hand["hand"] for hand in tomllib.loads(await export).values()] == [1]
    assert await refusal(history(stranger, "GetHand", **ended)) == "HAND_NOT_FOUND"


async def test_a_player_cannot_reach_what_is_not_theirs(stack, game, join):
    stranger, other = await join(stack), game.players[1].id
    for method in ("GetHand", "GetProof"):
        assert await refusal(history(stranger, method, hand_id=f"{game.id}-2")) == "HAND_NOT_FOUND"
    assert not (await history(stranger, "SearchHands", filter={"table_id": game.id})).hands
    assert (
        await refusal(history(stranger, "SearchHands", filter={"player_id": other})) == "FORBIDDEN"
    )
    statement = WalletServiceStub(stranger.channel).GetStatement
    request = wallet_pb2.GetStatementRequest(player_id=other)
    assert await refusal(stranger.call(statement, request)) == "FORBIDDEN"
    flows = AuditServiceStub(stranger.channel).RankFlows
    assert await refusal(stranger.call(flows, audit_pb2.RankFlowsRequest())) == "FORBIDDEN"
    kinds = [entry["kind"] for entry in audit_json(stack, "statement", other)["entries"]]
    assert kinds[-2:] == ["TRANSACTION_KIND_BUY_IN", "TRANSACTION_KIND_WELCOME_GRANT"]


async def test_only_the_chooser_and_auditors_learn_of_a_choice_in_advance(game, auditor):
    for asker in (auditor, *game.players.values()):
        steps = (await history(asker, "GetHand", hand_id=f"{game.id}-2")).hand.steps
        told = events_pb2.ORIGIN_ADVANCE in [step.origin for step in steps]
        assert told == (asker in (auditor, game.chooser))


async def test_search_filters_and_pages(game, auditor):
    async def numbers(**wanted):
        found, token = [], ""
        while True:
            wanted = {"table_id": game.id, **wanted}
            page = await history(
                auditor, "SearchHands", filter=wanted, page_size=5, page_token=token
            )
            found += page.hands
            if not (token := page.next_page_token):
                return [hand.number for hand in found], found

    all_numbers, hands = await numbers()
    assert all_numbers == list(range(12, 0, -1))
    assert (await numbers(player_id=game.players[3].id))[0] == list(range(12, 1, -1))
    assert (await numbers(max_pot=1_499))[0] == [1]
    assert (await numbers(min_pot=1_501))[0] == []
    assert (await numbers(from_ms=hands[3].ended_ms, to_ms=hands[1].ended_ms))[0] == [10, 9]
    for bad in ({"table_id": "a\0"}, {"hand_id": "x"}, {"min_pot": -1}):
        assert await refusal(history(auditor, "SearchHands", filter=bad)) == "INVALID_FIELD"
    assert await refusal(history(auditor, "SearchHands", page_token="é")) == "INVALID_FIELD"


async def test_the_index_is_rebuilt_as_the_manual_says(stack, game, auditor, join):
    closed = await Game.start([await join(stack), await join(stack)], no_pauses=True)
    await closed.act("FOLD")
    assert stack.cli("admin", "close", closed.id, "--void", "--why", "test").returncode == 0
    await history(auditor, "ExportHands", format="EXPORT_FORMAT_PHH")  # It waits for the index.
    before = (await history(auditor, "SearchHands", page_size=200)).hands
    # The service would be done with the table only after its next checkpoint.
    done = "UPDATE riverlog_table.tables SET audited = true WHERE table_id = %s AND retired"
    await eventually(lambda: stack.sql(f"{done} RETURNING 1", (closed.id,)))
    assert {closed.id, game.id} <= {hand.table_id for hand in before}

    [rebuild] = blocks("audit.md", "Rebuilding the index", "sql")
    stack.sql(rebuild)
    count = "SELECT count(*) FROM riverlog_audit.hands"
    await eventually(lambda: stack.sql(count) == [(len(before),)])  # With nobody asking.
    assert (await history(auditor, "SearchHands", page_size=200)).hands == before
    assert len(await hands_found(game.players[1])) == 12


async def hands_found(asker, **wanted):
    found, token = [], ""
    while True:
        page = await history(asker, "SearchHands", filter=wanted, page_size=2, page_token=token)
        found += [hand.hand_id for hand in page.hands]
        if not (token := page.next_page_token):
            return found


async def test_an_auditor_finds_the_hands_of_everybody_with_a_name(stack, auditor):
    names = ("Đặng Thu", "Dang Thú", "Đặng Thu", "Đặng Thuy", "Em", "Giang")
    players = [Player(stack) for _ in names]
    for player, name in zip(players, names, strict=True):
        await player.sign_up(name)
    games = [await Game.start(players[n : n + 2], no_pauses=True) for n in (0, 2, 4)]
    for _ in range(3):
        for game in games:
            await game.act("FOLD")
    newest_first = [f"{game.id}-{number}" for number in (3, 2, 1) for game in games[1::-1]]

    for typed in ("dang thu", " DANGTHU\t", unicodedata.normalize("NFD", "Đặng  Thu"), "Ðang Thu"):
        assert await hands_found(auditor, player_name=typed) == newest_first
    by_name = {"player_name": "dang thu"}
    assert await hands_found(auditor, **by_name, table_id=games[0].id) == newest_first[1::2]
    assert await hands_found(auditor, **by_name, player_id=players[2].id) == newest_first[::2]
    assert await hands_found(auditor, **by_name, player_id=players[3].id) == []
    assert await hands_found(auditor, player_name="dang") == []

    exported = tomllib.loads(audit(stack, "export", "--format", "phh", "--player", "dang thu"))
    assert [hand["hand"] for hand in exported.values()] == [1, 1, 2, 2, 3, 3]
    looks, flows, shuffle = (
        getattr(AuditServiceStub(auditor.channel), method)
        for method in ("ListLooks", "RankFlows", "TestShuffle")
    )
    look = (await auditor.call(looks, audit_pb2.ListLooksRequest())).looks[0].request
    assert all(player.id in look for player in players[:3]) and "dang thu" not in look
    assert (await auditor.call(shuffle, audit_pb2.TestShuffleRequest(filter=by_name))).hands == 6
    for name, pairs in (("dang thu", 2), ("giang", 1), ("nobody", 0)):
        ranked = await auditor.call(flows, audit_pb2.RankFlowsRequest(filter={"player_name": name}))
        assert [flow.hands for flow in ranked.flows] == [3] * pairs
    await asyncio.gather(*(player.close() for player in players))


async def test_a_name_is_found_in_rows_that_any_release_wrote_up_to_a_limit(stack, auditor):
    add = """
        INSERT INTO riverlog_lobby.players (player_id, name, name_key, role, bot, wallet_open)
        SELECT 'minh' || n, 'Minh', 'minh', 1, false, true FROM generate_series(%s::int, %s::int) n
    """
    stack.sql(add, (1, 200))
    assert await hands_found(auditor, player_name="minh") == []
    stack.sql(add, (201, 201))
    with pytest.raises(Refusal, match="More than 200 accounts") as refused:
        await hands_found(auditor, player_name="minh")
    assert (refused.value.error.field, refused.value.error.limit) == ("player_name", 200)
    for bad in (" ", "a\0", "x" * 25):
        assert await refusal(hands_found(auditor, player_name=bad)) == "INVALID_FIELD"


async def test_a_player_learns_nothing_by_a_name(game):
    for name in ("Nguyễn Ánh", "Chi", "nobody"):
        for method, more in (("SearchHands", {}), ("ExportHands", {"format": "EXPORT_FORMAT_PHH"})):
            asking = history(game.players[1], method, filter={"player_name": name}, **more)
            assert await refusal(asking) == "FORBIDDEN"


def test_a_table_can_be_seen_after_any_event(stack, game):
    flop = events_of(stack, game.id, "board_dealt")[0]
    for seq, board in ((flop.seq - 1, []), (flop.seq, list(flop.board_dealt.cards))):
        assert audit_json(stack, "table", game.id, "--seq", seq)["table"]["hand"]["board"] == board
    assert "last event is" in audit(stack, "table", game.id, "--seq", 10**9, status=2)


async def test_the_sdk_checks_a_deal_against_what_it_saw_and_sent(stack):
    async with Client(stack.grpc_address) as first, Client(stack.grpc_address) as second:
        for client in (first, second):
            await client.create_guest()
        mine = await first.create_table("binh-dan", stake=500, buy_in=20_000, no_pauses=True)
        theirs = await second.watch(mine.id)
        await theirs.take_seat(20_000)

        async def play(table):
            async for _ in table:
                if table.view.hand.number > 3:
                    return
                if turn := table.turn:
                    await table.act(turn.actions[1].kind)

        await asyncio.gather(play(mine), play(theirs))
        hand_ids = [hand.hand_id for hand in await first.hands()]
        assert hand_ids == [f"{mine.id}-{number}" for number in (3, 2, 1)]
        for hand_id in hand_ids[:2]:
            proof = await first.proof(hand_id)
            verdict = mine.check_deal(proof)
            assert (verdict.status, len(verdict.board), len(proof.seeds)) == (Status.VALID, 5, 2)
            assert list(verdict.board) == (await first.hand(hand_id)).steps[-1].table.hand.board
        proof.openings[0].card = proof.openings[1].card
        assert mine.check_deal(proof).status is Status.INVALID
