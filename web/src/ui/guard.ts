/**
 * A press counts only if it was meant for the control that it lands on.
 *
 * So a control that has just appeared, moved or changed its meaning is deaf for a moment, and a
 * press that began before it could hear is ignored however late it ends.
 */

import { signal } from "@preact/signals";
import { useLayoutEffect, useMemo, useState } from "preact/hooks";

/** Longer than the gap in a double tap, and about as long as it takes to read a button. */
const DEAF_MS = 400;

/** Puts presses, and controls becoming ready, in order. */
let moment = 0;
let pressBegan: number | undefined;
/** A screen reader's click has no press before it. */
let clickBegan: number | undefined;

function follow(event: Event): void {
  const { type, key, repeat } = event as KeyboardEvent;
  if (type === "click") clickBegan = pressBegan;
  if (type === "pointerdown" || type === "keydown") pressBegan = repeat ? 0 : ++moment;
  // Space clicks once it is up.
  else if (type !== "keyup" || key !== " ") pressBegan = undefined;
}

for (const type of ["pointerdown", "pointercancel", "keydown", "keyup", "click"]) {
  addEventListener(type, follow, true);
}

const rearrangements = signal(0);

/** Makes every guarded control deaf again, for when many have moved or been uncovered. */
export function guardAll(): void {
  rearrangements.value = rearrangements.peek() + 1;
}

/**
 * Spread `props` on a control, or on an element round several. It is deaf when it appears, and
 * whenever `meaning` changes. Whatever acts without a click, as a shortcut does, must ask `ready`.
 */
export function useGuard(meaning = "") {
  const hearing = useMemo(() => ({ since: Infinity }), [meaning, rearrangements.value]);
  const [, redraw] = useState(0);
  useLayoutEffect(() => {
    const timer = setTimeout(() => {
      hearing.since = ++moment;
      redraw(moment);
    }, DEAF_MS);
    return () => clearTimeout(timer);
  }, [hearing]);

  const ready = hearing.since < Infinity;
  function onClickCapture(event: Event) {
    if (ready && (clickBegan ?? Infinity) > hearing.since) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  }
  return { ready, props: { "aria-disabled": ready ? undefined : true, onClickCapture } };
}
