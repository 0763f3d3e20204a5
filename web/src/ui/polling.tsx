/** Reading what the server does not stream: one answer, or one page of a list, kept current. */

import type { Refusal } from "@riverlog/client";
import { useEffect, useState } from "preact/hooks";
import { asRefusal } from "../client";
import { words } from "../words/language";
import { visible } from "./visible";

const POLL_MS = 3_000;

/**
 * Asks again a moment after each answer until `isFinal`, and at once when `key` changes. A hidden tab
 * asks nothing. The last answer outlasts a failure.
 */
export function usePolled<Answer>(
  load: () => Promise<Answer>,
  key = "",
  isFinal = (_: Answer) => false,
) {
  const [outcome, setOutcome] = useState<{ answer?: Answer; refusal?: Refusal }>({});
  const [round, setRound] = useState(0);
  const retry = () => setRound((before) => before + 1);
  useEffect(() => {
    if (!visible.value) return;
    let current = true;
    let next: ReturnType<typeof setTimeout> | undefined;
    load().then(
      (answer) => {
        if (!current) return;
        setOutcome({ answer });
        if (!isFinal(answer)) next = setTimeout(retry, POLL_MS);
      },
      (failure) => {
        if (!current) return;
        const refusal = asRefusal(failure);
        setOutcome(({ answer }) => ({ answer, refusal }));
        if (refusal.error.retryable) next = setTimeout(retry, POLL_MS);
      },
    );
    return () => {
      current = false;
      clearTimeout(next);
    };
  }, [key, round, visible.value]);
  return { ...outcome, retry };
}

/** One page at a time, so that the cost of keeping it current does not grow with the list. */
export function usePolledPage<Page extends { nextPageToken: string }>(
  load: (pageToken: string) => Promise<Page>,
  key = "",
  isFinal = false,
) {
  const { shell } = words();
  const [tokens, setTokens] = useState<string[]>([]);
  const token = tokens.at(-1) ?? "";
  const read = async () => ({ token, page: await load(token) });
  const { answer, ...rest } = usePolled(read, `${token} ${key} ${isFinal}`, () => isFinal);
  const next = answer?.token === token ? answer.page.nextPageToken : "";
  const pager = (token || answer?.page.nextPageToken) && (
    <div class="buttons more">
      <button type="button" disabled={!token} onClick={() => setTokens(tokens.slice(0, -1))}>
        {shell.previousPage}
      </button>
      <button type="button" disabled={!next} onClick={() => setTokens([...tokens, next])}>
        {shell.nextPage}
      </button>
    </div>
  );
  return { ...rest, page: answer?.page, pager };
}
