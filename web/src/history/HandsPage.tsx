import type { Player } from "@riverlog/client";
import { type HandSummary, HistoryService } from "@riverlog/client/v1/history_pb";
import { useRef, useState } from "preact/hooks";
import { isStaff } from "../account/roles";
import { client } from "../client";
import { paths } from "../route";
import { Change } from "../ui/Change";
import { Pending, usePages } from "../ui/loading";
import { blinds, moment, whole, words } from "../words/language";
import { ExportButtons } from "./Export";
import { filterOf, keepQuery, lastQuery, type Query } from "./query";
import { SearchForm } from "./SearchForm";

export function HandsPage({ player }: { player: Player }) {
  const { history: say } = words();
  const form = useRef<HTMLFormElement>(null);
  const [typed, setTyped] = useState(lastQuery);
  const [sent, setSent] = useState({ query: typed, round: 0 });
  function search(query: Query) {
    keepQuery(query);
    setSent(({ round }) => ({ query, round: round + 1 }));
  }
  /** An export sends the search too, so that the list shows what is in the file. */
  function filterToExport() {
    if (form.current?.reportValidity() === false) return undefined;
    if (typed !== sent.query) search(typed);
    return filterOf(typed);
  }
  return (
    <main class="page">
      <div class="page-head">
        <h1>{isStaff(player) ? say.allHands : say.yourHands}</h1>
        <div class="tools">
          {!isStaff(player) && (
            <a class="button" href={paths.results}>
              {words().results.title}
            </a>
          )}
          <ExportButtons filter={filterToExport} />
        </div>
      </div>
      {isStaff(player) && (
        <SearchForm
          form={form}
          typed={typed}
          onType={(change) => setTyped((before) => ({ ...before, ...change }))}
          onSearch={search}
        />
      )}
      <Found key={sent.round} query={sent.query} player={player} />
    </main>
  );
}

function Found({ query, player }: { query: Query; player: Player }) {
  const { history: say } = words();
  const found = usePages(async (pageToken) => {
    const { hands, nextPageToken } = await client
      .service(HistoryService)
      .searchHands({ filter: filterOf(query), pageToken });
    return { items: hands, nextPageToken };
  });
  const isNarrowed = Object.values(query).some(Boolean);
  return (
    <section class="panel">
      {!found.items && <Pending {...found} />}
      {found.items?.length === 0 && <p class="blank">{isNarrowed ? say.noneFound : say.none}</p>}
      {found.items?.length ? <Hands hands={found.items} player={player} /> : null}
      {found.more}
    </section>
  );
}

function Hands({ hands, player }: { hands: HandSummary[]; player: Player }) {
  const { history: say, lobby, felt, table, tournament, plan } = words();
  const namesIn = ({ players }: HandSummary) =>
    players.map(({ seat, profile }, index) => (
      <span key={seat}>
        {index > 0 && ", "}
        <bdi>{profile?.name || felt.seat(seat)}</bdi>
      </span>
    ));
  const netIn = ({ players }: HandSummary) =>
    players.find(({ profile }) => profile?.playerId === player.id)?.net ?? 0n;
  return (
    <table class="list hand-list">
      <thead>
        <tr>
          <th>{say.hand}</th>
          <th class="roomy">{lobby.players}</th>
          <th class="roomy">{lobby.blinds}</th>
          <th class="end">{felt.pot}</th>
          {!isStaff(player) && <th class="end">{say.result}</th>}
        </tr>
      </thead>
      <tbody>
        {hands.map((hand) => (
          <tr key={hand.handId}>
            <th scope="row">
              <a href={paths.hand(hand.handId)}>{table.hand(whole(hand.number))}</a>
              <small class="block">{moment(hand.endedMs)}</small>
              {hand.tournamentId && <small class="block">{tournament.inChips}</small>}
              {isStaff(player) && (
                <div class="cramped">
                  <small class="names">{namesIn(hand)}</small>
                </div>
              )}
            </th>
            <td class="roomy">
              <small class="names">{namesIn(hand)}</small>
            </td>
            <td class="roomy figure">
              {hand.tournamentId
                ? `${plan.levelParts.big_blind} ${whole(hand.stake)}`
                : blinds(hand.stake)}
            </td>
            <td class="end figure">{whole(hand.pot)}</td>
            {!isStaff(player) && (
              <td class="end figure">
                <Change amount={netIn(hand)} />
              </td>
            )}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
