/** Runs in the page, for `looks.layout_faults`. */

const CONTROLS = "a[href], button, input, select, textarea, summary, [role=button], [role=tab]";
const SLACK_PX = 1;
const AXES = [
  { from: "left", to: "right", overflow: "overflowX", scrolled: "scrollLeft" },
  { from: "top", to: "bottom", overflow: "overflowY", scrolled: "scrollTop" },
];

// biome-ignore lint/correctness/noUnusedVariables: looks.py calls it.
function layoutFaults({ apart, ignore, within }) {
  const root =
    [...document.querySelectorAll("dialog:modal")].at(-1) ?? document.querySelector(within);
  const counts = (element) => isSeen(element) && !(ignore && element.closest(ignore));
  const all = (selector) => [...root.querySelectorAll(selector)].filter(counts);
  const { scrollWidth, clientWidth } = document.documentElement;
  const faults = scrollWidth > clientWidth ? ["the page scrolls sideways"] : [];

  for (const control of all(CONTROLS)) {
    const fault = misfit(control, control.getBoundingClientRect(), false) ?? cover(control);
    if (fault) faults.push(`${describe(control)} ${fault}`);
  }
  for (const element of all(":not(option, textarea)")) {
    for (const box of textBoxes(element)) {
      const fault = misfit(element, box, true);
      if (fault) faults.push(`the text of ${describe(element)} ${fault}`);
    }
  }
  const parts = apart ? all(apart) : [];
  parts.forEach((one, index) => {
    for (const other of parts.slice(index + 1)) {
      if (overlap(one, other)) faults.push(`${describe(one)} overlaps ${describe(other)}`);
    }
  });
  return [...new Set(faults)];
}

/** Not hidden, and not shrunk to a dot for screen readers. */
function isSeen(element) {
  if (!element.checkVisibility({ visibilityProperty: true, opacityProperty: true })) return false;
  return [...lineage(element)].every((each) => {
    const { width, height } = each.getBoundingClientRect();
    return width > 1 || height > 1 || getComputedStyle(each).overflow === "visible";
  });
}

function* lineage(element) {
  for (let each = element; each; each = each.parentElement) yield each;
}

function describe(element) {
  const name = [element.localName, ...element.classList].join(".");
  const text = element.getAttribute("aria-label") ?? element.textContent;
  return `${name} "${text.trim().slice(0, 40)}"`;
}

/** A font's box is taller than its letters, so each is cut down to the font's size. */
function textBoxes(element) {
  const texts = [...element.childNodes].filter((node) => node instanceof Text && node.data.trim());
  return texts.map((text) => {
    const range = document.createRange();
    range.selectNode(text);
    const { left, right, top, bottom } = range.getBoundingClientRect();
    const lineHeight = range.getClientRects()[0]?.height ?? 0;
    const spare = Math.max(lineHeight - parseFloat(getComputedStyle(element).fontSize), 0) / 2;
    return { left, right, top: top + spare, bottom: bottom - spare };
  });
}

/** The elements whose overflow applies to this one, from the inside out. */
function framesOf(element) {
  const frames = [];
  let position = "static";
  for (const each of lineage(element)) {
    const style = getComputedStyle(each);
    const anchors = style.transform !== "none" || style.translate !== "none";
    if (position === "fixed" && !anchors) continue;
    if (position === "absolute" && !anchors && style.position === "static") continue;
    position = style.position;
    if (each === document.body || each === document.documentElement) break;
    frames.push(each);
    if (each.matches(":modal")) break;
  }
  return { frames, fixed: position === "fixed" };
}

/** Why a box cannot be seen whole, however one scrolls. */
function misfit(element, box, isText) {
  const { frames, fixed } = framesOf(element);
  const page = document.documentElement;
  const pageScrolls = !fixed && ![page, document.body].some((each) => clips(each, "overflowY"));
  const screen = {
    left: 0,
    right: page.clientWidth,
    top: pageScrolls ? -scrollY : 0,
    bottom: pageScrolls ? page.scrollHeight - scrollY : innerHeight,
  };
  for (const axis of AXES) {
    let [from, to] = [box[axis.from], box[axis.to]];
    const within = (edges) =>
      from >= edges[axis.from] - SLACK_PX && to <= edges[axis.to] + SLACK_PX;
    for (const frame of frames.filter((each) => isText || each !== element)) {
      const edges = frame.getBoundingClientRect();
      const style = getComputedStyle(frame);
      if (["auto", "scroll"].includes(style[axis.overflow])) {
        const reversed = style.flexDirection.endsWith("reverse");
        if (!reversed && from < edges[axis.from] - frame[axis.scrolled] - SLACK_PX) {
          return `cannot be scrolled to in ${describe(frame)}`;
        }
      } else if (within(edges)) continue;
      else if (clips(frame, axis.overflow)) {
        const elides =
          axis.from === "left"
            ? style.textOverflow === "ellipsis"
            : style.webkitLineClamp !== "none";
        if (!(isText && elides)) return `is cut off by ${describe(frame)}`;
      } else if (frame.matches("dialog, button")) return `runs out of ${describe(frame)}`;
      else continue;
      const clamp = (at) => Math.min(Math.max(at, edges[axis.from]), edges[axis.to]);
      [from, to] = [clamp(from), clamp(to)];
    }
    if (!within(screen)) return "runs off the screen";
  }
  return undefined;
}

function clips(element, overflow) {
  return ["hidden", "clip"].includes(getComputedStyle(element)[overflow]);
}

/** What a finger would hit instead of the control, once that is scrolled into view. */
function cover(control) {
  if (control.closest("[inert]")) return undefined;
  const scrolls = [...lineage(control)].map((each) => [each, each.scrollLeft, each.scrollTop]);
  const { pointerEvents } = control.style;
  control.style.pointerEvents = "auto";
  control.scrollIntoView({ block: "center", inline: "nearest", behavior: "instant" });
  const { left, top, width, height } = control.getClientRects()[0];
  const own = [control, ...(control.labels ?? [])];
  const stranger = [
    [0.5, 0.5],
    [0.15, 0.5],
    [0.85, 0.5],
    [0.5, 0.2],
    [0.5, 0.8],
  ]
    .map(([x, y]) => document.elementFromPoint(left + x * width, top + y * height))
    .find((hit) => hit && !hit.contains(control) && !own.some((each) => each.contains(hit)));
  control.style.pointerEvents = pointerEvents;
  for (const [each, left, top] of scrolls) each.scrollTo({ left, top, behavior: "instant" });
  return stranger && `is covered by ${describe(stranger)}`;
}

function overlap(one, other) {
  if (one.contains(other) || other.contains(one)) return false;
  const [a, b] = [one.getBoundingClientRect(), other.getBoundingClientRect()];
  return AXES.every(
    ({ from, to }) => Math.min(a[to], b[to]) - Math.max(a[from], b[from]) > SLACK_PX,
  );
}
