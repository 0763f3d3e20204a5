"""The built client in Chromium, against a real stack. No test depends on what the cards are."""

import re
import tomllib

import pytest
from playwright.async_api import expect

from riverlog.v1.game_pb2 import ACTION_KIND_CALL, ACTION_KIND_FOLD, ACTION_KIND_RAISE
from riverlog.v1.history_pb2 import GetProofResponse
from riverlog.v1.tournament_pb2 import TournamentPlan
from riverlog_cli.local.data_dir import DataFolder
from riverlog_cli.local.secrets import read_secrets, staff_password
from tests.browser.playing import UNHURRIED_MS, Wire, heads_up
from tests.browser.visitor import PHONE
from tests.harness.waiting import eventually

MARKUP_NAME = "<img src=x onerror=f()>"
MARKUP_CHAT = '<script>f()</script><a href="//example.invalid">&amp;</a>'
MARKUP_TABLE = "<h2>Mine</h2><img src=x>"
RANKS = "High card|Pair|Two pair|Three of a kind|Straight|Flush|Full house|Four of a kind|Royal"


@pytest.fixture(scope="module")
def room(start_stack):
    clocks = ("turn_ms", "top_up_answer_ms", "top_up_hold_ms", "seat_offer_ms")
    timing = dict.fromkeys(clocks, UNHURRIED_MS) | {"hand_pause_ms": 300, "street_pause_ms": 0}
    return start_stack("--bots", 2, timing=timing, deposit_url="https://example.invalid/pay")


async def first_showing(players, part):
    async def find():
        return next(iter([player for player in players if await part(player).is_visible()]), None)

    return await eventually(find, timeout_s=45)


async def take_turn(players, *buttons):
    """Whoever is to act presses the buttons."""
    player = await first_showing(players, lambda player: player.actions)
    turn = await player.actions.element_handle()
    for name in buttons:
        await player.actions.get_by_role("button", name=re.compile(name)).first.click()
    await turn.wait_for_element_state("hidden")
    return player


async def verify(player):
    await player.button("Verify this deal").click()
    verdict = await player.dialog.get_by_role("status").get_by_role("heading").inner_text()
    await player.page.keyboard.press("Escape")
    return verdict


