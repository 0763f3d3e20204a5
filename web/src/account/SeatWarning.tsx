/** Seats stay when their player signs out or in as somebody else, and their clocks run on. */

import type { Place } from "@riverlog/client/v1/lobby_pb";
import { client, places } from "../client";
import { paths } from "../route";
import { words } from "../words/language";

const ANSWER_MS = 2_000;

export type Held = readonly Place[] | "unknown";

/** Where the player sits or waits. It does not wait long, as signing out must work offline. */
export async function findHeld(): Promise<Held> {
  const silence = new Promise<Held>((resolve) => setTimeout(resolve, ANSWER_MS, "unknown"));
  return places.value ?? Promise.race([client.places(), silence]).catch(() => "unknown" as const);
}

export function SeatWarning({ held, onReturn }: { held: Held; onReturn(): void }) {
  const { account } = words();
  if (held === "unknown") return <p class="caution">{account.seatsUnknown}</p>;
  if (!held.length) return null;
  return (
    <div class="caution">
      <p>{account.stillSeated}</p>
      <ul>
        {held.map(({ table, invitationCode }) => (
          <li key={table?.tableId}>
            <a href={paths.table(table?.tableId ?? "", invitationCode)} onClick={onReturn}>
              <bdi>{table?.settings?.name}</bdi>
            </a>
          </li>
        ))}
      </ul>
    </div>
  );
}
