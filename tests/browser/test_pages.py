"""The pages around the table: lobby, wallet, hands and replayer. They share a stack for speed.

Only the test of "Play now" opens tables at the stakes that its buy-in reaches.
"""

import re
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from playwright.async_api import expect

from riverlog.client import Client
from riverlog.v1.game_pb2 import (
    ACTION_KIND_ALL_IN,
    ACTION_KIND_CALL,
    ACTION_KIND_CHECK,
    ACTION_KIND_FOLD,
)
from riverlog.v1.history_pb2 import GetProofResponse
from riverlog.v1.table_pb2 import PlayRequest, PlayResponse
from riverlog_cli.local.data_dir import DataFolder
from riverlog_cli.local.secrets import read_secrets, staff_password
from tests.browser.looks import DESKTOP, SIDEWAYS, UPRIGHT, axe_faults, layout_faults
from tests.browser.playing import UNHURRIED_MS
from tests.browser.staging import hand_in_play, open_as, operator_of, play_last_hand, seat
from tests.harness.waiting import eventually

pytestmark = pytest.mark.long

STAKE, BUY_IN = 10_000, 100_000
ZONE = "Asia/Tokyo"
SIZES = {"en": (DESKTOP, SIDEWAYS, UPRIGHT), "vi": (UPRIGHT, SIDEWAYS, DESKTOP)}


@pytest.fixture(scope="module")
def room(start_stack):
    timing = dict.fromkeys(("turn_ms", "top_up_answer_ms"), UNHURRIED_MS)
    timing |= {"hand_pause_ms": 0, "street_pause_ms": 0}
    return start_stack(timing=timing, sign_ins_per_minute=1_000)


@pytest.fixture(scope="module")
async def operator(room):
    async with operator_of(room) as signed_in:
        yield signed_in


@pytest.fixture(scope="module")
async def auditor(room):
    async with Client(room.grpc_address) as client:
        await client.sign_in("auditor", auditors_password(room))
        yield client


def auditors_password(room):
    return read_secrets(DataFolder(room.data_dir))[staff_password("auditor")]


async def heads_up(first, second, stake=STAKE, **options):
    table = await first.create_table("binh-dan", stake, 10 * stake, **options)
    return [table, await seat(second, table, 10 * stake)]


async def test_play_now_finds_the_table_that_deals_and_then_only_leads_back(visitor, sdk, operator):
    an, binh, newcomer = await sdk("An"), await sdk("Bình"), await sdk("Chi")
    await an.create_table("binh-dan", 500, 5_000, name="Idle")
    paused, _ = await heads_up(an, binh, 500, name="Paused")
    await operator.set_paused(paused, True)
    dealing, _ = await heads_up(an, binh, 1_000, name="Lively")
    player = await open_as(await visitor(), newcomer)
    await expect(player.page.get_by_role("row", name="Lively")).to_contain_text("Dealing")
    await expect(player.page.locator(".hero")).to_contain_text("Buy-in 50,000 WIN")
    await player.button("Play now").dblclick()
    await expect(player.page).to_have_url(re.compile(dealing.id))

    # With a silent stream, the page has not been told of the seat.
    await player.page.route_web_socket("**/play", lambda socket: None)
    await open_as(player, newcomer)
    await player.button("Play now").click()
    await expect(player.page).to_have_url(re.compile(dealing.id))
    assert len([url for url in player.requested if url.endswith("/QuickSeat")]) == 1
    assert (await newcomer.balance()).available == 950_000


async def test_nothing_in_the_lobby_moves_when_tables_and_seats_come_and_go(visitor, sdk, operator):
    host, own = await sdk("An"), await sdk("Bình")
    first, *_ = [
        await host.create_table("binh-dan", stake, 10 * stake, name=name)
        for name, stake in (("Closing", 20_000), ("Staying", 30_000))
    ]
    player = await open_as(await visitor(UPRIGHT), own)
    row = player.page.get_by_role("row", name="Staying")
    controls = [player.button("Play now"), player.button("Account"), row.get_by_role("link")]
    await expect(row).to_be_visible()
    await player.page.evaluate("document.fonts.ready")
    before = [await control.bounding_box() for control in controls]

    await own.create_table("binh-dan", STAKE, BUY_IN, name="Cheaper")
    await expect(player.page.get_by_role("row", name="Cheaper")).to_contain_text("Return")
    await expect(player.page.locator(".hero")).to_contain_text("with no new buy-in")
    assert [await control.bounding_box() for control in controls] == before
    await operator.close(first)
    await expect(player.page.get_by_role("row", name="Closing")).to_contain_text("Closed")
    assert [await control.bounding_box() for control in controls] == before