@pytest.mark.timeout(400)
async def test_two_players_and_a_spectator_from_the_deal_to_the_proof(visitor, room):
    an, binh, spectator = await visitor(), await visitor(), await visitor()
    players, everybody = [an, binh], [an, binh, spectator]
    await an.enter(MARKUP_NAME)
    await binh.enter("Bình")
    await spectator.enter("Chi")
    await an.create_table(MARKUP_TABLE)
    for arrival in (spectator, binh):
        await arrival.page.get_by_role("row", name=MARKUP_TABLE).get_by_role("link").click()
    await binh.sit_down()

    # Each sees only their own cards, and what people typed stays text.
    held = {player: await player.cards(".seat.own", 2) for player in players}
    await an.page.get_by_label("Say something").fill(MARKUP_CHAT)
    await an.page.keyboard.press("Enter")
    for viewer in everybody:
        chat = viewer.page.get_by_role("log", name="Chat")
        await expect(chat).to_have_text(f"{MARKUP_NAME} {MARKUP_CHAT}")
        await expect(viewer.page.get_by_label("Seat 1").locator(".name")).to_have_text(MARKUP_NAME)
        await expect(viewer.page.get_by_role("heading", level=1)).to_have_text(MARKUP_TABLE)
        await expect(viewer.page.locator("main :is(img, script, h1 h2, .chat a)")).to_have_count(0)
        await expect(viewer.page.locator(".seat .back")).to_have_count(2 if viewer in held else 4)
        assert await viewer.cards(".felt", len(held.get(viewer, []))) == held.get(viewer, [])

    # A pot-sized raise, a call, and a reload on the flop.
    await take_turn(players, "^Pot$", "^Raise to 3,000")
    await take_turn(players, "^Call 2,000")
    flop = await spectator.cards(".board", 3)
    for viewer in everybody:
        await viewer.page.reload()
        assert await viewer.cards(".board", 3) == flop
        await expect(viewer.page.locator(".pot")).to_have_text("Pot 6,000")
    for player in players:
        assert await player.cards(".seat.own", 2) == held[player]
    await expect(an.page.get_by_role("log", name="Hand log")).to_contain_text("raises to 3,000")

    # With one player sitting out no hand follows, so the showdown stays on the felt.
    await an.button("Sit out").click()
    for _ in range(6):
        await expect(an.button("I'm back")).to_be_visible()
        await take_turn(players, "^Check")
    board = await spectator.cards(".board", 5)
    for viewer in everybody:
        await expect(viewer.page.locator(".result b")).to_have_text(re.compile(RANKS))
    winner = spectator.page.locator(".winner").first.locator(".best")
    lit = await winner.or_(spectator.page.locator(".board .best")).count()
    assert lit == 5 or await spectator.page.locator(".winner").count() == 2

    # All-in until somebody has nothing left.
    await an.button("I'm back").click()
    while True:
        player = await first_showing(players, lambda p: p.actions.or_(p.button("Yes")))
        if await player.button("Yes").is_visible():
            break
        may_raise = await player.actions.locator(".presets").is_visible()
        await take_turn([player], *(["^All-in$", "^All-in ."] if may_raise else ["^(Call|Check)"]))
    prompt = player.dock
    await expect(prompt).to_contain_text("Not enough WIN. Would you like to top up?")
    await expect(prompt).to_contain_text("Wallet: 990,000 WIN")
    await expect(prompt.get_by_role("link")).to_have_attribute("href", re.compile("/pay$"))
    await expect(spectator.page.get_by_text("Out of chips")).to_be_visible()
    shown = await prompt.get_by_role("timer").inner_text()
    await expect(prompt.get_by_role("timer")).not_to_have_text(shown)
    await player.button("Yes").click()
    await player.dialog.get_by_role("textbox", name="Amount").fill("25000")
    await player.dialog.get_by_role("button", name="Top up").click()
    await expect(player.page.locator(".balance")).to_have_text("965,000 WIN")
    await expect(player.own_stack).to_have_text(re.compile("^24,(000|500)$"))

    # The first hand again: step, scrub, play and export.
    await binh.page.get_by_role("link", name="Hands").click()
    await binh.page.get_by_role("link", name="Hand #1", exact=True).click()
    caption, scrubber = binh.page.locator(".caption"), binh.page.get_by_role("slider", name="Step")
    await expect(caption).to_contain_text("Hand #1")
    assert await binh.cards(".seat.own", 2) == held[binh]
    await binh.button("Next step").click()
    await expect(caption).to_contain_text("raises to 3,000")
    await scrubber.fill("4")
    assert await binh.cards(".board", 3) == flop
    await scrubber.fill(str(int(await scrubber.get_attribute("max")) - 1))
    await binh.button("Play").click()
    await expect(caption).to_contain_text("wins")
    assert await binh.cards(".board", 5) == board
    assert tomllib.loads(await export(binh, "PHH"))["1"]["starting_stacks"] == [10_000, 10_000]
    assert "*** SHOW DOWN ***" in await export(binh, "PokerStars")

    # Bình's seed came with the buy-in, so it was in time. A damaged proof is not believed.
    assert await verify(binh) == "The deal is valid"
    await binh.page.route("**/GetProof", damage_proof)
    assert await verify(binh) == "The proof is invalid"

    # The link is no use to a spectator. An auditor sees every card, but witnessed nothing.
    await spectator.page.goto(binh.page.url)
    await expect(spectator.page.get_by_role("alert")).to_contain_text("no such finished hand")
    auditor = await visitor()
    await auditor.page.goto(binh.page.url)
    await auditor.button("Sign in").click()
    password = read_secrets(DataFolder(room.data_dir))[staff_password("auditor")]
    await auditor.submit_password("Sign in", "auditor", password)
    assert await auditor.cards(".seat", 4) == held[an] + held[binh]
    assert await verify(auditor) == "The cards match the server's own record"


async def export(player, name):
    async with player.page.expect_download() as started:
        await player.button(f"Export {name}").click()
    saved = await (await started.value).path()
    return saved.read_text()


async def damage_proof(route):
    response = await route.fetch()
    answer = GetProofResponse.FromString(await response.body())
    answer.proof.openings[0].salt = bytes(32)
    await route.fulfill(content_type="application/proto", body=answer.SerializeToString())


async def test_a_newcomer_on_a_phone_plays_the_bots_in_three_clicks(visitor, sdk):
    scout = await sdk("Scout")

    async def bots_are_seated():
        return any(t.free_seats <= 4 for t in await scout.tables("binh-dan", max_stake=500))

    await eventually(bots_are_seated)
    newcomer = await visitor(PHONE, "vi-VN")
    await newcomer.page.goto(newcomer.url)
    await newcomer.button("Vào chơi không cần đăng ký").click()
    await expect(newcomer.page.locator(".balance")).to_have_text("1.000.000 WIN")
    await newcomer.button("Chơi ngay").click()
    await expect(newcomer.page.locator(".seat .bot")).to_have_text(["Máy", "Máy"])
    await expect(newcomer.own_stack).to_be_visible()
    await expect(newcomer.page.locator(".balance")).to_have_text("950.000 WIN")
    assert await newcomer.page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


async def test_offline_and_back_misses_nothing(visitor, sdk):
    player = await visitor()
    await player.enter("An")
    table = await heads_up(player, await sdk("Bình"))
    await expect(player.button("Call any")).to_be_enabled()

    await player.page.context.set_offline(True)
    await expect(player.page.get_by_role("alert")).to_have_text("You are offline. Reconnecting…")
    await expect(player.button("Call any")).to_be_disabled()
    await table.act(ACTION_KIND_RAISE, 2_500)
    await player.page.context.set_offline(False)

    await expect(player.page.get_by_role("alert")).to_be_hidden()
    await expect(player.actions.get_by_role("button", name="Call 1,500")).to_be_enabled()
    await expect(player.page.get_by_text("Bình raises to 2,500")).to_have_count(1)

    await player.page.keyboard.press("r")
    await player.page.keyboard.type("6000\n")
    turn = await table.until(lambda table: table.turn)
    assert [a.min_amount for a in turn.actions if a.kind == ACTION_KIND_CALL] == [3_500]


