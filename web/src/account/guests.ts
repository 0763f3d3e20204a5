/**
 * Keeps the key to a guest's wallet, whoever is signed in.
 *
 * The key is the guest's refresh token. It is held twice, in `localStorage` and in the gateway's
 * cookie, and each restores the other. No guest is made while one is kept or may be, so there is one
 * at most, unless a page of an earlier release makes another. Then both are offered.
 */

import { effect, signal, untracked } from "@preact/signals";
import type { Refusal } from "@riverlog/client";
import { asRefusal, client, isEnded, lapse, player, withSession } from "../client";
import { exclusively } from "../locks";
import { keepPreference, readPreference } from "../storage";
import { readCookie, writeCookie } from "./cookie";

export interface Guest {
  id: string;
  name: string;
  key: string;
}

const KEY = "riverlog.guests";
const FIRST_RETRY_MS = 2_000;
const LAST_RETRY_MS = 60_000;

export const keptGuests = signal(readStored() ?? []);
/** Until it is "done", the cookie may hold a guest who is not among those kept. */
export const lookup = signal<"pending" | "done" | Refusal>("pending");

let isReturnWanted = true;
let retry: ReturnType<typeof setTimeout> | undefined;

/** Follows the session from now on. A visitor whose storage is gone returns as the cookie's guest. */
export function keepGuests(): void {
  addEventListener("storage", ({ key }) => {
    if (key === KEY) keptGuests.value = readStored() ?? [];
  });
  addEventListener("online", () => void lookUp());
  let lastId = "";
  effect(() => {
    const [now, ended] = [player.value, isEnded(lapse.value)];
    untracked(() => {
      if (now?.guest) keep({ id: now.id, name: now.name, key: client.refreshToken });
      else if (now || ended) drop(now?.id ?? lastId);
      if (now) stayOut();
      lastId = now?.id ?? "";
      void lookUp();
    });
  });
}

/** The visitor has chosen a way in, so a guest who is found later is only offered. */
export function stayOut(): void {
  isReturnWanted = false;
}

/** Tries until the cookie and the storage agree. */
export async function lookUp(retryMs = FIRST_RETRY_MS): Promise<void> {
  try {
    await exclusively(KEY, reconcile);
    clearTimeout(retry);
    lookup.value = "done";
  } catch (failure) {
    clearTimeout(retry);
    retry = setTimeout(() => lookUp(Math.min(retryMs * 2, LAST_RETRY_MS)), retryMs);
    lookup.value = asRefusal(failure);
  }
}

/** Makes none if another tab has just done so. */
export function createGuest(name: string): Promise<void> {
  return exclusively(KEY, async () => {
    await reconcile();
    if (client.playerId || keptGuests.value.length) return;
    await client.createGuest(name);
    // The next tab in line must find the cookie. If this fails, the change of player tries again.
    await writeCookie(client.refreshToken).catch(() => {});
  });
}

export async function goOnAs({ id, key }: Guest): Promise<void> {
  try {
    await client.resume(key);
  } catch (failure) {
    if (isEnded(failure)) discard(id);
    throw failure;
  }
}

/** For a guest whom the server no longer knows. */
export function discard(id: string): void {
  drop(id);
  void lookUp();
}

/** The cookie's key is replaced only once it is in the storage, or the server has disowned it. */
async function reconcile(): Promise<void> {
  const inCookie = await readCookie();
  keptGuests.value = readStored() ?? keptGuests.value;
  const withKey = (key: string) => keptGuests.value.find((guest) => guest.key === key);
  const found = inCookie && !withKey(inCookie) ? await identify(inCookie) : undefined;
  if (found) keep(found);
  const wanted = withKey(client.refreshToken) ?? withKey(inCookie) ?? keptGuests.value[0];
  if ((wanted?.key ?? "") !== inCookie) await writeCookie(wanted?.key ?? "");
  if (found && isReturnWanted) await goOnAs(found);
}

/** Nobody, if the session has ended or its guest has registered. */
async function identify(key: string): Promise<Guest | undefined> {
  try {
    const owner = await withSession(key, ({ state }) => state.player);
    return owner?.guest ? { id: owner.id, name: owner.name, key } : undefined;
  } catch (failure) {
    if (isEnded(failure)) return undefined;
    throw failure;
  }
}

function keep(guest: Guest): void {
  store([guest, ...allBut(guest.id)]);
}

function drop(id: string): void {
  store(allBut(id));
}

function allBut(id: string): Guest[] {
  return (readStored() ?? keptGuests.value).filter((guest) => guest.id !== id);
}

function store(guests: Guest[]): void {
  keptGuests.value = guests;
  keepPreference(KEY, guests.length ? guests : undefined);
}

function readStored(): Guest[] | undefined {
  const stored = readPreference<Guest[]>(KEY);
  return Array.isArray(stored) ? stored : undefined;
}
