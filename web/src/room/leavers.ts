/**
 * A tournament unseats those who are out, and its winner, as their last hand is settled. The felt
 * keeps them until the next deal, or the showdown that decided it would never be seen.
 */

import { LeaveReason } from "@riverlog/client/v1/game_pb";
import type { SeatView, Update } from "@riverlog/client/v1/view_pb";

const AT_HANDS_END = [LeaveReason.KNOCKED_OUT, LeaveReason.TOURNAMENT_OVER];

export function leaversAfter(update: Update, before: Update | undefined, earlier: SeatView[]) {
  const { hand, seats = [] } = update.table ?? {};
  if (!hand?.over || hand.voided || hand.handId !== before?.table?.hand?.handId) return [];
  const shown = new Map<number, string[]>();
  const leavers = [...earlier];
  for (const { kind } of update.happenings) {
    if (kind.case === "shown") shown.set(kind.value.seat, kind.value.cards);
    if (kind.case !== "left" || !AT_HANDS_END.includes(kind.value.reason)) continue;
    const seat = before.table.seats.find(({ playerId }) => playerId === kind.value.playerId);
    if (!seat) continue;
    const shownCards = shown.get(seat.seat) ?? seat.shownCards;
    leavers.push({ ...seat, shownCards, stack: kind.value.amount, bet: 0n, allIn: false });
  }
  return leavers.filter((leaver) => !seats.some(({ seat }) => seat === leaver.seat));
}
