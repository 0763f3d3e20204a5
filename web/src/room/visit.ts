/**
 * The tables that one signed-in player's pages watch.
 *
 * Every table where the player has a place is watched, on screen or not, so that it gets its seeds
 * and can call the player to their turn.
 */

import { effect, signal, untracked } from "@preact/signals";
import { Reason } from "@riverlog/client";
import { connection, places } from "../client";
import { WatchedTable } from "./table";

const MAX_WATCHED_PLACES = 24;

export class Visit {
  readonly tables = signal<ReadonlyMap<string, WatchedTable>>(new Map());
  private onScreen?: { tableId: string; code: string };
  private readonly stop = effect(() => {
    // A table that was out of reach may be back with the connection.
    if (places.value && connection.value === "online") untracked(() => this.watchWhatMatters());
  });

  show(table?: { tableId: string; code: string }): void {
    this.onScreen = table;
    this.watchWhatMatters();
  }

  end(): void {
    this.stop();
    for (const table of this.tables.peek().values()) table.unwatch();
  }

  private watchWhatMatters(): void {
    const codes = new Map<string, string>();
    for (const { table, invitationCode } of places.peek()?.slice(0, MAX_WATCHED_PLACES) ?? []) {
      if (table) codes.set(table.tableId, invitationCode);
    }
    const own = new Set(codes.keys());
    if (this.onScreen) {
      const { tableId, code } = this.onScreen;
      codes.set(tableId, codes.get(tableId) || code);
    }
    for (const [id, table] of this.tables.peek()) if (!codes.has(id)) table.unwatch();
    this.tables.value = new Map(
      [...codes].map(([id, code]) => [id, this.watched(id, code, own.has(id))]),
    );
  }

  private watched(id: string, code: string, isOwn: boolean): WatchedTable {
    const known = this.tables.peek().get(id);
    const table = known ?? new WatchedTable(id, code);
    const hasNewCode = code !== "" && code !== table.code;
    const refusal = table.refusal.peek();
    // A table that had closed is open again if the database has gone back.
    const mayBeBack =
      refusal?.error.retryable || (isOwn && refusal?.reason === Reason.TABLE_CLOSED);
    table.code = code || table.code;
    const wasMovedFrom = table.state.peek()?.ended && !refusal;
    if (!known || hasNewCode || mayBeBack || wasMovedFrom) table.watch();
    return table;
  }
}
