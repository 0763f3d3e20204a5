/**
 * Which tables lie side by side, and where. A table keeps its place, and one that goes leaves a gap.
 * Only something that the player does changes the number of places, as that moves every control.
 */

export const MAX_TILES = 4;

/** Table ids by place; "" is a gap. */
export type Tiles = readonly string[];

/** For a table that comes by itself. */
export function fillGaps(tiles: Tiles, own: string[]): Tiles {
  const unplaced = own.filter((id) => !tiles.includes(id));
  return tiles.map((id) => id || (unplaced.shift() ?? ""));
}

/** With no room left, `opened` replaces a table that is only watched, or else `marked`. */
export function withOpened(tiles: Tiles, opened: string, own: string[], marked: string): Tiles {
  if (tiles.includes(opened)) return tiles;
  const gap = tiles.indexOf("");
  if (gap < 0 && tiles.length < MAX_TILES) return shaped([...tiles, opened]);
  const watched = tiles.findIndex((id) => !own.includes(id));
  const place = [gap, watched, tiles.indexOf(marked)].find((index) => index >= 0) ?? MAX_TILES - 1;
  return tiles.map((id, index) => (index === place ? opened : id));
}

/** On coming from another page: the player's own tables, where they were, and the one opened. */
export function onArrival(before: Tiles, opened: string, own: string[]): Tiles {
  const kept = Array.from({ length: MAX_TILES }, (_, place) => before[place] ?? "").map((id) =>
    id === opened || own.includes(id) ? id : "",
  );
  const all = withOpened(fillGaps(kept, own), opened, own, "");
  const tables = all.filter(Boolean);
  return tables.length > 2 ? all : tables;
}

export function without(tiles: Tiles, closed: string): Tiles {
  const rest = tiles.map((id) => (id === closed ? "" : id));
  return rest.filter(Boolean).length > 1 ? rest : rest.filter(Boolean);
}

/** After a move, the new table lies where the old one did. */
export function replaced(tiles: Tiles, from: string, to: string): Tiles {
  if (!tiles.includes(from)) return tiles;
  return tiles.map((id) => (id === from ? to : id === to ? "" : id));
}

/** Three tables lie in a grid of four. */
function shaped(tiles: Tiles): Tiles {
  return tiles.length === MAX_TILES - 1 ? [...tiles, ""] : tiles;
}