async def test_an_invitation_reaches_its_table_however_it_was_passed_on(visitor, sdk):
    host = await sdk("An")
    table = await host.create_table("binh-dan", STAKE, BUY_IN, name="Secret", private=True)
    player, code = await visitor(), table.invitation_code
    title = player.page.get_by_role("heading", name="Secret")
    await player.enter("Bình", f"{player.url}/#/invite/%20{code.upper()}).")
    await expect(title).to_be_visible()

    field = player.page.get_by_label("Invitation code or link")
    for pasted in (
        f" {code[:8].upper()} {code[8:]} ",
        f"Table #1 at nine ({player.url}/#/invite/{code}), see you there!",
        f"{player.url}/%23/table/{table.id}/{code}",
        f"Mã bàn là {code}.",
    ):
        await player.page.goto(f"{player.url}/#/")
        await field.fill(pasted)
        await field.press("Enter")
        await expect(player.page).to_have_url(f"{player.url}/#/table/{table.id}/{code}")
        await expect(title).to_be_visible()

    await player.page.goto(f"{player.url}/#/")
    await field.fill(code[:-1])
    await field.press("Enter")
    await expect(player.page.locator(".notice")).to_contain_text("No table has that invitation")
    await expect(field).to_have_value(code[:-1])


async def test_the_open_wallet_follows_a_sitting_and_keeps_the_readers_place(
    visitor, sdk, operator
):
    own, other = await sdk("An"), await sdk("Bình")
    for _ in range(70):
        await operator.deposit(own, 1)
    player = await open_as(await visitor(), own, "#/wallet")
    rows, figures = player.page.locator("tbody tr"), player.page.locator(".figures dd")
    await player.button("Show more").click()
    await expect(rows).to_have_count(71)
    await rows.last.scroll_into_view_if_needed()
    place = await rows.last.bounding_box()

    tables = await heads_up(own, other)
    await expect(figures).to_have_text(["900,070 WIN", "100,000 WIN"])
    voided = await hand_in_play(tables[0])
    await operator.void(voided)
    await tables[0].until(lambda table: table.view.hand.hand_id != voided)
    await play_last_hand(tables, ACTION_KIND_FOLD)
    stack = tables[0].seat.stack
    assert stack != BUY_IN
    await expect(figures).to_have_text(["900,070 WIN", f"{stack:,} WIN"])
    await tables[0].leave()
    await expect(figures).to_have_text([f"{900_070 + stack:,} WIN", "0 WIN"])
    await expect(rows).to_have_count(74)
    assert await rows.last.bounding_box() == pytest.approx(place, abs=2)

    # The voided hand has no link.
    await player.page.get_by_role("link", name="Replay").click()
    await expect(player.page.locator(".caption")).to_contain_text("Hand #2")
    await player.page.goto(f"{player.url}/#/hand/{voided}")
    await expect(player.page.get_by_role("alert")).to_contain_text("was voided, has no replay")


async def open_and_send_seed(device, client, table):
    """Returns once the table has answered the seed."""
    seeds, answered = set(), set()

    def sent(frame):
        command = PlayRequest.FromString(frame).command
        if command.HasField("seed"):
            seeds.add(command.id)

    def listen(socket):
        socket.on("framesent", sent)
        socket.on(
            "framereceived",
            lambda frame: answered.update(
                result.command_id for result in PlayResponse.FromString(frame).results
            ),
        )

    device.page.on("websocket", listen)
    await open_as(device, client, f"#/table/{table.id}")
    await eventually(lambda: seeds & answered, timeout_s=45)


