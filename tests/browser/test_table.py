"""The table page: no input does what the player did not mean, and all of it fits the screen.

A page shares its account with an SDK client, which plays the moves that a test is not about.
That nothing was sent is shown by a later command, as the socket keeps their order.
"""

import asyncio
import re
from urllib.parse import quote

import pytest
from playwright.async_api import expect

from riverlog.v1.game_pb2 import ACTION_KIND_ALL_IN as ALL_IN
from riverlog.v1.game_pb2 import ACTION_KIND_BET as BET
from riverlog.v1.game_pb2 import ACTION_KIND_CALL as CALL
from riverlog.v1.game_pb2 import ACTION_KIND_CHECK as CHECK
from riverlog.v1.game_pb2 import ACTION_KIND_FOLD as FOLD
from riverlog.v1.game_pb2 import ACTION_KIND_RAISE as RAISE
from riverlog.v1.table_pb2 import CHOICE_CALL_ANY, CHOICE_CHECK_FOLD
from tests.browser.fingers import boxes_of, middle_of, pressing_as_it_appears, share_a_place
from tests.browser.looks import DESKTOP, SIDEWAYS, SIZES, UPRIGHT, axe_faults, layout_faults
from tests.browser.playing import UNHURRIED_MS, Wire
from tests.browser.staging import hand_in_play, open_as, operator_of, seat
from tests.harness.waiting import eventually

pytestmark = pytest.mark.long

CONTROLS = ":is(button, input, a)"
BANDS = [".table-strip", ".room-bar", ".felt-place", ".sheet", ".dock"]
DOCK_PARTS = [".dock :is(button, input, .situation)"]

# Safari's rule, which headless Chromium does not have: sound starts only within a gesture.
STRICT_AUDIO = """
    window.notes = 0;
    const inGesture = () => window.event?.isTrusted && /click|key|touchend/.test(event.type);
    window.AudioContext = class extends AudioContext {
        constructor() { super(); window.audio = this; this.runs = inGesture(); }
        get state() { return this.runs ? "running" : "suspended"; }
        resume() {
            this.runs ||= inGesture();
            return this.runs ? Promise.resolve() : new Promise(() => {});
        }
    };
    OscillatorNode.prototype.start = function () { if (this.context.runs) window.notes++; };
    OscillatorNode.prototype.stop = () => {};
"""


@pytest.fixture(scope="module")
def room(start_stack):
    clocks = ("turn_ms", "top_up_answer_ms", "top_up_hold_ms", "seat_offer_ms", "sit_out_ms")
    timing = dict.fromkeys(clocks, UNHURRIED_MS) | {"hand_pause_ms": 0, "street_pause_ms": 0}
    return start_stack(timing=timing, sign_ins_per_minute=1_000, welcome_grant=10**11)


@pytest.fixture
def page_of(visitor):
    async def look(client, table, viewport=DESKTOP, locale="en-US", script=""):
        player = await visitor(viewport, locale)
        player.wire = Wire()
        await player.page.route_web_socket("**/play", player.wire)
        await player.page.add_init_script(script)
        await open_as(player, client, f"#/table/{table.id}")
        await expect(player.dock.first).to_be_visible()
        return player

    return look


@pytest.fixture
def full_table(sdk, room):
    """Gives each player's client and table, in the order in which they act in the first hand."""

    async def deal(names, room_id="binh-dan", stake=1_000, buy_in=50_000, name=""):
        clients = await asyncio.gather(*map(sdk, names))
        first = await clients[0].create_table(room_id, stake, buy_in, name=name, seats=len(names))
        async with operator_of(room) as operator:
            await operator.set_paused(first, True)
            others = await asyncio.gather(*(seat(each, first, buy_in) for each in clients[1:]))
            await operator.set_paused(first, False)
        await hand_in_play(first)
        opener = first.view.hand.turn.seat
        players = zip(clients, [first, *others], strict=True)
        return sorted(players, key=lambda player: (player[1].own.seat - opener) % len(names))

    return deal


async def act(table, kind, amount=0):
    await table.until(lambda table: table.turn)
    await table.act(kind, amount)


async def duel(client, opponent, name="Duel", stake=1_000, stacks=(10, 50)):
    """The player is in the big blind, and it is the opponent's turn."""
    mine = await client.create_table("binh-dan", stake, stacks[0] * stake, name=name, seats=2)
    theirs = await seat(opponent, mine, stacks[1] * stake)
    await hand_in_play(mine)
    if mine.turn:
        await mine.act(FOLD)
    await theirs.until(lambda table: table.turn)
    return mine, theirs


