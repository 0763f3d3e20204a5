"""Presses that come at the worst moment. They are made inside the page, so speed plays no part."""

from contextlib import asynccontextmanager

AMBUSH = """([selector, text, press]) => {
    const strike = () => {
        if (press.key) {
            const key = new KeyboardEvent("keydown", {key: press.key, bubbles: true});
            return document.activeElement.dispatchEvent(key);
        }
        const target = document.elementFromPoint(press.x, press.y);
        target.dispatchEvent(new PointerEvent("pointerdown", {bubbles: true}));
        (target.closest("button") ?? target).click();
    };
    window.struck = new Promise(resolve => {
        const watcher = new MutationObserver(() => {
            const shown = [...document.querySelectorAll(selector)];
            if (!shown.some(each => each.textContent.includes(text))) return;
            watcher.disconnect();
            resolve(strike());
        });
        watcher.observe(document.body, {subtree: true, childList: true, characterData: true});
    });
}"""

BOXES = """controls => controls.filter(each => each.checkVisibility()).map(each => {
    const {left, top, right, bottom} = each.getBoundingClientRect();
    return [left, top, right, bottom];
})"""


@asynccontextmanager
async def pressing_as_it_appears(page, selector, press, text=""):
    """The body makes `selector` appear. In that instant comes `press`: a point, or a key."""
    await page.evaluate(AMBUSH, [selector, text, press])
    yield
    await page.evaluate("window.struck")


async def middle_of(control):
    box = await control.bounding_box()
    return {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}


async def boxes_of(controls):
    boxes = await controls.evaluate_all(BOXES)
    assert boxes, "There is no such control."
    return boxes


def share_a_place(some, others):
    return any(
        min(a[2], b[2]) > max(a[0], b[0]) and min(a[3], b[3]) > max(a[1], b[1])
        for a in some
        for b in others
    )
