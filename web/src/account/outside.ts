/** The trip to the room's OpenID Connect provider, and back to the page that the visitor was on. */

import { signal } from "@preact/signals";
import type { Refusal } from "@riverlog/client";
import { asRefusal, client } from "../client";
import { paths, replaceRoute } from "../route";
import { keepPreference, readPreference, tabStorage } from "../storage";
import { complain } from "../ui/Notices";
import { stayOut } from "./guests";

const KEY = "riverlog.returnTo";

/** How the return from the provider stands, if this page load is one. */
export const returning = signal<"pending" | Refusal | undefined>(undefined);

export async function beginOutsideSignIn(): Promise<void> {
  const address = await client.beginOutsideSignIn(location.origin + location.pathname);
  keepPreference(KEY, location.hash, tabStorage);
  location.assign(address);
}

export async function finishOutsideSignIn(): Promise<void> {
  if (!new URLSearchParams(location.search).has("state")) return;
  const returnedTo = location.href;
  history.replaceState(null, "", location.pathname);
  replaceRoute(readPreference<string>(KEY, tabStorage) || paths.lobby);
  keepPreference(KEY, undefined, tabStorage);
  stayOut();
  returning.value = "pending";
  try {
    await client.finishOutsideSignIn(returnedTo);
    returning.value = undefined;
  } catch (failure) {
    returning.value = client.playerId ? undefined : asRefusal(failure);
    if (client.playerId) complain(failure);
  }
}
