/** What a tournament was announced with: its terms, levels and prizes. */

import { MinRaise } from "@riverlog/client/v1/game_pb";
import { TournamentStatus } from "@riverlog/client/v1/tournament_pb";
import { useState } from "preact/hooks";
import { Facts, List, Panel } from "../ui/records";
import { brief, clockTime, duration, whole, words } from "../words/language";
import { levelBlinds, type View } from "./view";

const LEVELS_AT_FIRST = 6;

export function Terms({ view }: { view: View }) {
  const { tournament: say, games, lobby } = words();
  const { plan } = view.listing;
  const win = (amount: bigint) => amount > 0n && `${whole(amount)} WIN`;
  const range = words().shell.between(whole(plan.minEntries), whole(plan.maxEntries));
  return (
    <Panel title={say.terms} hint={say.chipsAreNotWin}>
      <Facts
        facts={[
          [say.buyIn, win(plan.buyIn)],
          [say.fee, win(plan.fee)],
          [say.guarantee, win(plan.guarantee)],
          [say.startingStack, say.chipCount(whole(plan.startingStack))],
          [games.game, games.names[plan.game]],
          [lobby.minRaise, plan.minRaise === MinRaise.STANDARD ? lobby.standard : lobby.double],
          [say.seats, whole(plan.seats)],
          [say.entries, plan.startsMs ? range : whole(plan.maxEntries)],
          [say.lateEntry, plan.lateEntryLevels > 0 && say.lateUntil(plan.lateEntryLevels)],
          [say.reEntries, plan.reEntries > 0 && whole(plan.reEntries)],
          [say.repeats, plan.repeatMs > 0n && duration(Number(plan.repeatMs) / 60_000)],
        ]}
      />
    </Panel>
  );
}

/** From the level in play, until the reader asks for all. */
export function Levels({ view }: { view: View }) {
  const { tournament: say, lobby, games } = words();
  const [showsAll, setShowsAll] = useState(false);
  const { plan, status } = view.listing;
  const present = status === TournamentStatus.RUNNING ? view.levelNumber : 0;
  const levels = plan.levels.map((level, index) => ({ ...level, number: index + 1 }));
  const from = Math.max(Math.min(present - 1, levels.length - LEVELS_AT_FIRST), 0);
  const shown = showsAll ? levels : levels.slice(from, from + LEVELS_AT_FIRST);
  return (
    <Panel title={say.levels} hint={say.afterLast}>
      <List
        items={shown}
        empty=""
        columns={[
          [
            say.level,
            ({ number }) => (number === present ? <b class="own-entry">▸ {number}</b> : number),
            "figure",
          ],
          [lobby.blinds, levelBlinds, "end figure"],
          [games.anteAmount, ({ ante }) => (ante ? brief(ante) : "–"), "end figure"],
          [
            say.length,
            ({ lengthMs, breakMs }) => (
              <>
                {clockTime(lengthMs)}
                {breakMs > 0 && <small class="block">{say.breakOf(clockTime(breakMs))}</small>}
              </>
            ),
            "end figure",
          ],
        ]}
      />
      {shown.length < levels.length && (
        <button type="button" class="more" onClick={() => setShowsAll(true)}>
          {say.allLevels}
        </button>
      )}
    </Panel>
  );
}

export function Prizes({ view }: { view: View }) {
  if (view.listing.status === TournamentStatus.CANCELLED) return null;
  return (
    <Panel title={words().tournament.prizes} hint={prizesNote(view)}>
      <PrizeList view={view} />
    </Panel>
  );
}

export function prizesNote({ listing, paidPlaces, prizes }: View): string {
  const { tournament: say } = words();
  return [
    listing.entryOpen && listing.plan.startsMs > 0n && prizes.length > 0 && say.mayChange,
    paidPlaces > prizes.length && say.morePaid(whole(paidPlaces)),
  ]
    .filter(Boolean)
    .join(" ");
}

export function PrizeList({ view }: { view: View }) {
  const { tournament: say } = words();
  return (
    <List
      items={[...view.prizes.entries()]}
      empty={say.noPrizes}
      columns={[
        [say.place, ([index]) => whole(index + 1), "figure"],
        [say.prize, ([, prize]) => `${whole(prize)} WIN`, "end figure"],
      ]}
    />
  );
}
