/**
 * Single keys as commands. Once a text field has had the keyboard, letters stay text until the user
 * ends that: with Tab, Escape or Enter, or by pressing elsewhere. A field that goes away does not.
 */

import { signal } from "@preact/signals";
import { useLayoutEffect } from "preact/hooks";

export const typing = signal(false);

export function isTextField(target: EventTarget | null): target is HTMLInputElement {
  return target instanceof HTMLInputElement && ["text", "password"].includes(target.type);
}

function followTyping(event: Event): void {
  const { type, target, key } = event as KeyboardEvent;
  // In a chat another line follows.
  const writesOn = isTextField(target) && target.enterKeyHint === "send";
  if (key === "Tab" || key === "Escape" || (key === "Enter" && !writesOn)) typing.value = false;
  else if (isTextField(target)) typing.value = true;
  else if (type === "pointerdown") typing.value = false;
}

for (const type of ["focusin", "keydown", "pointerdown"]) {
  addEventListener(type, followTyping, true);
}

/** For a field outside a dialog: hands the keyboard back to the shortcuts. */
export function leaveOnEscape({ key, target }: KeyboardEvent): void {
  if (key === "Escape" && isTextField(target)) target.blur();
}

/** By `KeyboardEvent.key` in lower case. They rest while a dialog or a field has the keyboard. */
export function useShortcuts(shortcuts: Record<string, (() => void) | undefined>): void {
  useLayoutEffect(() => {
    function press(event: KeyboardEvent) {
      const isLetter = event.key.length === 1;
      const taken =
        (isLetter && typing.peek()) ||
        (event.target as Element).closest(isLetter ? "dialog, select" : "dialog, select, input") ||
        document.querySelector("dialog:modal");
      const shortcut = shortcuts[event.key.toLowerCase()];
      const held = event.repeat && isLetter;
      if (!shortcut || taken || held || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      shortcut();
    }
    addEventListener("keydown", press);
    return () => removeEventListener("keydown", press);
  });
}
