/** The player's entries and past results, private tournaments among them. */

import { type Entry, EntryStatus } from "@riverlog/client/v1/tournament_pb";
import { paths } from "../route";
import { Pending } from "../ui/loading";
import { usePolledPage } from "../ui/polling";
import { brief, moment, whole, words } from "../words/language";
import { api, costOf, newsKey } from "./view";

const PAGE_SIZE = 25;

export function OwnEntries() {
  const { tournament: say } = words();
  const { page, pager, ...loading } = usePolledPage(
    (pageToken) => api.listEntries({ pageSize: PAGE_SIZE, pageToken }),
    newsKey(),
  );
  if (!page) return <Pending {...loading} />;
  if (!page.entries.length) return <p class="blank">{say.noneOfYours}</p>;
  return (
    <>
      <table class="list tournament-list">
        <thead>
          <tr>
            <th>{say.one}</th>
            <th class="end roomy">{say.cost}</th>
            <th class="end">{say.place}</th>
            <th class="end">{say.prize}</th>
          </tr>
        </thead>
        <tbody>
          {page.entries.map(
            ({ entry, tournament }) =>
              entry &&
              tournament && (
                <tr key={entry.entryId}>
                  <th scope="row">
                    <a href={paths.tournament(entry.tournamentId)}>
                      <bdi>{tournament.plan?.name}</bdi>
                    </a>
                    <small class="block">
                      {moment(entry.enteredMs)}
                      {tournament.private && ` · ${say.private}`}
                    </small>
                    <small class="cramped">
                      {say.cost} {brief(costOf(tournament.plan))} WIN
                    </small>
                  </th>
                  <td class="end figure roomy">{brief(costOf(tournament.plan))} WIN</td>
                  <td class="end figure">{placeOf(entry, tournament.entries)}</td>
                  <td class={`end figure ${entry.prize ? "gain" : ""}`}>
                    {entry.prize ? `${brief(entry.prize)} WIN` : "–"}
                  </td>
                </tr>
              ),
          )}
        </tbody>
      </table>
      {pager}
    </>
  );
}

function placeOf({ status, place, final }: Entry, entries: number): string {
  const { tournament: say } = words();
  if (status === EntryStatus.ENTERED) return say.enteredBriefly;
  if (status === EntryStatus.PLAYING) return say.playingBriefly;
  if (status === EntryStatus.SHARED_OUT) return say.calledOffBriefly;
  return final ? `${whole(place)} / ${whole(entries)}` : say.out;
}