async def verdict_of(device, hand_id):
    await device.page.goto(f"{device.url}/#/hand/{hand_id}")
    await device.button("Verify this deal").click()
    return await device.dialog.get_by_role("status").get_by_role("heading").inner_text()


async def damage_proof(route):
    answer = GetProofResponse.FromString(await (await route.fetch()).body())
    answer.proof.openings[0].salt = bytes(32)
    await route.fulfill(content_type="application/proto", body=answer.SerializeToString())


async def test_one_deal_is_replayed_and_checked_on_three_devices(visitor, sdk, room):
    first, second, third = await visitor(), await visitor(), await visitor()
    async with Client(room.grpc_address, send_seeds=False) as own:
        await own.register("Three devices", "long enough")
        table = await own.create_table("binh-dan", STAKE, BUY_IN)
        for device in (first, second):
            await open_and_send_seed(device, own, table)
        tables = [table, await seat(await sdk("Bình"), table, BUY_IN)]
        hand_id = await play_last_hand(tables, ACTION_KIND_ALL_IN, ACTION_KIND_CALL)
        await open_as(third, own, f"#/hand/{hand_id}")
        held = {each.seat: list(each.cards) for each in (await own.hand(hand_id)).hole_cards}

    # An all-in shows both hands. Until that step, the other's is nowhere on the page.
    caption = third.page.locator(".caption")
    for step in range(1, 20):
        await expect(third.page.locator(".replay-scrub")).to_contain_text(f"{step} /")
        if "Bình shows" in await caption.inner_text():
            break
        await expect(third.page.locator(f"[data-card='{held[2][0]}']")).to_have_count(0)
        await third.button("Next step").click()
    assert await third.cards(".seat", 4) == held[1] + held[2]

    assert await verdict_of(first, hand_id) == "The deal is valid"
    assert await verdict_of(second, hand_id) == "The cards match, with a seed from another device"
    seed = await first.dialog.locator("dt:text-is('Your seed') + dd").inner_text()
    assert await verdict_of(third, hand_id) == "The cards match the server's own record"
    await expect(third.dialog).to_contain_text("cannot showThat the deck was fixed before the deal")
    await expect(third.dialog).to_contain_text(f"Seat 1: {seed}")
    await third.page.keyboard.press("Escape")
    await third.page.route("**/GetProof", damage_proof)
    assert await verdict_of(third, hand_id) == "The proof is invalid"


async def test_an_auditor_follows_a_complaint_by_name_and_time(visitor, sdk, auditor):
    bystander = await sdk("Bystander")
    for name in ("Somebody else", "Đặng Thu"):
        tables = await heads_up(await sdk(name), bystander)
        hand_id = await play_last_hand(tables, ACTION_KIND_FOLD)
    ended_ms = (await auditor.hand(hand_id)).summary.ended_ms
    ended = datetime.fromtimestamp(ended_ms / 1_000, ZoneInfo(ZONE))
    that_minute, the_next = (f"{ended + timedelta(minutes=n):%Y-%m-%dT%H:%M}" for n in (0, 1))

    staff = await visitor()
    devtools = await staff.page.context.new_cdp_session(staff.page)
    await devtools.send("Emulation.setTimezoneOverride", {"timezoneId": ZONE})
    await open_as(staff, auditor, "#/hands")
    rows = staff.page.locator("tbody tr")

    def field(name):
        return staff.page.get_by_label(name, exact=True)

    await expect(staff.page.get_by_text(f"Times are in {ZONE} (GMT+9)")).to_be_visible()
    await field("Player name").fill("dang thu")
    async with staff.page.expect_download() as started:
        await staff.button("Export PHH").click()
    exported = (await (await started.value).path()).read_text()
    assert "Đặng Thu" in exported and "Somebody else" not in exported

    await field("From").fill(the_next)
    await staff.button("Search").click()
    await expect(staff.page.get_by_text("No hand fits.")).to_be_visible()
    await field("From").fill(that_minute)
    await field("To").fill(that_minute)
    await staff.button("Search").click()
    await rows.get_by_role("link").click()

    await staff.cards(".seat", 4)
    await field("Show all hole cards").uncheck()
    await staff.cards(".seat", 0)
    await staff.page.get_by_role("main").get_by_role("link", name="Hands").click()
    await expect(field("To")).to_have_value(that_minute)
    await expect(rows).to_have_text([re.compile("Đặng Thu")])


