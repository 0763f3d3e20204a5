/** The public tournaments, open or ended. A row's link opens the tournament, and buys nothing. */

import type { TournamentListing } from "@riverlog/client/v1/tournament_pb";
import type { ComponentChildren } from "preact";
import { paths } from "../route";
import { Pending } from "../ui/loading";
import { usePolledPage } from "../ui/polling";
import { brief, words } from "../words/language";
import { api, costOf, entriesOf, poolOf, startOf, statusOf } from "./view";

const PAGE_SIZE = 25;

interface Props {
  ended: boolean;
  /** What staff can do to each, in place of the link's button. A narrow screen has neither. */
  tools?(listing: TournamentListing, reload: () => void): ComponentChildren;
}

export function TournamentList({ ended, tools }: Props) {
  const { tournament: say, games } = words();
  const { page, pager, ...loading } = usePolledPage((pageToken) =>
    api.listTournaments({ ended, pageSize: PAGE_SIZE, pageToken }),
  );
  if (!page) return <Pending {...loading} />;
  if (!page.tournaments.length) {
    return (
      <>
        <p class="blank">{ended ? say.noneEnded : say.noneComing}</p>
        {pager}
      </>
    );
  }
  return (
    <>
      <table class="list tournament-list">
        <thead>
          <tr>
            <th>{say.one}</th>
            <th class="end roomy">{say.cost}</th>
            <th class="end roomy">{say.pool}</th>
            <th class="end">{say.entries}</th>
            <td class="roomy" />
          </tr>
        </thead>
        <tbody>
          {page.tournaments.map((listing) => {
            const { tournamentId, plan } = listing;
            const prizePool = poolOf(listing);
            const path = paths.tournament(tournamentId);
            return (
              <tr key={tournamentId}>
                <th scope="row">
                  <a href={path}>
                    <bdi>{plan?.name}</bdi>
                  </a>
                  <small class="block">
                    {startOf(listing)} · {games.names[plan?.game ?? 0]}
                  </small>
                  <small class="cramped">
                    {say.cost} {brief(costOf(plan))} WIN
                  </small>
                  <small class="cramped">
                    {say.pool} {brief(prizePool)} WIN
                  </small>
                </th>
                <td class="end figure roomy">{brief(costOf(plan))} WIN</td>
                <td class="end figure roomy">{brief(prizePool)} WIN</td>
                <td class="end figure">
                  {entriesOf(listing)}
                  <small class="block">{statusOf(listing)}</small>
                </td>
                <td class="end roomy">
                  {tools ? (
                    <div class="tools">{tools(listing, loading.retry)}</div>
                  ) : (
                    <a class="button" href={path}>
                      {say.look}
                    </a>
                  )}
                </td>
              </tr>
            );
          })}
        </tbody>
      </table>
      {pager}
    </>
  );
}