async def lose_nearly_all(mine, theirs):
    """Whatever the cards, this leaves the player less than a big blind."""
    await act(theirs, CALL)
    await mine.until(lambda table: table.turn)
    await mine.act(RAISE, mine.seat.stack + mine.seat.bet - 100)
    await act(theirs, ALL_IN)
    await act(mine, FOLD)


def move(player, name, within=None):
    actions = (within or player.page).get_by_role("form", name="Your actions")
    return actions.get_by_role("button", name=re.compile(f"^{name}"))


async def acts_up_to(player, last):
    def kinds():
        return [command.act.kind for command in player.wire.commands("act")]

    await eventually(lambda: last in kinds())
    return kinds()


@pytest.mark.parametrize("by", ["tap", "key"])
async def test_a_double_press_on_check_plays_one_turn(by, sdk, page_of):
    an = await sdk("An")
    mine, theirs = await duel(an, await sdk("Bình"))
    await act(theirs, CALL)
    player = await page_of(an, mine)
    check = move(player, "Check")
    await expect(check).to_be_enabled()
    again = await middle_of(check) if by == "tap" else {"key": "c"}
    async with pressing_as_it_appears(player.page, ".moves button", again, "Bet"):
        await (check.click() if by == "tap" else player.page.keyboard.press("c"))
    await move(player, "Bet").click()
    assert await acts_up_to(player, BET) == [CHECK, BET]


async def test_typing_stays_typing_whatever_the_table_does(sdk, page_of):
    an = await sdk("An")
    mine, theirs = await duel(an, await sdk("Bình"))
    player = await page_of(an, mine, UPRIGHT)
    keys, chat = player.page.keyboard, player.page.get_by_label("Say something")

    # The turn comes in mid-line.
    await player.button("Chat and hand log").click()
    await chat.press_sequentially("ni")
    await act(theirs, CALL)
    await expect(move(player, "Check")).to_be_enabled()
    await keys.type("ce fold")
    await expect(chat).to_have_value("nice fold")

    # The amount's field goes with its turn, and the next turn is there for the letters to land on.
    await keys.press("Escape")
    await keys.press("r")
    await expect(player.actions.get_by_role("textbox")).to_be_focused()
    await act(mine, CHECK)
    await expect(move(player, "Bet")).to_be_enabled()
    await keys.type("cf")
    await keys.press("Escape")
    await keys.press("r")
    await keys.type(f"{mine.seat.stack - 100}\n")
    assert await acts_up_to(player, BET) == [BET]

    # The top-up question takes neither a space nor Enter, and the field outlasts the seat.
    await chat.fill("oh")
    await act(theirs, ALL_IN)
    await act(mine, FOLD)
    await expect(player.button("Yes")).to_be_enabled()
    await keys.type(" no\nbye")
    await expect(player.page.get_by_role("log", name="Chat")).to_have_text("An oh no")
    assert player.wire.commands("answer_top_up") == []
    await mine.answer_top_up(False)
    await expect(player.dock).to_contain_text("You are watching")
    await expect(chat).to_be_focused()


async def test_the_seat_the_turn_and_choices_in_advance_share_no_place(sdk, page_of):
    an = await sdk("An")
    mine, theirs = await duel(an, await sdk("Bình"))
    player = await page_of(an, mine)
    bar = player.page.locator(".room-bar button")
    await expect(player.button("Call any")).to_be_visible()
    bar_before = await boxes_of(bar)
    await mine.sit_out()
    await expect(player.button("I'm back")).to_be_visible()
    assert await boxes_of(bar) == bar_before

    async def at_each_size(controls):
        boxes = []
        for size in SIZES:
            await player.page.set_viewport_size(size)
            boxes.append(await boxes_of(controls))
        return boxes

    back = await at_each_size(player.button("I'm back"))
    advance = await at_each_size(player.page.locator(".advance button"))
    await act(theirs, CALL)
    await expect(player.actions).to_be_visible()
    turn = await at_each_size(player.actions.locator(CONTROLS))
    for one, other in [(back, turn), (advance, turn), (back, advance)]:
        assert not any(map(share_a_place, one, other))

    # Nor does the notice of a lost connection move or cover anything.
    controls = player.page.locator(f":is(.room-bar, .dock, .table-strip) {CONTROLS}")
    before = await at_each_size(controls)
    await player.page.context.set_offline(True)
    notice = player.page.get_by_role("alert")
    await expect(notice).to_contain_text("You are offline")
    assert await at_each_size(controls) == before
    assert not any(map(share_a_place, before, await at_each_size(notice)))


