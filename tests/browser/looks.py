"""How a page looks: what axe-core objects to, and what does not fit. Each fault is one line."""

from pathlib import Path

UPRIGHT = {"width": 360, "height": 640}
SIDEWAYS = {"width": 640, "height": 360}
DESKTOP = {"width": 1280, "height": 800}
SIZES = (UPRIGHT, SIDEWAYS, DESKTOP)

AXE = Path(__file__).parents[2] / "node_modules/axe-core/axe.min.js"
LAYOUT_FAULTS = Path(__file__).with_name("layout_faults.mjs")

# A resize reaches scripts with the next frame, and what they draw shows in the one after.
SETTLE = """async () => {
    for (const _ of [1, 2]) await new Promise(requestAnimationFrame);
    await document.fonts.ready;
}"""


async def axe_faults(page, within="html"):
    """The serious and critical findings."""
    if not await page.evaluate("'axe' in window"):
        # The page's policy forbids a script tag.
        await page.evaluate(f"() => {{ {AXE.read_text()} }}")
    violations = await page.evaluate(
        """async within =>
            (await axe.run(within, {resultTypes: ["violations"], preload: false})).violations""",
        within,
    )
    return [
        f"{rule['id']}: {node['html'][:120]} {' '.join(node['failureSummary'].split())}"
        for rule in violations
        for node in rule["nodes"]
        if node["impact"] in ("serious", "critical")
    ]


async def layout_faults(page, *, apart=(), ignore=None, within="body"):
    """What is off the screen, cut off or covered. An open modal dialog is all that is looked at.

    No two elements that the selectors in `apart` match may overlap, unless one holds the other.
    Whatever lies in an element that `ignore` matches is passed over.
    """
    await page.evaluate(SETTLE)
    script = f"options => {{ {LAYOUT_FAULTS.read_text()}; return layoutFaults(options); }}"
    options = {"apart": ", ".join(apart), "ignore": ignore, "within": within}
    return await page.evaluate(script, options)


async def faults_at_each_size(page, *, apart=(), ignore=None, sizes=SIZES):
    """Both kinds of fault, each headed by its size. The page gets its own size back."""
    original, faults = page.viewport_size, []
    for size in sizes:
        await page.set_viewport_size(size)
        found = await layout_faults(page, apart=apart, ignore=ignore) + await axe_faults(page)
        faults += [f"{size['width']}x{size['height']}: {fault}" for fault in found]
    await page.set_viewport_size(original)
    return faults
