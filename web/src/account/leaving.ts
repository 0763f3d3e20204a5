/** Signing out and deleting. Only deleting can cost a guest the wallet. */

import { effect, signal } from "@preact/signals";
import type { Player } from "@riverlog/client";
import { client, isEnded, player, withSession } from "../client";
import { go, paths } from "../route";
import { discard } from "./guests";

const CONFIRMATION_MS = 4_000;

/** What the welcome page has to say of the last player's leaving. */
export const farewell = signal<"signedOutHere" | "deleted" | undefined>(undefined);

effect(() => {
  if (player.value) farewell.value = undefined;
});

/** The device forgets the session at once. A guest's goes on at the server, to be taken up again. */
export async function signOut(): Promise<void> {
  // Read together, as another tab may have changed the player since the page was drawn.
  const { refreshToken, state } = client;
  await client.signOut({ endSession: false });
  go(paths.lobby);
  if (state.player?.guest === false) await endSession(refreshToken);
}

async function endSession(refreshToken: string): Promise<void> {
  const warn = () => {
    if (!client.playerId) farewell.value = "signedOutHere";
  };
  const silence = setTimeout(warn, CONFIRMATION_MS);
  const ended = await withSession(refreshToken, (other) => other.signOut()).then(
    () => true,
    isEnded,
  );
  clearTimeout(silence);
  if (ended) farewell.value = undefined;
  else warn();
}

export async function deleteAccount({ id }: Player, password: string): Promise<void> {
  await client.deleteAccount(password);
  discard(id);
  farewell.value = "deleted";
  go(paths.lobby);
}