async def test_a_press_meant_for_one_price_never_agrees_to_another(full_table, page_of):
    (_, first), (_, second), (_, third), (client, mine) = await full_table(["A1", "B2", "C3", "D4"])
    player = await page_of(client, mine)
    page, fold = player.page, player.button("Check / fold")
    await expect(player.button("Check")).to_be_enabled()
    check_was_at, fold_was_at = await middle_of(player.button("Check")), await middle_of(fold)

    async with pressing_as_it_appears(page, ".advance button", check_was_at, "Call 1,000"):
        await act(first, RAISE, 2_000)
    await expect(player.button("Call 1,000")).to_be_enabled()
    assert player.wire.commands("choose_in_advance") == []
    assert await middle_of(fold) == fold_was_at
    call_is_at = await middle_of(player.button("Call 1,000"))
    assert call_is_at != check_was_at

    # A slow press begins at the old price, and ends when the new one can be agreed to.
    await page.mouse.move(**call_is_at)
    await page.mouse.down()
    await act(second, RAISE, 6_000)
    await expect(player.button("Call 5,000")).to_be_enabled()
    await page.mouse.up()
    await fold.click()
    await eventually(lambda: player.wire.commands("choose_in_advance"))
    chosen = [each.choose_in_advance.choice for each in player.wire.commands("choose_in_advance")]
    assert chosen == [CHOICE_CHECK_FOLD]
    await act(third, FOLD)
    await mine.until(lambda table: table.seat.folded)


async def test_a_choice_that_can_still_be_played_is_shown_on_every_page(sdk, page_of):
    an = await sdk("An")
    mine, _ = await duel(an, await sdk("Bình"))
    player = await page_of(an, mine, UPRIGHT)
    call_any = player.button("Call any")
    await call_any.click()
    await expect(call_any).to_have_attribute("aria-pressed", "true")
    sent = await eventually(lambda: player.wire.commands("choose_in_advance"))
    assert sent[0].choose_in_advance.choice == CHOICE_CALL_ANY

    player.wire.swallowing = True
    await call_any.click()
    await expect(call_any).to_have_attribute("aria-pressed", "mixed")
    await expect(player.dock.get_by_role("status")).to_have_text("“Call any” may still be played")
    assert await axe_faults(player.page) == []
    await player.page.get_by_role("link", name="Back to the lobby").click()
    await expect(player.page.get_by_role("navigation", name="Your tables")).to_contain_text(
        "Call any"
    )


async def test_a_held_seat_blocks_nothing_and_is_given_up_only_on_purpose(sdk, page_of):
    an = await sdk("An")
    mine, theirs = await duel(an, await sdk("Bình"))
    player = await page_of(an, mine)
    page = player.page
    await lose_nearly_all(mine, theirs)
    await player.button("Yes").click()
    await expect(player.dialog).to_be_visible()
    await expect(page.locator("dialog:modal")).to_have_count(0)
    await player.dialog.get_by_role("button", name="Close").click()
    await player.button("Buy chips").click()
    await page.keyboard.press("Escape")
    await player.button("Buy chips").click()
    await page.get_by_role("banner").get_by_role("link", name="Wallet").click()

    # A modal dialog shows the clock, and the way back.
    await player.button("Account").click()
    call = player.dialog.get_by_role("link", name="Your turn Duel")
    await expect(call.get_by_role("timer")).to_be_in_viewport()
    assert await layout_faults(page) + await axe_faults(page) == []
    await call.click()
    await expect(player.dock).to_contain_text("Your seat is held")
    await player.button("Leave the seat").click()
    await expect(player.dock).to_contain_text("You did not top up.")
    answers = [command.answer_top_up.yes for command in player.wire.commands("answer_top_up")]
    assert answers == [True, False]


async def test_a_double_tap_neither_passes_a_dialog_nor_falls_through_one(sdk, page_of):
    an = await sdk("An")
    mine, theirs = await duel(an, await sdk("Bình"))
    await act(theirs, CALL)
    player = await page_of(an, mine)
    page, confirm = player.page, player.dialog.get_by_role("button", name="Leave")
    leave = page.locator(".room-bar").get_by_role("button", name="Leave")
    await leave.click()
    confirm_is_at = await middle_of(confirm)
    await page.keyboard.press("Escape")
    async with pressing_as_it_appears(page, "dialog", confirm_is_at):
        await leave.click()
    await expect(confirm).to_be_enabled()
    await page.keyboard.press("Escape")

    fold_is_at = await middle_of(move(player, "Fold"))
    await player.button("Account").click()
    async with pressing_as_it_appears(page, "body:not(:has(dialog))", fold_is_at):
        await player.dialog.get_by_role("button", name="Close").click()
    await move(player, "Check").click()
    assert await acts_up_to(player, CHECK) == [CHECK]
    assert player.wire.commands("leave") == []


