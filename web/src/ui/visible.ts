import { signal } from "@preact/signals";

/** Whether the tab is on screen. */
export const visible = signal(!document.hidden);

document.addEventListener("visibilitychange", () => {
  visible.value = !document.hidden;
});
