/** Reading from the server: one answer, or a list page by page. */

import type { Refusal } from "@riverlog/client";
import { useEffect, useState } from "preact/hooks";
import { asRefusal } from "../client";
import { paths } from "../route";
import { words } from "../words/language";
import { Problem, TaskButton } from "./Form";

interface Loading<Answer> {
  answer?: Answer;
  refusal?: Refusal;
  retry(): void;
  /** Keeps the old answer meanwhile. */
  reload(): void;
}

/** Loads again when `key` changes, and keeps the old answer meanwhile. */
export function useAnswer<Answer>(load: () => Promise<Answer>, key = ""): Loading<Answer> {
  const [outcome, setOutcome] = useState<{ answer?: Answer; refusal?: Refusal }>({});
  const [round, setRound] = useState(0);
  useEffect(() => {
    let current = true;
    load().then(
      (answer) => current && setOutcome({ answer }),
      (failure) => current && setOutcome({ refusal: asRefusal(failure) }),
    );
    return () => {
      current = false;
    };
  }, [key, round]);
  const reload = () => setRound((before) => before + 1);
  function retry() {
    setOutcome({});
    reload();
  }
  return { ...outcome, retry, reload };
}

export function Pending({ refusal, retry }: { refusal?: Refusal; retry(): void }) {
  const { shell } = words();
  if (!refusal) return <p class="blank">{shell.loading}</p>;
  return (
    <div class="blank">
      <Problem failure={refusal} />
      <div class="buttons">
        <button type="button" onClick={retry}>
          {shell.tryAgain}
        </button>
        <a class="button" href={paths.lobby}>
          {shell.toLobby}
        </a>
      </div>
    </div>
  );
}

/** In place of a whole page. */
export function PendingPage(loading: { refusal?: Refusal; retry(): void }) {
  return (
    <main class="page">
      <h1 class="spoken">Riverlog</h1>
      <Pending {...loading} />
    </main>
  );
}

interface Page<Item> {
  items: Item[];
  nextPageToken: string;
}

export function usePages<Item>(load: (pageToken: string) => Promise<Page<Item>>) {
  const first = useAnswer(() => load(""));
  const [longer, setLonger] = useState<{ from: Page<Item>; all: Page<Item> }>();
  const from = first.answer;
  const all = longer && longer.from === from ? longer.all : from;
  async function loadMore() {
    if (!from || !all) return;
    const next = await load(all.nextPageToken);
    setLonger({ from, all: { ...next, items: [...all.items, ...next.items] } });
  }
  const more = all?.nextPageToken ? (
    <TaskButton class="more" task={loadMore}>
      {words().shell.more}
    </TaskButton>
  ) : null;
  return { ...first, items: all?.items, more };
}
