/** The page's one client, and its state as signals, so that what reads them is drawn again. */

import { computed, signal } from "@preact/signals";
import { Client, Reason, Refusal } from "@riverlog/client";
import { storage, tabStorage } from "./storage";

const PATIENCE_MS = 30_000;

export const client = new Client(location.origin, { storage, tabStorage, patienceMs: PATIENCE_MS });

const state = signal(client.state);
client.subscribe((changed) => {
  state.value = changed;
});

export const player = computed(() => state.value.player);
export const lapse = computed(() => state.value.lapse);
export const connection = computed(() => state.value.connection);
export const balance = computed(() => state.value.balance);
export const places = computed(() => state.value.places);

/** A fault of the page's own is logged, and shown like one of the server's. */
export function asRefusal(failure: unknown): Refusal {
  if (failure instanceof Refusal) return failure;
  console.error(failure);
  return new Refusal({ reason: Reason.INTERNAL });
}