async def test_the_chime_sounds_after_a_reload_and_after_a_suspension(sdk, page_of):
    an = await sdk("An")
    mine, theirs = await duel(an, await sdk("Bình"))
    player = await page_of(an, mine, script=STRICT_AUDIO)
    page, title = player.page, player.page.get_by_role("heading", level=1)
    await page.reload()
    await title.click()
    await act(theirs, CALL)
    await eventually(lambda: page.evaluate("notes == 2"))
    await page.evaluate("audio.runs = false")
    await title.click()
    await act(mine, CHECK)
    await eventually(lambda: page.evaluate("notes == 4"))


async def test_a_move_waits_for_the_hand_and_explains_a_refusal(sdk, page_of):
    an, host = await sdk("An"), await sdk("Chi")
    mine, theirs = await duel(an, await sdk("Bình"), stake=1_200)
    wanted = await host.create_table("binh-dan", 2_000, 20_000, name="Wanted", seats=2)
    player = await page_of(an, mine)
    page, submit = player.page, player.button("Move")
    await player.button("Move table").click()
    await expect(player.dialog).to_contain_text("your hand is folded")
    await player.dialog.get_by_label("Move to").select_option(wanted.id)

    # Refused at once, the player keeps the seat.
    await seat(await sdk("Dung"), wanted, 20_000)
    await submit.click()
    await expect(player.dialog.get_by_role("alert")).to_have_text("The table is full.")

    # Refused after the wait, the player is told where the chips are.
    secret = await host.create_table(
        "binh-dan", 1_200, 12_000, name="Secret", private=True, seats=2
    )
    await player.dialog.get_by_label("Move to").select_option(
        label="A private table, by invitation"
    )
    await player.dialog.get_by_role("textbox", name="Invitation").fill(secret.invitation_code)
    await submit.click()
    await expect(player.dock).to_contain_text("You move when this hand ends.")
    await expect(player.dialog).to_be_hidden()
    await seat(await sdk("Giang"), secret, 12_000)
    await act(theirs, FOLD)
    await expect(page.get_by_role("alert")).to_have_text(
        "You could not be moved. The table is full."
        " You have given up your seat here, and its chips go to your wallet."
    )
    assert await axe_faults(page) == []


async def test_a_code_survives_every_way_to_a_private_table(sdk, page_of, visitor):
    an, host = await sdk("An"), await sdk("Chi")
    secret = await host.create_table("binh-dan", 1_400, 14_000, name="Secret", private=True)
    await secret.sit_out()
    code = secret.invitation_code
    start = await an.create_table("binh-dan", 1_400, 14_000, name="Start")
    player = await page_of(an, start)
    page, title = player.page, player.page.get_by_role("heading", level=1)

    # By a move to any table, and on from there by the invitation.
    await player.button("Move table").click()
    await player.button("Move").click()
    await expect(title).not_to_have_text("Start")
    await player.button("Move table").click()
    await player.dialog.get_by_label("Move to").select_option(
        label="A private table, by invitation"
    )
    await player.dialog.get_by_role("textbox", name="Invitation").fill(f" {code.upper()} ")
    await player.button("Move").click()
    await expect(title).to_have_text("Secret")

    # Back from the wallet by the list; then with no seat, through a reload.
    await page.get_by_role("banner").get_by_role("link", name="Wallet").click()
    await expect(title).to_have_text("Wallet")
    own_tables = page.get_by_role("navigation", name="Your tables").get_by_role("link")
    await expect(own_tables).to_have_text([re.compile("^Secret")])
    await own_tables.click()
    await player.button("Leave").click()
    await expect(player.dock).to_contain_text("You have left your seat.")
    await page.reload()
    await player.button("Invite").click()
    await expect(player.dialog.get_by_label("Link")).to_have_value(f"{player.url}/#/invite/{code}")
    await page.keyboard.press("Escape")
    await player.dock.get_by_role("button", name="Sit down").click()
    await player.dialog.get_by_role("button", name="Sit down").click()
    await expect(player.own_stack).to_be_visible()

    # A mangled link, opened by somebody who must first come in.
    friend = await visitor()
    mangled = quote(f"/table/{secret.id}/ {code[:8].upper()} {code[8:]}.", safe="")
    await friend.page.goto(f"{friend.url}/#{mangled}?from=chat")
    await friend.button("Play as a guest").click()
    await expect(friend.page.get_by_role("heading", level=1)).to_have_text("Secret")


