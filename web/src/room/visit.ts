/**
 * One signed-in player's visit: the stream, the wallet, and the watched tables.
 *
 * Every table where the player has a place is watched, on screen or not, so that it gets its seeds
 * and can call the player to their turn.
 */

import { batch, signal } from "@preact/signals";
import { Connection } from "../api/connection";
import { Outbox } from "../api/outbox";
import { Witness } from "../fairness/witness";
import { Reason } from "../gen/riverlog/v1/errors_pb";
import type { Place } from "../gen/riverlog/v1/lobby_pb";
import type { PlayResponse } from "../gen/riverlog/v1/table_pb";
import type { Balance } from "../gen/riverlog/v1/wallet_pb";
import { browserShelf } from "../storage";
import { WatchedTable } from "./table";

const MAX_WATCHED_PLACES = 24;

export class Visit {
  readonly balance = signal<Balance | undefined>(undefined);
  readonly places = signal<Place[]>([]);
  readonly tables = signal<ReadonlyMap<string, WatchedTable>>(new Map());
  readonly witness: Witness;
  readonly connection: Connection;
  readonly outbox = new Outbox((value) => this.connection.send({ case: "command", value }));
  private onScreen?: { tableId: string; code: string };

  constructor(readonly playerId: string) {
    this.witness = new Witness(browserShelf, playerId);
    this.connection = new Connection({
      opened: () => {
        for (const table of this.tables.peek().values()) table.watch();
        this.outbox.sendAllAgain();
      },
      received: (frame) => batch(() => this.take(frame)),
    });
  }

  show(table?: { tableId: string; code: string }): void {
    this.onScreen = table;
    this.watchWhatMatters();
  }

  end(): void {
    for (const table of this.tables.peek().values()) table.unwatch();
    this.connection.close();
  }

  private take(frame: PlayResponse): void {
    const tables = this.tables.peek();
    for (const update of frame.updates) tables.get(update.tableId)?.apply(update);
    for (const line of frame.chat) tables.get(line.tableId)?.hear(line);
    for (const result of frame.results) this.outbox.answer(result);
    for (const { tableId, error } of frame.watchesEnded) {
      if (error) tables.get(tableId)?.watchEnded(error);
    }
    for (const { balance, places } of frame.playerUpdates) {
      if (balance) this.balance.value = balance;
      if (places) {
        this.places.value = places.places;
        this.watchWhatMatters();
        this.watchReopened();
      }
    }
  }

  /** A table that had closed is open again if the database has gone back. */
  private watchReopened(): void {
    for (const place of this.places.peek()) {
      const table = this.tables.peek().get(place.table?.tableId ?? "");
      if (table?.refusal.peek()?.reason === Reason.TABLE_CLOSED) table.watch();
    }
  }

  private watchWhatMatters(): void {
    const codes = new Map<string, string>();
    for (const { table, invitationCode } of this.places.peek().slice(0, MAX_WATCHED_PLACES)) {
      if (table) codes.set(table.tableId, invitationCode);
    }
    if (this.onScreen) {
      const { tableId, code } = this.onScreen;
      codes.set(tableId, codes.get(tableId) || code);
    }
    const before = this.tables.peek();
    for (const [id, table] of before) if (!codes.has(id)) table.unwatch();
    this.tables.value = new Map([...codes].map(([id, code]) => [id, this.watched(id, code)]));
  }

  private watched(id: string, code: string): WatchedTable {
    const known = this.tables.peek().get(id);
    const table = known ?? new WatchedTable(id, code, this);
    const hasNewCode = code !== "" && code !== table.code;
    table.code = code || table.code;
    if (!known || (hasNewCode && table.refusal.peek())) table.watch();
    return table;
  }
}
