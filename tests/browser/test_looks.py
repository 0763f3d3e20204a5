"""Each check in looks.py can fail, and passes what is sound."""

import pytest

from tests.browser.looks import UPRIGHT, axe_faults, faults_at_each_size, layout_faults

LONG = "word " * 30
NARROW = "width: 80px; white-space: nowrap; overflow: hidden"
SOUND = f"""
    <p style="{NARROW}; text-overflow: ellipsis">{LONG}</p>
    <p style="position: absolute; width: 1px; height: 1px; overflow: hidden">{LONG}</p>
    <div style="height: 50px; overflow: auto"><button style="margin: 900px">Far</button></div>
    <button style="margin-top: 2000px">Below</button>
    <button style="position: fixed; left: -500px; visibility: hidden">Away</button>"""
FAULTY = {
    "the page scrolls sideways": '<div style="width: 400px; height: 9px"></div>',
    "runs off the screen": '<input style="position: fixed; top: 630px">',
    "is cut off by p": f'<p style="{NARROW}">{LONG}</p>',
    "is cut off by div": '<div style="height: 9px; overflow: hidden"><input></div>',
    "cannot be scrolled to": '<div style="overflow: auto"><p style="margin: -9px">Up</p></div>',
    "runs out of dialog": f'<dialog open style="{NARROW}; overflow: visible">{LONG[:25]}</dialog>',
    "is covered by div": '<button>Go</button><div style="position: fixed; inset: 0"></div>',
    'i "A" overlaps i "B"': '<i>A</i><i style="margin-left: -6px">B</i>',
}


@pytest.fixture(scope="module")
async def page(browser):
    async with await browser.new_page(viewport=UPRIGHT) as opened:
        yield opened


async def show(page, body):
    await page.set_content(f'<!doctype html><html lang="en"><title>Test</title><body>{body}')


async def test_a_sound_page_has_no_faults(page):
    await show(page, SOUND)
    assert await faults_at_each_size(page, apart=["button"]) == []


@pytest.mark.parametrize("fault", FAULTY)
async def test_a_layout_fault_is_found(page, fault):
    await show(page, FAULTY[fault])
    (found,) = await layout_faults(page, apart=["i"])
    assert fault in found


async def test_only_a_modal_dialog_counts_while_it_is_open(page):
    await show(page, f'<button>Behind</button><dialog><p style="{NARROW}">{LONG}</p></dialog>')
    await page.evaluate("document.querySelector('dialog').showModal()")
    (found,) = await layout_faults(page)
    assert "is cut off" in found
    assert await layout_faults(page, ignore="p") == []


async def test_axe_finds_a_nameless_button_and_faint_text(page):
    await show(page, '<button></button><p style="color: #ddd">Faint</p>')
    assert [f.split(":")[0] for f in await axe_faults(page)] == ["button-name", "color-contrast"]


async def test_a_fault_is_headed_by_the_size_that_has_it(page):
    await show(page, '<div style="width: 400px; height: 9px"></div>')
    assert await faults_at_each_size(page) == ["360x640: the page scrolls sideways"]
    assert page.viewport_size == UPRIGHT


async def test_a_check_can_be_kept_to_one_part(page):
    await show(page, f'<main><p style="{NARROW}">{LONG}</p></main><aside>Sound</aside>')
    assert len(await layout_faults(page, within="main")) == 1
    assert await layout_faults(page, within="aside") == []
