/** How a tournament reaches a player who is somewhere else in the client. */

import { type Entry, EntryStatus } from "@riverlog/client/v1/tournament_pb";
import { useEffect } from "preact/hooks";
import { entryNews } from "../client";
import { useVisit } from "../room/context";
import type { WatchedTable } from "../room/table";
import { route } from "../route";
import { useGuard } from "../ui/guard";
import { announce } from "../ui/Notices";
import { whole, words } from "../words/language";

/**
 * The call to a seat that the player has not seen yet. It lies at the foot of the page, where it moves
 * nothing. On the table page, the list of tables does this job.
 */
export function SeatCall() {
  const { tournament: say } = words();
  const visit = useVisit();
  const table = [...visit.tables.value.values()].find(({ isUnseenSeat }) => isUnseenSeat);
  const guard = useGuard(table?.id);
  useEntryNotices(visit.tables.value.get(visit.marked.value));
  if (!table || route.value.page === "table") return null;
  return (
    <aside class="seat-call" role="alert" {...guard.props}>
      <p>
        <b>{say.called}</b> <bdi>{table.state.value?.view.settings?.name}</bdi>
      </p>
      <a class="button" href={visit.pathTo(table.id)}>
        {say.toTable}
      </a>
    </aside>
  );
}

/** The tournament's own page and tables say it themselves. */
function useEntryNotices(onScreen: WatchedTable | undefined): void {
  const [entry, where] = [entryNews.value, route.value];
  useEffect(() => {
    const shown =
      where.page === "tournament"
        ? where.tournamentId
        : onScreen?.state.peek()?.view.settings?.tournament?.tournamentId;
    const notice = entry && entry.tournamentId !== shown && noticeOf(entry);
    if (notice) announce(notice);
  }, [entry]);
}

function noticeOf({ status, final, place, prize }: Entry): string {
  const { tournament: say } = words();
  if (status === EntryStatus.REFUNDED) return say.refunded;
  if (status === EntryStatus.SHARED_OUT) return `${say.calledOff} ${say.yourShare(whole(prize))}`;
  if (status !== EntryStatus.PLACED) return "";
  if (!final) return say.outForNow;
  return `${say.finishedIn(whole(place))} ${prize ? say.yourPrize(whole(prize)) : ""}`.trim();
}
