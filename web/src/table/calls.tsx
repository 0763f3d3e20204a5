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
  const tables = [...useVisit().tables.value.values()].filter(({ isCalling }) => isCalling);
  // A running clock comes first.
  return tables.sort(
    (a, b) => Number(isWaitedFor(b.state.value)) - Number(isWaitedFor(a.state.value)),
  );
}

/** What a table that calls wants of the player. */
export function callOf({ state }: WatchedTable): string {
  const { shell, tournament } = words();
  return isWaitedFor(state.value) ? shell.yourTurn : tournament.takeSeat;
}

/** The chime, and the page's title. */
export function Calls() {
  const tables = useCalling();
  const calls = tables.map(({ id, state }) => `${id} ${questionOf(state.value)}`);
  const heard = useRef<string[]>([]);
  useEffect(() => {
    if (calls.some((call) => !heard.current.includes(call))) chime();
    heard.current = calls;
  });
  const title = tables[0] ? `● ${callOf(tables[0])} · Riverlog` : "Riverlog";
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
        <b>{callOf(table)}</b> <bdi>{state.view.settings?.name}</bdi> <OwnClock state={state} />
      </a>
    </div>
  );
}
