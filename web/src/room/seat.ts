/** What the viewer's place at a table means for the page. */

import type { TableState } from "@riverlog/client";
import { SeatStatus, type TableView } from "@riverlog/client/v1/view_pb";

const WAITED_FOR = [SeatStatus.OFFERED, SeatStatus.ASKED_TO_TOP_UP, SeatStatus.TOPPING_UP];

export function isSeated(state?: TableState): boolean {
  return state?.seat !== undefined && state.seat.status !== SeatStatus.OFFERED;
}

/** Whether a clock is running for the viewer. */
export function isWaitedFor(state?: TableState): boolean {
  const status = state?.seat?.status ?? SeatStatus.UNSPECIFIED;
  return state?.turn !== undefined || WAITED_FOR.includes(status);
}

/** Seated, and not on the way out. */
export function isStaying(state?: TableState): boolean {
  return isSeated(state) && state?.seat?.status !== SeatStatus.LEAVING;
}

/** Whether leaving now would give up a hand. */
export function holdsCards({ seat, view }: TableState): boolean {
  return seat?.dealtIn === true && !seat.folded && !view.hand?.over;
}

/** It differs for each thing that the viewer is asked, and is empty while they are asked nothing. */
export function questionOf(state?: TableState): string {
  if (!state || !isWaitedFor(state)) return "";
  // After a recovery a turn's id can come again.
  return state.turn ? `${state.view.recovery?.id} ${state.turn.id}` : `${state.seat?.status}`;
}

export function isFull({ seats, settings }: TableView): boolean {
  return seats.length >= (settings?.seats ?? 0);
}