async def test_four_tables_keep_their_places_and_the_keys_go_to_one(sdk, page_of):
    an, binh = await sdk("An"), await sdk("Bình")
    games = {name: await duel(an, binh, name) for name in ("One", "Two", "Three")}
    player = await page_of(an, games["One"][0])
    page = player.page
    tiles = {name: page.get_by_role("region", name=name, exact=True) for name in [*games, "Four"]}

    async def places(*names):
        return [await boxes_of(tiles[name].locator(".dock")) for name in names]

    await expect(player.dock).to_have_count(3)
    before = await places("One", "Two", "Three")
    games["Four"] = await duel(an, binh, "Four")
    await expect(player.dock).to_have_count(4)

    # A turn does not draw the keys to its table.
    await act(games["Two"][1], CALL)
    await expect(move(player, "Fold", tiles["Two"])).to_be_enabled()
    await page.keyboard.press("f")
    await act(games["One"][1], CALL)
    await expect(move(player, "Fold", tiles["One"])).to_be_enabled()
    await expect(page.locator(".tile[aria-current=true] h1")).to_have_text("One")
    assert await layout_faults(page, apart=BANDS) + await axe_faults(page) == []
    await page.keyboard.press("c")
    assert await acts_up_to(player, CHECK) == [CHECK]
    assert player.wire.commands("act")[0].table_id == games["One"][0].id

    # One table's dialog leaves the others playable.
    await tiles["Three"].get_by_role("button", name="Table menu").click()
    await move(player, "Raise", tiles["Two"]).click()
    await games["Two"][1].until(lambda table: table.turn)
    await expect(page.locator(".tile[aria-current=true] h1")).to_have_text("Two")

    await games["Four"][0].leave()
    await act(games["Four"][1], FOLD)
    await tiles["Four"].get_by_role("button", name="Stop watching").click()
    await expect(player.dock).to_have_count(3)
    assert await places("One", "Two", "Three") == before
    await page.reload()
    await expect(player.dock).to_have_count(3)
    assert await places("One", "Two", "Three") == before

    await page.keyboard.press("1")
    await expect(page.locator(".tile[aria-current=true] h1")).to_have_text("One")
    await tiles["Three"].get_by_role("button", name="Show this table alone").click()
    await expect(page.get_by_role("heading", level=1)).to_have_text(["Three"])
    await player.button("Side by side").click()
    await expect(player.dock).to_have_count(3)


async def test_the_longest_names_and_amounts_fit_in_both_languages(full_table, page_of):
    names = [f"{'W' * 23}{number}" for number in range(9)]
    players = await full_table(names, "vip", 5_000_000, 10**9, "W" * 40)
    (_, opener), (_, raiser), (client, mine), *rest = players
    await act(opener, RAISE, 444_444_444)
    viewers = [await page_of(client, mine, UPRIGHT, locale) for locale in ("en-US", "vi-VN")]
    faults = []

    async def look(state, shown, *presses):
        async def look_at(viewer, language):
            page = viewer.page
            await page.set_viewport_size(UPRIGHT)
            for selector in presses:
                await page.locator(selector).click()
            await expect(page.locator(shown).first).to_be_visible()
            await expect(page.locator("[aria-disabled]")).to_have_count(0)
            found = await axe_faults(page) if language == "en" else []
            for size in (UPRIGHT, SIDEWAYS, DESKTOP):
                await page.set_viewport_size(size)
                for apart in (BANDS[:3] + BANDS[4:], BANDS[:2] + BANDS[3:] + DOCK_PARTS):
                    found += await layout_faults(page, apart=apart, ignore=".stage")
            faults.extend(f"{state}, {language}: {fault}" for fault in set(found))

        await asyncio.gather(*map(look_at, viewers, ("en", "vi")))

    menu, panel, close = ".room-bar > button:last-child", ".panel-toggle", ".dismiss"
    await look("waiting", ".advance")
    await act(raiser, CALL)
    await look("turn and panel", ".side", panel)
    await look("menu", ".sheet .table-buttons", panel, menu)
    await look("move", ".sheet select", ".sheet .table-buttons > :nth-child(4)")
    await act(mine, RAISE, 10**9 - 1_000)
    await act(rest[0][1], ALL_IN)
    for _, table in [*rest[1:], *players[:2]]:
        await act(table, FOLD)
    await act(mine, FOLD)
    await look("question", ".situation.urgent", close)
    await mine.answer_top_up(True)
    for viewer in viewers:
        await expect(viewer.dock).to_contain_text(re.compile("is held|giữ ghế"))
    await look("hold", ".sheet .amount-input", ".seat-bar .into button")
    await mine.answer_top_up(False)
    await look("watching", ".situation:not(.urgent)")
    assert faults == []
