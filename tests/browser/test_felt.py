"""The felt fits any box from 330 by 230 up: nothing on it is covered, cut off or too small."""

import asyncio

import pytest
from playwright.async_api import expect

from riverlog.v1.game_pb2 import ACTION_KIND_ALL_IN, ACTION_KIND_CALL, ACTION_KIND_FOLD
from tests.browser import scenes
from tests.browser.looks import SIZES, axe_faults, layout_faults
from tests.browser.playing import UNHURRIED_MS

pytestmark = pytest.mark.long

# The smallest box, phones, both sides of each change of plan, and extremes of shape.
BOXES = [
    *[(330, 230), (356, 350), (356, 480), (480, 290), (345, 299), (345, 301)],
    *[(779, 600), (1200, 459), (780, 460), (780, 1000), (1600, 900)],
]
TIGHTEST_BOXES = [(330, 230), (345, 301), (780, 460)]
PARTS = [
    *[".plate", ".free-seat", ".hole", ".tag", ".bet", ".dealer"],
    *[".pot", ".board", ".pots li", ".result"],
]
MIN_PX = {".stack": 10, ".pot b": 10, ".bet": 9, ".name": 9, ".tag": 8.5, ".pots b": 8.5}
MIN_PX |= {".hole b": 12, ".own .hole b": 17, ".board b": 16}

# The button may be at any seat, so each gets a copy.
PUT_IN_BOX = """(stage, [width, height]) => {
    stage.style.cssText = `position: fixed; top: 0; left: 0; z-index: 99; margin: 0;
        width: ${width}px; height: ${height}px; background: var(--night)`;
    const button = stage.querySelector(".dealer");
    for (const plate of button ? stage.querySelectorAll(".plate:not(:has(.dealer))") : []) {
        plate.append(Object.assign(button.cloneNode(true), {slot: "copy"}));
    }
}"""
REMOVE_COPIES = "copies => copies.forEach(copy => copy.remove())"
STRAYS_AND_SPECKS = """(stage, [parts, minPx]) => {
    const frame = stage.getBoundingClientRect();
    const all = selector => [...stage.querySelectorAll(selector)];
    const strays = all(parts.join()).filter(part => {
        const {left, right, top, bottom} = part.getBoundingClientRect();
        return Math.max(
            frame.left - left, right - frame.right, frame.top - top, bottom - frame.bottom) > 1;
    });
    const specks = Object.entries(minPx).filter(([selector, px]) =>
        all(selector).some(part => parseFloat(getComputedStyle(part).fontSize) < px - 0.01));
    return [
        ...strays.map(part => `${part.className} leaves the stage`),
        ...specks.map(([selector]) => `${selector} is too small`),
    ];
}"""


@pytest.fixture(scope="module")
def room(start_stack):
    clocks = dict.fromkeys(("turn_ms", "top_up_answer_ms"), UNHURRIED_MS)
    return start_stack(timing=clocks | {"hand_pause_ms": 0, "street_pause_ms": 0})


async def felt_faults(page):
    faults = await layout_faults(page, apart=PARTS, within=".stage")
    return faults + await page.locator(".stage").evaluate(STRAYS_AND_SPECKS, [PARTS, MIN_PX])


async def faults_in_boxes(projector, scene, boxes):
    page, faults = projector.page, []
    await projector.show(scene)
    for box in boxes:
        await page.locator(".stage").evaluate(PUT_IN_BOX, box)
        faults += [f"{box}: {fault}" for fault in await felt_faults(page)]
    await page.locator("[slot=copy]").evaluate_all(REMOVE_COPIES)
    return faults


async def arrive_at(person, table):
    """As a guest, whatever the language."""
    await person.page.goto(f"{person.url}/#/table/{table.id}")
    await person.page.locator("form button.primary").click()
    await expect(person.page.locator(".seat").first).to_be_visible()


@pytest.fixture
async def projector(visitor, sdk):
    async def start(locale):
        table = await (await sdk("Host")).create_table("binh-dan", 1_000, 10_000)
        person = await visitor({"width": 1600, "height": 1000}, locale)
        started = scenes.Projector(person.page)
        await person.page.route_web_socket("**/play", started.connect)
        await arrive_at(person, table)
        return started

    return start


@pytest.mark.parametrize(("locale", "boxes"), [("vi-VN", BOXES), ("en-US", TIGHTEST_BOXES)])
async def test_nine_seats_at_their_fullest_fit_every_box(projector, locale, boxes):
    shown = await projector(locale)
    in_play = (scenes.betting, scenes.audited, scenes.showdown)
    for scene in (*in_play, scenes.voided, *map(scenes.omaha, in_play)):
        assert await faults_in_boxes(shown, scene(9), boxes) == [], scene.__name__
        assert await axe_faults(shown.page, ".stage") == [], scene.__name__


async def test_fewer_seats_fit_too(projector):
    shown = await projector("vi-VN")
    for seats in range(2, 9):
        scene = scenes.betting(seats, pots=2)
        assert await faults_in_boxes(shown, scene, TIGHTEST_BOXES) == [], seats


async def test_a_real_table_of_nine_fits_the_page_at_each_size(visitor, sdk):
    """Stacks of nine sizes go all-in, so there are side pots, and every hand is shown."""
    stake, person = 5_000, await visitor()
    clients = await asyncio.gather(*(sdk(f"{number}{'W' * 23}") for number in range(9)))
    first = await clients[0].create_table("binh-dan", stake, 100 * stake, seats=9)
    tables = [first, *await asyncio.gather(*(client.watch(first.id) for client in clients[1:]))]
    await arrive_at(person, first)

    async def play(table, kind):
        await table.act(kind)
        await asyncio.gather(*(each.until(lambda t: t.seq >= table.seq) for each in tables))

    async def next_to_act():
        seat = await first.until(lambda table: table.view.hand.turn.seat)
        table = next(each for each in tables if each.own.seat == seat)
        await table.until(lambda table: table.turn)
        return table

    async def faults_at_each_size():
        faults = []
        for size in SIZES:
            await person.page.set_viewport_size(size)
            faults += [f"{size}: {fault}" for fault in await felt_faults(person.page)]
        return faults + await axe_faults(person.page, ".stage")

    # The first two to sit are dealt a hand of their own.
    for number, table in enumerate(tables[1:], 1):
        await table.take_seat((100 + 11 * number) * stake)
    await play(await next_to_act(), ACTION_KIND_FOLD)
    await first.until(lambda table: table.view.hand.number == 2)

    # All sit out from the next hand on, so that the showdown stays on the felt.
    await asyncio.gather(*(table.sit_out() for table in tables))
    for _ in range(8):
        table = await next_to_act()
        await play(table, all_in_or_call(table.turn))
    await expect(person.page.locator(".bet")).to_have_count(9)
    assert await faults_at_each_size() == []

    table = await next_to_act()
    await play(table, all_in_or_call(table.turn))
    await expect(person.page.locator(".result b")).to_be_visible()
    await person.cards(".seat", 18)
    assert await faults_at_each_size() == []


def all_in_or_call(turn):
    offered = {action.kind for action in turn.actions}
    return ACTION_KIND_ALL_IN if ACTION_KIND_ALL_IN in offered else ACTION_KIND_CALL
