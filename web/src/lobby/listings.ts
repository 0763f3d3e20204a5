/**
 * One room's live list of tables, in which no row ever moves: a table that closes leaves its row
 * behind, and a new one goes to the end, or into a row that has long been closed.
 */

import type { TableListing } from "@riverlog/client/v1/lobby_pb";
import { useEffect, useState } from "preact/hooks";
import { client, connection } from "../client";
import { complain } from "../ui/Notices";
import { visible } from "../ui/visible";

const REUSE_AFTER_MS = 10_000;

export interface Listed {
  table: TableListing;
  closedAtMs?: number;
}

export function useListings(roomId: string): Listed[] | undefined {
  const [rows, setRows] = useState<Listed[]>();
  // Browsers allow a host six connections for all tabs together, so a hidden tab holds none.
  const live = visible.value && connection.value === "online";
  useEffect(() => {
    if (!live) return;
    const life = new AbortController();
    async function follow() {
      for await (const tables of client.watchTables(roomId, life)) {
        setRows((before = []) => inPlace(before, tables, performance.now()));
      }
    }
    follow().catch(complain);
    return () => life.abort();
  }, [roomId, live]);
  return rows;
}

function inPlace(rows: Listed[], tables: TableListing[], nowMs: number): Listed[] {
  const open = new Map(tables.map((table) => [table.tableId, table]));
  const shown = new Set(rows.map(({ table }) => table.tableId));
  const arrivals = tables.filter(({ tableId }) => !shown.has(tableId));
  const kept = rows.map(({ table, closedAtMs = nowMs }) => {
    const isFree = nowMs - closedAtMs > REUSE_AFTER_MS;
    const listed = open.get(table.tableId) ?? (isFree ? arrivals.shift() : undefined);
    return listed ? { table: listed } : { table, closedAtMs };
  });
  return [...kept, ...arrivals.map((table) => ({ table }))];
}
