/** What a table's recovery has undone, as far as one viewer can tell. */

import type { Doubt } from "../gen/riverlog/v1/game_pb.js";
import type { Update } from "../gen/riverlog/v1/view_pb.js";

export interface Setback {
  doubt: Doubt;
  /** The hand that was voided; "unknown" if the viewer came back too late to tell. */
  voided?: bigint | "unknown";
  /** The first of the hands that the viewer saw, and that the table no longer has. */
  undoneFrom?: bigint;
}

/** `after` is the first update with a new recovery. A snapshot has no happenings to go by. */
export function setbackOf(before: Update | undefined, after: Update): Setback | undefined {
  const { recovery, hand } = after.table ?? {};
  if (!recovery) return undefined;
  const { doubt, handNumber } = recovery;
  const seenNumber = before?.table?.hand?.number ?? 0n;
  const undoneFrom = seenNumber >= handNumber ? handNumber : undefined;
  if (hand && hand.number >= handNumber) return { doubt, voided: "unknown", undoneFrom };
  // An operator may have voided the last hand long before.
  const knewOfIt = before?.table?.hand?.voided && seenNumber === hand?.number;
  return { doubt, voided: hand?.voided && !knewOfIt ? hand.number : undefined, undoneFrom };
}
