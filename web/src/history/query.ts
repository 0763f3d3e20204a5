/** Staff's search as it was typed. It lasts as long as the tab and the session. */

import { effect } from "@preact/signals";
import { player } from "../client";
import { keepPreference, readPreference, tabStorage } from "../storage";
import type { Filter } from "./Export";

const KEY = "riverlog.search";
const MINUTE_MS = 60_000;

export const NO_QUERY = { playerName: "", from: "", to: "", playerId: "", tableId: "", handId: "" };

export type Query = typeof NO_QUERY;

const readKept = () => readPreference<{ by: string; query: Query }>(KEY, tabStorage);

effect(() => {
  if (player.value?.id !== readKept()?.by) keepPreference(KEY, undefined, tabStorage);
});

export function lastQuery(): Query {
  return { ...NO_QUERY, ...readKept()?.query };
}

export function keepQuery(query: Query): void {
  keepPreference(KEY, { by: player.value?.id, query }, tabStorage);
}

/** The times are the device's, and the last minute counts whole. */
export function filterOf({ playerName, from, to, playerId, tableId, handId }: Query): Filter {
  const id = (typed: string) => typed.trim().toLowerCase();
  return {
    playerName: playerName.trim(),
    playerId: id(playerId),
    tableId: id(tableId),
    handId: id(handId),
    fromMs: from ? BigInt(Date.parse(from)) : 0n,
    toMs: to ? BigInt(Date.parse(to) + MINUTE_MS) : 0n,
  };
}
