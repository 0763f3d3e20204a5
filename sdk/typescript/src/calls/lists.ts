/** Lists that the server gives in pieces: page by page, or change by change. */

import type { Client as ServiceClient } from "@connectrpc/connect";
import type { LobbyService, TableListing } from "../gen/riverlog/v1/lobby_pb.js";
import { invalid, Refusal } from "../refusal.js";
import { pause, waitMs } from "../retry.js";

export const DEFAULT_LIMIT = 200;
const MAX_PAGE_SIZE = 200;

/** The first `limit` items. */
export async function gather<Page extends { nextPageToken: string }, Item>(
  limit: number,
  read: (page: { pageSize: number; pageToken: string }) => Promise<Page>,
  itemsOf: (page: Page) => Item[],
): Promise<Item[]> {
  if (!(limit >= 1)) throw invalid("limit", `The limit must be at least 1, not ${limit}.`);
  const items: Item[] = [];
  let pageToken = "";
  do {
    const page = await read({ pageSize: Math.min(limit - items.length, MAX_PAGE_SIZE), pageToken });
    items.push(...itemsOf(page));
    pageToken = page.nextPageToken;
  } while (pageToken && items.length < limit);
  return items;
}

/** The whole list after each change, until `life` aborts. A stream that breaks is opened again. */
export async function* followTables(
  lobby: ServiceClient<typeof LobbyService>,
  roomId: string,
  life: AbortController,
): AsyncGenerator<TableListing[], void> {
  const { signal } = life;
  try {
    for (let failures = 0; !signal.aborted; await pause(waitMs(failures++), signal)) {
      const tables = new Map<string, TableListing>();
      let answered = false;
      try {
        for await (const change of lobby.watchTables({ filter: { roomId } }, { signal })) {
          [failures, answered] = [0, true];
          for (const table of change.tables) tables.set(table.tableId, table);
          for (const tableId of change.removedTableIds) tables.delete(tableId);
          yield [...tables.values()].sort(byStake);
        }
      } catch (failure) {
        const mayPass = answered || (failure instanceof Refusal && failure.error.retryable);
        if (!mayPass && !signal.aborted) throw failure;
      }
    }
  } finally {
    life.abort();
  }
}

/** Nothing that changes in play is compared, so that a row never moves under the pointer. */
function byStake(a: TableListing, b: TableListing): number {
  const higher = Number((a.settings?.stake ?? 0n) - (b.settings?.stake ?? 0n));
  return higher || a.tableId.localeCompare(b.tableId);
}
