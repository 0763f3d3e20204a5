/**
 * The tables that one signed-in player's pages watch.
 *
 * Every table where the player has a place is watched, on screen or not, so that it gets its seeds
 * and can call the player to their turn.
 */

import { batch, effect, signal, untracked } from "@preact/signals";
import { Reason } from "@riverlog/client";
import type { TableOptions } from "@riverlog/client/v1/game_pb";
import { client, connection, places } from "../client";
import { paths, replaceRoute, route } from "../route";
import { keepTiles, readTiles } from "./arrangement";
import { WatchedTable } from "./table";
import { fillGaps, onArrival, replaced, type Tiles, withOpened, without } from "./tiles";

const MAX_WATCHED_PLACES = 24;
const MAX_CODES = 100;

interface Destination {
  toTableId: string;
  invitationCode: string;
  options?: TableOptions;
}

export class Visit {
  /** In the order in which they came. */
  readonly tables = signal<ReadonlyMap<string, WatchedTable>>(new Map());
  /** Empty on other pages. */
  readonly tiles = signal<Tiles>([]);
  /** The table that the address names, and that the keys go to. Empty on other pages. */
  readonly marked = signal("");
  /** Codes outlast a seat and a watch, so that a link without one still leads back. */
  private readonly codes = new Map<string, string>();
  /** Tables that the player has moved from, for as long as the list of places lags behind. */
  private movedFrom: string[] = [];
  /** The list of places can still have it for a moment. */
  private replacedCode = "";
  private isLaidOut = false;
  private movesUnderWay = 0;
  private readonly stop = effect(() => {
    // A table that was out of reach may be back with the connection.
    void [route.value, places.value, connection.value];
    untracked(() => this.follow());
  });

  end(): void {
    this.stop();
    for (const table of this.tables.peek().values()) table.unwatch();
  }

  pathTo(tableId: string): string {
    return paths.table(tableId, this.codes.get(tableId));
  }

  mark(tableId: string): void {
    replaceRoute(this.pathTo(tableId));
  }

  closeTile(tableId: string): void {
    const rest = without(this.tiles.peek(), tableId);
    const marked = this.marked.peek();
    this.rearrange(rest, marked === tableId ? (rest.find(Boolean) ?? "") : marked);
  }

  /** The new table takes the old one's tile. Whoever has gone to another page stays there. */
  async move(from: WatchedTable, buyIn: bigint, where: Destination) {
    this.movesUnderWay++;
    from.moving.value = true;
    try {
      const to = await client.move(from.api, buyIn, where);
      this.replace(from.id, to.id, where.invitationCode);
    } finally {
      this.movesUnderWay--;
      from.moving.value = false;
      this.follow();
    }
  }

  async changeInvitation(table: WatchedTable): Promise<void> {
    const code = await client.changeInvitation(table.api);
    if (table.code !== code) this.replacedCode = table.code;
    table.code = code;
    this.keepCode(table.id, table.code);
    if (this.marked.peek() === table.id) this.mark(table.id);
  }

  private followMove(from: WatchedTable, toId: string): void {
    this.movedFrom = this.movedFrom.filter((id) => id !== toId);
    this.tables.value = new Map([...this.tables.peek()].filter(([id]) => id !== from.id));
    this.replace(from.id, toId, from.code);
    const to = this.tables.peek().get(toId);
    if (to) to.movedHere.value = true;
    // Off screen, a table is watched once it is among the player's places.
    else client.state.tables.get(toId)?.unwatch();
  }

  private replace(fromId: string, toId: string, code: string): void {
    this.keepCode(toId, code);
    this.movedFrom.push(fromId);
    const marked = this.marked.peek();
    this.rearrange(replaced(this.tiles.peek(), fromId, toId), marked === fromId ? toId : marked);
  }

  private rearrange(tiles: Tiles, marked: string): void {
    batch(() => {
      this.tiles.value = tiles;
      if (marked) this.mark(marked);
      this.follow();
    });
  }

  private follow(): void {
    const where = route.peek();
    const opened = where.page === "table" ? where.tableId : "";
    if (where.page === "table") this.offerCode(opened, where.code);
    const listed: string[] = [];
    for (const { table, invitationCode } of places.peek()?.slice(0, MAX_WATCHED_PLACES) ?? []) {
      if (!table) continue;
      listed.push(table.tableId);
      this.keepCode(table.tableId, invitationCode);
    }
    this.movedFrom = this.movedFrom.filter((id) => listed.includes(id) && id !== opened);
    const own = listed.filter((id) => !this.movedFrom.includes(id));
    batch(() => {
      this.layOut(
        opened,
        own.filter((id) => !this.tables.peek().get(id)?.hasLeft),
      );
      this.watch(own);
      // With the code in it, the address still works after a reload when the seat is gone.
      if (opened) this.mark(opened);
    });
  }

  private layOut(opened: string, own: string[]): void {
    let tiles = this.tiles.peek();
    if (!opened) tiles = [];
    else if (!places.peek()) tiles = [opened];
    else if (!this.isLaidOut) tiles = onArrival(readTiles(), opened, own);
    else tiles = withOpened(tiles, opened, own, this.marked.peek());
    // A table that is being moved to must wait for the tile that it replaces.
    if (!this.movesUnderWay) tiles = fillGaps(tiles, own);
    this.isLaidOut = opened !== "" && places.peek() !== undefined;
    if (this.isLaidOut) keepTiles(tiles);
    this.tiles.value = tiles;
    this.marked.value = opened;
  }

  private watch(own: string[]): void {
    const wanted = new Set([...own, ...this.tiles.peek().filter(Boolean)]);
    const before = this.tables.peek();
    for (const [id, table] of before) if (!wanted.has(id)) table.unwatch();
    const ids = [...new Set([...before.keys(), ...wanted])].filter((id) => wanted.has(id));
    this.tables.value = new Map(ids.map((id) => [id, this.watched(id, own.includes(id))]));
  }

  private watched(id: string, isOwn: boolean): WatchedTable {
    const code = this.codes.get(id) ?? "";
    const known = this.tables.peek().get(id);
    const table = known ?? new WatchedTable(id, code, (from, to) => this.followMove(from, to));
    const hasNewCode = code !== "" && code !== table.code;
    const refusal = table.refusal.peek();
    // A table that had closed is open again if the database has gone back.
    const mayBeBack =
      connection.peek() === "online" &&
      (refusal?.error.retryable || (isOwn && refusal?.reason === Reason.TABLE_CLOSED));
    const hasSeat = places.peek()?.some((place) => place.table?.tableId === id && place.seat);
    const isLetIn = hasSeat && refusal?.reason === Reason.NO_SPECTATORS;
    table.code = code || table.code;
    const wasMovedFrom = table.state.peek()?.ended && !refusal && !table.moving.peek();
    if (!known || hasNewCode || mayBeBack || isLetIn || wasMovedFrom) table.watch();
    return table;
  }

  /** A code from an address may be mistyped, so it never replaces one that has opened the table. */
  private offerCode(tableId: string, code: string): void {
    const table = this.tables.peek().get(tableId);
    if (!table?.code || !table.state.peek()) this.keepCode(tableId, code);
  }

  private keepCode(tableId: string, code: string): void {
    if (!code || code === this.replacedCode) return;
    this.codes.delete(tableId);
    this.codes.set(tableId, code);
    for (const old of [...this.codes.keys()].slice(0, -MAX_CODES)) this.codes.delete(old);
  }
}
