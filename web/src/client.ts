/** The page's one client, and its state as signals, so that what reads them is drawn again. */

import { computed, signal } from "@preact/signals";
import { Client, Reason, Refusal } from "@riverlog/client";
import { storage, tabStorage } from "./storage";

const PATIENCE_MS = 30_000;
const ASIDE_PATIENCE_MS = 5_000;

export const client = new Client(location.origin, { storage, tabStorage, patienceMs: PATIENCE_MS });

const state = signal(client.state);
client.subscribe((changed) => {
  state.value = changed;
});

export const player = computed(() => state.value.player);
export const lapse = computed(() => state.value.lapse);
export const connection = computed(() => state.value.connection);
export const connectionRefusal = computed(() => state.value.refusal);
export const balance = computed(() => state.value.balance);
export const places = computed(() => state.value.places);
export const maintenance = computed(() => state.value.maintenance);
export const reminder = computed(() => state.value.reminder);
export const entryNews = computed(() => state.value.entry);

/** Uses a session that is not the page's, and leaves no trace of it in the storage. */
export async function withSession<Result>(
  refreshToken: string,
  use: (other: Client) => Result | Promise<Result>,
): Promise<Result> {
  const other = new Client(location.origin, { patienceMs: ASIDE_PATIENCE_MS });
  try {
    await other.resume(refreshToken);
    return await use(other);
  } finally {
    other.close();
  }
}

/** Whether the server itself has said that a session is over. */
export function isEnded(failure: unknown): boolean {
  return failure instanceof Refusal && failure.reason === Reason.TOKEN_INVALID;
}

/** A fault of the page's own is logged, and shown like one of the server's. */
export function asRefusal(failure: unknown): Refusal {
  if (failure instanceof Refusal) return failure;
  console.error(failure);
  return new Refusal({ reason: Reason.INTERNAL });
}
