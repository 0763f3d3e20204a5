/** The tournament as it is shown at one of its tables: a band over the felt, and a sheet with more. */

import { Halt, type TournamentTable } from "@riverlog/client/v1/game_pb";
import { EntryStatus, TournamentStatus } from "@riverlog/client/v1/tournament_pb";
import type { ComponentChildren } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { paths } from "../route";
import type { TableProps } from "../table/TableMenu";
import { Facts } from "../ui/records";
import { brief, whole, words } from "../words/language";
import { LevelClock } from "./LevelClock";
import { PrizeList, prizesNote } from "./Terms";
import { levelBlinds, statusOf, useTournament, type View } from "./view";

/** It reads the tournament for all the table's parts. Its height never changes. */
export function TournamentBand(props: TableProps & { terms: TournamentTable; covered: boolean }) {
  const { table, state, open, terms, covered } = props;
  const { tournament: say, shell } = words();
  const { halt, seats, hand } = state.view;
  const key = `${terms.level} ${halt} ${seats.length} ${hand?.number}`;
  const { answer: view } = useTournament(terms.tournamentId, table.code, key);
  useLayoutEffect(() => {
    table.tournament.value = view;
  }, [view]);
  return (
    <button
      type="button"
      class="tournament-band"
      inert={covered}
      onClick={() => open("tournament")}
    >
      <span class="spoken">{say.one}</span>
      {view ? <Cells view={view} halt={halt} /> : <Cell label={say.one}>{shell.loading}</Cell>}
    </button>
  );
}

function Cells({ view, halt }: { view: View; halt: Halt }) {
  const { tournament: say } = words();
  const { listing, own } = view;
  if (listing.status !== TournamentStatus.RUNNING) {
    return (
      <>
        <Cell label={say.one}>{statusOf(listing)}</Cell>
        <Cell label={say.entries}>{whole(listing.entries)}</Cell>
        <Cell label={say.pool}>{brief(listing.prizePool)} WIN</Cell>
      </>
    );
  }
  const isStopped = halt === Halt.BREAK || halt === Halt.PAUSE;
  const isBubble = halt === Halt.HAND_FOR_HAND;
  const rank = own?.status === EntryStatus.PLAYING ? own.place : 0;
  return (
    <>
      <Cell label={isStopped ? say.halts[halt] : say.levelNumber(view.levelNumber)} lit={isStopped}>
        <LevelClock view={view} />
      </Cell>
      <Cell label={say.nextLevel}>{levelBlinds(view.nextLevel)}</Cell>
      <Cell label={rank ? say.rank : say.left}>
        {rank ? `${whole(rank)}/` : ""}
        {whole(listing.entriesLeft)}
      </Cell>
      <Cell label={say.average}>{brief(view.averageStack)}</Cell>
      <Cell label={isBubble ? say.halts[halt] : say.prizes} lit={isBubble}>
        {say.paidPlaces(whole(view.paidPlaces))}
      </Cell>
    </>
  );
}

function Cell(props: { label: string; lit?: boolean; children: ComponentChildren }) {
  return (
    <span class={props.lit ? "cell lit" : "cell"}>
      <small>{props.label}</small> <b>{props.children}</b>
    </span>
  );
}

export function TournamentSheet({
  table,
  terms,
}: Pick<TableProps, "table"> & { terms: TournamentTable }) {
  const { tournament: say, shell } = words();
  const view = table.tournament.value;
  return (
    <div class="form tournament-sheet">
      {view ? <Details view={view} /> : <p class="hint">{shell.loading}</p>}
      <a class="button" href={paths.tournament(terms.tournamentId, table.code)}>
        {say.page}
      </a>
    </div>
  );
}

function Details({ view }: { view: View }) {
  const { tournament: say, games } = words();
  const { listing, own } = view;
  const isRunning = listing.status === TournamentStatus.RUNNING;
  const described = (level: View["level"]) =>
    isRunning &&
    [levelBlinds(level), level?.ante && games.ante(whole(level.ante))].filter(Boolean).join(" · ");
  return (
    <>
      {isRunning && view.halt > 0 && <p class="caution">{say.haltsExplained[view.halt]}</p>}
      <Facts
        facts={[
          [say.levelNumber(view.levelNumber), described(view.level)],
          [say.nextLevel, described(view.nextLevel)],
          [say.rank, own?.status === EntryStatus.PLAYING && own.place > 0 && whole(own.place)],
          [say.left, isRunning && `${whole(listing.entriesLeft)} / ${whole(listing.entries)}`],
          [say.averageStack, isRunning && say.chipCount(whole(view.averageStack))],
          [say.pool, `${whole(listing.prizePool)} WIN`],
          [say.nextPrize, isRunning && view.nextPrize > 0n && `${whole(view.nextPrize)} WIN`],
        ]}
      />
      <PrizeList view={view} />
      <p class="hint">
        {prizesNote(view)} {say.chipsAreNotWin}
      </p>
    </>
  );
}
