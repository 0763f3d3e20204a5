/** What the dock says at a tournament's table, where that differs from any table's. */

import type { TableState } from "@riverlog/client";
import { Halt } from "@riverlog/client/v1/game_pb";
import { SeatStatus } from "@riverlog/client/v1/view_pb";
import type { WatchedTable } from "../room/table";
import { words } from "../words/language";
import { outcomeOf } from "./view";

export function tournamentNews(
  table: WatchedTable,
  { seat, view }: TableState,
): { news?: string; more?: string } | undefined {
  const { tournament: say, table: tableWords } = words();
  const isBetweenHands = !view.hand || view.hand.over;
  const halt =
    isBetweenHands && view.halt !== Halt.UNSPECIFIED ? say.haltsExplained[view.halt] : "";
  if (seat?.status === SeatStatus.SITTING_OUT) return { news: say.absent, more: say.absentMeans };
  if (seat) {
    if (halt) return { more: halt };
    return view.seats.length < 2 ? { more: say.waitingForOthers } : undefined;
  }
  const [tournament, reason] = [table.tournament.value, table.departure.value?.reason];
  const outcome = tournament && outcomeOf(tournament.own, tournament.listing);
  if (outcome) return outcome;
  if (reason) return { news: tableWords.departures[reason] };
  return { news: view.closed ? tableWords.closed : tableWords.spectating, more: halt };
}