async def faults_of(visitor, scene, shown):
    """In both languages, at each size. axe-core is slow, so it gets one size in each language."""
    page, faults = visitor.page, []
    await expect(page.locator(shown).first).to_be_visible()
    apart = [".header > :not(dialog)", ".replay > :not(dialog)", ".welcome > *", ".page > *"]
    for language, sizes in SIZES.items():
        await expect(page.locator("html")).to_have_attribute("lang", language)
        for size in sizes:
            await page.set_viewport_size(size)
            found = await layout_faults(page, apart=apart)
            if size is sizes[-1]:
                # axe-core passes over controls that are still guarded.
                await page.wait_for_function("() => !document.querySelector('[aria-disabled]')")
                found += await axe_faults(page)
            faults += [f"{scene}, {language}, {size['width']}: {fault}" for fault in found]
        # The switch may lie behind a dialog.
        await page.locator(".language").first.dispatch_event("click")
    return faults


async def test_every_page_and_dialog_fits_with_the_longest_names_and_amounts(
    visitor, sdk, operator, auditor, room
):
    clients = [await sdk(f"{'W' * 23}{number}") for number in range(9)]
    own, stake = clients[0], 5_000_000
    for client in clients:
        await operator.deposit(client, 10**15 if client is own else 200 * stake)
    table = await own.create_table("vip", stake, 200 * stake, name="W" * 40)
    await operator.set_paused(table, True)
    tables = [table, *[await seat(client, table, 200 * stake) for client in clients[1:]]]
    await operator.set_paused(table, False)
    kinds = ACTION_KIND_ALL_IN, ACTION_KIND_CALL, ACTION_KIND_CHECK
    hand_id = await play_last_hand(tables, *kinds)
    await own.hand(hand_id)

    player, faults = await visitor(), []
    page = player.page

    async def look(scene, shown, *taps, path=None):
        if path:
            await page.goto(f"{player.url}/{path}")
        for tap in taps:
            await (player.button(tap) if isinstance(tap, str) else tap).click()
        faults.extend(await faults_of(player, scene, shown))

    await look("welcome", "form", path="#/")
    await open_as(player, own)
    await look("lobby", ".table-list th:has-text('WWW')", page.get_by_role("button", name="VIP"))
    await look("quick seat", "dialog", "Quick seat")
    await look("new table", "dialog select", "Close", "Create a table")
    await page.keyboard.press("Escape")
    await look("wallet", ".statement", path="#/wallet")
    await look("hands", "tbody a", path="#/hands")
    await look("no such hand", "[role=alert]", path=f"#/hand/{table.id}-9")
    await look("replay", ".caption .winnings", "Last step", path=f"#/hand/{hand_id}")
    await look("verdict", ".left-out", "Verify this deal")
    await look("link", "dialog input", "Close", "Link")
    await page.keyboard.press("Escape")
    await look("guest's account", "dialog form", "Account", path="#/hands")
    await look("guest signs in", "dialog .caution", "I have an account")
    await look("deleting", ".destructive", "Close", "Account", "Delete account")
    await look("signing out", "dialog .caution", "Close", "Account", "Sign out")
    await look("kept guest", ".go-on", page.get_by_label("Let the clocks"), "Sign out anyway")
    await look("registering", "[type=password]", "Register")
    await open_as(player, auditor, "#/hands")
    await look("search", ".search ~ * tbody")
    await look("account", "dialog", "Account")
    await player.button("Change password").click()
    await page.get_by_label("Current password").fill(auditors_password(room))
    for field in await page.get_by_label("New password").all():
        await field.fill("password1")
    weak = "[role=alert]:has-text('too easy to guess for staff')"
    await look("new password", weak, "Change password")
    await page.keyboard.press("Escape")
    await page.goto(f"{player.url}/#/hand/{hand_id}")
    await page.set_viewport_size(UPRIGHT)
    await look("replay's menu", "dialog", "More for this hand")
    assert not faults, "\n".join(faults)
