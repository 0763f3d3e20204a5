/** Whether tables lie side by side in this window, and how they lay before a reload. */

import { computed, signal } from "@preact/signals";
import { keepPreference, readPreference } from "../storage";
import type { Tiles } from "./tiles";

const TILES_KEY = "riverlog.tiles";
const ALONE_KEY = "riverlog.alone";

/** A quarter of this is about a phone on its side. */
const largeWindow = matchMedia("(min-width: 1180px) and (min-height: 620px)");

export const hasRoomForTiles = signal(largeWindow.matches);
largeWindow.addEventListener("change", ({ matches }) => {
  hasRoomForTiles.value = matches;
});

const alone = signal(readPreference<boolean>(ALONE_KEY) === true);

export const sideBySide = computed(() => hasRoomForTiles.value && !alone.value);

export function chooseSideBySide(on: boolean): void {
  alone.value = !on;
  keepPreference(ALONE_KEY, !on);
}

export function readTiles(): Tiles {
  const tiles = readPreference<unknown>(TILES_KEY);
  return Array.isArray(tiles) ? tiles : [];
}

export function keepTiles(tiles: Tiles): void {
  keepPreference(TILES_KEY, tiles);
}
