/** Short messages that go away by themselves. */

import { signal } from "@preact/signals";
import { explain } from "../words/refusals";

const SHOWN_MS = 5_000;
const MAX_NOTICES = 3;

const notices = signal<{ text: string; tone: "good" | "bad" }[]>([]);

export function announce(text: string, tone: "good" | "bad" = "good"): void {
  const notice = { text, tone };
  const others = notices.peek().filter((other) => other.text !== text);
  notices.value = [...others, notice].slice(-MAX_NOTICES);
  setTimeout(() => {
    notices.value = notices.peek().filter((other) => other !== notice);
  }, SHOWN_MS);
}

export function complain(failure: unknown): void {
  announce(explain(failure), "bad");
}

/** They float over the page and let presses through. `lasting` stays for as long as it is given. */
export function Notices({ lasting }: { lasting?: string }) {
  return (
    <div class="notices" aria-live="assertive">
      {notices.value.map(({ text, tone }) => (
        <p key={text} class={`notice ${tone}`}>
          {text}
        </p>
      ))}
      {lasting && (
        <p class="notice bad" role="alert">
          {lasting}
        </p>
      )}
    </div>
  );
}