async def test_commands_choices_and_tokens_outlast_the_connection(visitor, sdk):
    player, wire = await visitor(), Wire()
    await player.page.route_web_socket("**/play", wire)
    await player.page.clock.install(time="2001-01-01")
    await player.enter("An")
    table = await heads_up(player, await sdk("Bình"))
    await expect(player.page.get_by_role("timer")).to_have_text(re.compile(r"^(600|5\d\d) s"))

    # A choice in advance is shown again after a reload, and sent again under its id.
    await player.button("Call any").click()
    await eventually(lambda: wire.commands("choose_in_advance"))
    await player.page.reload()
    await expect(player.button("Call any")).to_have_attribute("aria-pressed", "true")
    await eventually(lambda: len(wire.commands("choose_in_advance")) == 2)
    assert len({command.id for command in wire.commands("choose_in_advance")}) == 1

    # The answer to a top-up is lost. Silence ends the connection, and the retry buys nothing more.
    await player.button("Top up").click()
    await player.dialog.get_by_role("textbox", name="Amount").fill("7000")
    await expect(player.dialog.get_by_role("button", name="Top up")).to_be_enabled()
    wire.losing = True
    await player.page.keyboard.press("Enter")
    await eventually(
        lambda: {c.id for c in wire.commands("top_up")} & {r.command_id for r in wire.lost}
    )
    for _ in range(2):
        await player.page.clock.fast_forward(8_000)
    await expect(player.page.get_by_role("alert")).to_contain_text("You are offline")
    wire.losing = False
    await expect(player.dialog).to_be_hidden()
    first, *retries = wire.commands("top_up")
    assert retries and all(retry == first for retry in retries)
    await expect(player.page.locator(".balance")).to_have_text("983,000 WIN")
    assert [r.watch for r in wire.sent if r.HasField("watch")][-1].after_seq > 0

    await table.act(ACTION_KIND_RAISE, 2_000)
    await expect(player.page.get_by_text("An calls 1,000")).to_be_visible()

    # Past half its life, the token is renewed.
    tokens = {request.token for request in wire.sent}
    await player.page.clock.fast_forward("08:00")
    await eventually(lambda: {request.token for request in wire.sent} - tokens)


async def test_a_private_table_opens_by_its_link_and_seats_from_its_waiting_list(visitor, sdk):
    host, friend = await visitor(), await visitor()
    await host.enter("An")
    await host.create_table("Secret", private=True)
    await host.button("Invite").click()
    link = await host.dialog.get_by_label("Link").input_value()
    code = re.fullmatch(rf"{host.url}/#/invite/(\w{{16}})", link)[1]
    await host.page.keyboard.press("Escape")
    other = await sdk("Bình")
    table = await other.watch((await other.find_invitation(code)).table_id, code)
    await table.take_seat(10_000)

    await friend.enter("Chi", f"{friend.url}/#/table/{table.id}")
    await expect(friend.page.get_by_role("alert")).to_contain_text("This table is private")
    await friend.page.goto(link)
    await friend.button("Join the waiting list").click()
    await expect(friend.dock).to_contain_text("You are number 1 on the waiting list.")

    await host.button("Leave").click()
    await host.dialog.get_by_role("button", name="Leave").click()
    await table.until(lambda table: table.turn or table.view.hand.over)
    if table.turn:
        await table.act(ACTION_KIND_FOLD)
    await expect(host.dock).to_contain_text("You have left your seat.")
    await expect(friend.dock).to_contain_text("A seat is free for you")
    await friend.sit_down()
    await friend.cards(".seat.own", 2)
    assert not [url for url in host.requested + friend.requested if code in url.split("#")[0]]


async def test_a_player_who_comes_straight_back_is_told_why_they_wait(visitor, sdk):
    player = await visitor()
    await player.enter("An")
    await player.create_table("Revisited", seats=3)
    await player.button("Leave").click()
    await expect(player.dock).to_contain_text("You have left your seat.")
    for name in ("Bình", "Chi"):
        table = await (await sdk(name)).watch(player.page.url.rsplit("/", 1)[1])
        await table.take_seat(10_000)
    await player.sit_down()
    await expect(player.dock).to_contain_text("You left this table a short while ago.")


async def test_a_sit_and_go_takes_its_cost_and_then_its_player_to_the_table(visitor, sdk):
    host, person = await sdk("Tournament host"), await visitor()
    opened = await host.tournaments.create_private(
        TournamentPlan(name="Duel", buy_in=700, max_entries=2)
    )
    await host.tournaments.enter(opened.listing.tournament_id)
    await person.enter("Duellist", f"{person.url}/#/invite/{opened.invitation_code}")
    await person.button("Enter").click()
    await expect(person.dialog).to_contain_text("play begins at once and you cannot withdraw")
    await person.button("Pay 700 WIN and enter").click()
    await expect(person.page.locator(".tournament-band")).to_contain_text("Average 3,000")
    await expect(person.page.locator(".balance")).to_have_text("999,300 WIN")
