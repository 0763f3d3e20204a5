/** Happenings name seats, and seats change hands. This puts to each one the names of its time. */

import type { Happening, SeatView } from "@riverlog/client/v1/view_pb";

export interface Told {
  happening: Happening;
  /** By seat. */
  names: ReadonlyMap<number, string>;
  /** The names of those who were at the table just before or after, by player id. */
  players?: ReadonlyMap<string, string>;
}

/** Works back from the picture after the happenings; the one before names those who have gone. */
export function tell(happenings: Happening[], before: SeatView[], after: SeatView[]): Told[] {
  const known = new Map([...before, ...after].map(({ playerId, name }) => [playerId, name]));
  let names = new Map(after.map(({ seat, name }) => [seat, name]));
  const told: Told[] = [];
  for (const happening of [...happenings].reverse()) {
    const { kind } = happening;
    if (kind.case === "left") {
      names = new Map(names).set(kind.value.seat, known.get(kind.value.playerId) ?? "");
    }
    told.push({ happening, names, players: known });
  }
  return told.reverse();
}

/** Each seat's last action on the street in play. */
export function lastActions(story: Told[]) {
  const actions = new Map<number, Extract<Happening["kind"], { case: "acted" }>["value"]>();
  for (const { kind } of story.map(({ happening }) => happening)) {
    if (kind.case === "acted") actions.set(kind.value.seat, kind.value);
    if (["dealt", "board", "settled", "voided"].includes(kind.case ?? "")) actions.clear();
  }
  return actions;
}
