/** A tournament's entries and its tables, a page of each at a time. */

import { type Entry, EntryStatus, TournamentStatus } from "@riverlog/client/v1/tournament_pb";
import { client } from "../client";
import { paths } from "../route";
import { Pending } from "../ui/loading";
import { usePolledPage } from "../ui/polling";
import { type Column, List, Panel } from "../ui/records";
import { brief, whole, words } from "../words/language";
import { api, type View } from "./view";

const PAGE_SIZE = 20;

function pageOf({ listing, invitationCode }: View, pageToken: string) {
  return { tournamentId: listing.tournamentId, invitationCode, pageSize: PAGE_SIZE, pageToken };
}

export function Standings({ view }: { view: View }) {
  const { tournament: say, staff, hosting, lobby } = words();
  const { status, entries, startedMs } = view.listing;
  const { page, pager, ...loading } = usePolledPage(
    (pageToken) => api.listStandings(pageOf(view, pageToken)),
    `${status} ${entries}`,
    view.paidOut,
  );
  const name: Column<Entry> = [
    staff.player,
    ({ name, playerId }) => (
      <bdi class={playerId === client.playerId ? "own-entry" : undefined}>
        {name || hosting.somebody}
      </bdi>
    ),
  ];
  const chips: Column<Entry> = [
    say.chips,
    ({ status, stack, tableId }) => {
      if (status !== EntryStatus.PLAYING) return <span class="hint">{say.out}</span>;
      if (!tableId) return brief(stack);
      return (
        <a href={paths.table(tableId, view.invitationCode)} title={lobby.watch}>
          {brief(stack)}
        </a>
      );
    },
    "end figure",
  ];
  const columns: Column<Entry>[] = [
    [say.place, ({ place }) => (place ? whole(place) : "–"), "figure"],
    name,
    ...(status === TournamentStatus.RUNNING ? [chips] : []),
    [say.prize, ({ prize, final }) => (prize && final ? `${brief(prize)} WIN` : "–"), "end figure"],
  ];
  return (
    <Panel title={startedMs ? say.standings : say.entries}>
      {page ? (
        <List items={page.entries} empty={say.nobody} columns={startedMs ? columns : [name]} />
      ) : (
        <Pending {...loading} />
      )}
      {pager}
    </Panel>
  );
}

export function Tables({ view }: { view: View }) {
  const { tournament: say, lobby } = words();
  const { page, pager, ...loading } = usePolledPage((pageToken) =>
    api.listTournamentTables(pageOf(view, pageToken)),
  );
  return (
    <Panel title={say.tables}>
      {page ? (
        <List
          items={page.tables}
          empty={say.noTables}
          columns={[
            [
              lobby.table,
              ({ tableId, number }) => (
                <a href={paths.table(tableId, view.invitationCode)}>{say.tableNumber(number)}</a>
              ),
            ],
            [lobby.players, ({ players }) => whole(players), "end figure"],
            [say.largestStack, ({ largestStack }) => brief(largestStack), "end figure"],
          ]}
        />
      ) : (
        <Pending {...loading} />
      )}
      {pager}
    </Panel>
  );
}
