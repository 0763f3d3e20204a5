/** What a page draws a table from. */

import { create } from "@bufbuild/protobuf";
import type { ChatLine, Choice } from "../gen/riverlog/v1/table_pb.js";
import {
  type OwnView,
  OwnViewSchema,
  type SeatView,
  type TableView,
  TableViewSchema,
  type Turn,
  type Update,
} from "../gen/riverlog/v1/view_pb.js";
import type { Refusal } from "../refusal.js";
import type { Setback } from "./setback.js";

/** It is replaced whole at each change, and never changed in place. */
export interface TableState {
  /** The latest update, with what happened in it. Absent before the first. */
  readonly update: Update | undefined;
  /** The table as everybody sees it. */
  readonly view: TableView;
  /** The player's seat number, cards and top-up prompt; empty for a spectator. */
  readonly own: OwnView;
  /** The player's seat, or the one on offer. */
  readonly seat: SeatView | undefined;
  /** The turn, if it is the player's. */
  readonly turn: Turn | undefined;
  /** The player's choice in advance; `Choice.UNSPECIFIED` for none. */
  readonly choice: Choice;
  /** An earlier choice that can still be played, as the table has not confirmed its end. */
  readonly earlierChoice: Choice;
  /** The last 200 lines, oldest first. */
  readonly chat: readonly ChatLine[];
  /** Whether the picture is current. Offer no action while it is not. */
  readonly live: boolean;
  /** What the table's latest recovery undid, if it came during this watch. */
  readonly setback: Setback | undefined;
  /** Whether the watch is over: unwatched, or the table has closed, or there is a `refusal`. */
  readonly ended: boolean;
  /** Why the watch ended, unless the client ended it itself. */
  readonly refusal: Refusal | undefined;
}

/** @internal */
export function pictureOf(update: Update | undefined) {
  const view = update?.table ?? create(TableViewSchema);
  const own = update?.own ?? create(OwnViewSchema);
  const turn = view.hand?.turn?.seat === own.seat ? view.hand.turn : undefined;
  return { update, view, own, turn, seat: view.seats.find(({ seat }) => seat === own.seat) };
}
