/**
 * Whether a tournament owes the player a seat at another table, as far as one watch can tell.
 *
 * The gateway names the new table when it can. A stream that was down at that moment hears nothing,
 * and finds the seat among the player's places instead.
 */

import { LeaveReason } from "../gen/riverlog/v1/game_pb.js";
import type { Place } from "../gen/riverlog/v1/lobby_pb.js";
import type { Update } from "../gen/riverlog/v1/view_pb.js";

export class Moves {
  /** Set from the player's first sight of their seat until they are out. */
  private tournamentId = "";
  private isSeated = false;
  /** The list from before the move that led here, which may still name the old table. */
  private stalePlaces?: readonly Place[];

  constructor(
    private readonly tableId: string,
    private readonly playerId: string,
  ) {}

  /** The player is still in the tournament, for all that is known, and has no seat here. */
  get isDue(): boolean {
    return this.tournamentId !== "" && !this.isSeated;
  }

  follow({ table, own, happenings }: Update): void {
    for (const { kind } of happenings) {
      if (kind.case !== "left" || kind.value.playerId !== this.playerId) continue;
      const isMoved = kind.value.reason === LeaveReason.MOVED;
      this.tournamentId = (isMoved && table?.settings?.tournament?.tournamentId) || "";
    }
    this.isSeated = Boolean(own?.seat);
    if (this.isSeated) this.tournamentId = table?.settings?.tournament?.tournamentId ?? "";
  }

  /** A player can be moved on before this table has shown their seat. */
  comeFrom(earlier: Moves, places: readonly Place[] | undefined): void {
    this.tournamentId ||= earlier.tournamentId;
    this.stalePlaces = places;
  }

  /** The other table at which `places` has the seat that is due, if it has. */
  destination(places: readonly Place[] | undefined): string | undefined {
    if (!this.isDue || places === this.stalePlaces) return undefined;
    return places?.find(
      ({ table }) =>
        table?.settings?.tournament?.tournamentId === this.tournamentId &&
        table.tableId !== this.tableId,
    )?.table?.tableId;
  }
}
