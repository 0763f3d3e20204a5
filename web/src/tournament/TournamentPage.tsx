/** One tournament: the viewer's part in it, how it stands, and its terms. */

import { TournamentStatus } from "@riverlog/client/v1/tournament_pb";
import { useEffect, useRef } from "preact/hooks";
import { places } from "../client";
import { go, paths } from "../route";
import { PendingPage } from "../ui/loading";
import { Figures } from "../ui/records";
import { whole, words } from "../words/language";
import { LevelClock } from "./LevelClock";
import { OwnPart } from "./OwnPart";
import { Standings, Tables } from "./Standings";
import { Levels, Prizes, Terms } from "./Terms";
import {
  entriesOf,
  levelBlinds,
  poolOf,
  startOf,
  statusOf,
  useTournament,
  type View,
} from "./view";

export function TournamentPage({ tournamentId, code }: { tournamentId: string; code: string }) {
  const { tournament: say, wallet } = words();
  const { answer: view, ...loading } = useTournament(tournamentId, code);
  useWayToNewSeat(tournamentId, view?.invitationCode ?? code);
  if (!view) return <PendingPage {...loading} />;
  const { listing } = view;
  const isRunning = listing.status === TournamentStatus.RUNNING;
  return (
    <main class="page tournament">
      <section class="hero">
        <div>
          <h1>
            <bdi>{listing.plan.name}</bdi>
          </h1>
          <p>
            {[
              statusOf(listing),
              startOf(listing),
              listing.private && say.private,
              loading.refusal && wallet.stale,
            ]
              .filter(Boolean)
              .join(" · ")}
          </p>
          <OwnPart view={view} onChange={loading.retry} />
        </div>
      </section>
      {isRunning && view.halt > 0 && <p class="caution">{say.haltsExplained[view.halt]}</p>}
      <Numbers view={view} />
      <div class="columns">
        <div>
          <Standings view={view} />
          {isRunning && <Tables view={view} />}
          <Prizes view={view} />
        </div>
        <div>
          <Terms view={view} />
          <Levels view={view} />
        </div>
      </div>
    </main>
  );
}

function Numbers({ view }: { view: View }) {
  const { tournament: say, lobby } = words();
  const { listing } = view;
  const figures: Parameters<typeof Figures>[0]["figures"] = [
    [say.pool, `${whole(poolOf(listing))} WIN`],
    [say.entries, entriesOf(listing)],
  ];
  if (listing.status === TournamentStatus.RUNNING) {
    figures.push(
      [say.levelNumber(view.levelNumber), <LevelClock key="clock" view={view} />],
      [lobby.blinds, levelBlinds(view.level)],
      [say.averageStack, whole(view.averageStack)],
    );
  }
  return <Figures figures={figures} />;
}

/** Whoever waits on this page is taken to their seat when it comes. One that they had already is not. */
function useWayToNewSeat(tournamentId: string, code: string): void {
  const place = places.value?.find(
    ({ table }) => table?.settings?.tournament?.tournamentId === tournamentId,
  );
  const isWaiting = useRef(false);
  useEffect(() => {
    if (place?.table && isWaiting.current) go(paths.table(place.table.tableId, code));
    isWaiting.current = places.value !== undefined && !place;
  }, [places.value]);
}
