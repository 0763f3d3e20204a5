/** What the viewer's place at a table means for the page. */

import type { TableState } from "@riverlog/client";
import { SeatStatus } from "@riverlog/client/v1/view_pb";

const WAITED_FOR = [SeatStatus.OFFERED, SeatStatus.ASKED_TO_TOP_UP, SeatStatus.TOPPING_UP];

export function isSeated(state?: TableState): boolean {
  return state?.seat !== undefined && state.seat.status !== SeatStatus.OFFERED;
}

/** Whether a clock is running for the viewer. */
export function isWaitedFor(state?: TableState): boolean {
  const status = state?.seat?.status ?? SeatStatus.UNSPECIFIED;
  return state?.turn !== undefined || WAITED_FOR.includes(status);
}
