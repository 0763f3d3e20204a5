/** How a table whose clock runs for the player gets their attention, wherever they are. */

import { useEffect, useRef } from "preact/hooks";
import { useVisit } from "../room/context";
import { isWaitedFor, questionOf } from "../room/seat";
import type { WatchedTable } from "../room/table";
import { useGuard } from "../ui/guard";
import { words } from "../words/language";
import { chime } from "./chime";
import { OwnClock } from "./OwnClock";

function useCalling(): WatchedTable[] {
  return [...useVisit().tables.value.values()].filter(({ state }) => isWaitedFor(state.value));
}

/** The chime, and the page's title. */
export function Calls() {
  const { yourTurn } = words().shell;
  const calls = useCalling().map(({ id, state }) => `${id} ${questionOf(state.value)}`);
  const heard = useRef<string[]>([]);
  useEffect(() => {
    if (calls.some((call) => !heard.current.includes(call))) chime();
    heard.current = calls;
  });
  const title = calls.length ? `● ${yourTurn} · Riverlog` : "Riverlog";
  useEffect(() => {
    document.title = title;
    return () => {
      document.title = "Riverlog";
    };
  }, [title]);
  return null;
}

/** A modal dialog dims the tables and their list, so this lies over it. */
export function CallOverDialog({ onLeave }: { onLeave(): void }) {
  const visit = useVisit();
  const [table] = useCalling();
  const guard = useGuard(table?.id);
  const state = table?.state.value;
  if (!state) return null;
  return (
    <div class="call-over-dialog" role="alert">
      <a href={visit.pathTo(table.id)} onClick={onLeave} {...guard.props}>
        <b>{words().shell.yourTurn}</b> <bdi>{state.view.settings?.name}</bdi>{" "}
        <OwnClock state={state} />
      </a>
    </div>
  );
}
