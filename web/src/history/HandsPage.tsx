import type { Player } from "@riverlog/client";
import { Role } from "@riverlog/client/v1/account_pb";
import { type HandSummary, HistoryService } from "@riverlog/client/v1/history_pb";
import { useState } from "preact/hooks";
import { client } from "../client";
import { paths } from "../route";
import { Change } from "../ui/Change";
import { TextField } from "../ui/fields";
import { Pending, usePages } from "../ui/loading";
import { blinds, moment, whole, words } from "../words/language";
import { ExportButtons } from "./Export";

const EVERY_HAND = { playerId: "", tableId: "", handId: "" };

export function HandsPage({ player }: { player: Player }) {
  const { history: say } = words();
  const [filter, setFilter] = useState(EVERY_HAND);
  const found = usePages(async (pageToken) => {
    const { hands, nextPageToken } = await client
      .service(HistoryService)
      .searchHands({ filter, pageToken });
    return { items: hands, nextPageToken };
  }, JSON.stringify(filter));
  return (
    <main class="page">
      <div class="page-head">
        <h1>{player.role === Role.AUDITOR ? say.allHands : say.yourHands}</h1>
        <ExportButtons filter={filter} />
      </div>
      {player.role === Role.AUDITOR && <Search onSearch={setFilter} />}
      <section class="panel">
        {!found.items && <Pending {...found} />}
        {found.items?.length === 0 && (
          <p class="blank">{filter === EVERY_HAND ? say.none : say.noneFound}</p>
        )}
        {found.items?.length ? <Hands hands={found.items} player={player} /> : null}
        {found.more}
      </section>
    </main>
  );
}

function Search({ onSearch }: { onSearch(filter: typeof EVERY_HAND): void }) {
  const { history: say } = words();
  const [typed, setTyped] = useState(EVERY_HAND);
  function search(event: Event) {
    event.preventDefault();
    onSearch(typed);
  }
  return (
    <form class="panel search" onSubmit={search}>
      <p class="hint">{say.audited}</p>
      {(["playerId", "tableId", "handId"] as const).map((field) => (
        <TextField
          key={field}
          label={say[field]}
          value={typed[field]}
          maxLength={64}
          onChange={(text) => setTyped((before) => ({ ...before, [field]: text.trim() }))}
        />
      ))}
      <button type="submit" class="primary">
        {say.search}
      </button>
    </form>
  );
}

function Hands({ hands, player }: { hands: HandSummary[]; player: Player }) {
  const { history: say, lobby, felt, table } = words();
  return (
    <table class="list">
      <thead>
        <tr>
          <th>{say.hand}</th>
          <th class="roomy">{lobby.players}</th>
          <th class="roomy">{lobby.blinds}</th>
          <th class="end">{felt.pot}</th>
          {player.role !== Role.AUDITOR && <th class="end">{say.result}</th>}
        </tr>
      </thead>
      <tbody>
        {hands.map((hand) => (
          <tr key={hand.handId}>
            <th scope="row">
              <a href={paths.hand(hand.handId)}>{table.hand(whole(hand.number))}</a>
              <small class="block">{moment(hand.endedMs)}</small>
            </th>
            <td class="roomy names">
              {hand.players.map(({ seat, profile }) => profile?.name || felt.seat(seat)).join(", ")}
            </td>
            <td class="roomy figure">{blinds(hand.stake)}</td>
            <td class="end figure">{whole(hand.pot)}</td>
            {player.role !== Role.AUDITOR && (
              <td class="end figure">
                <Change
                  amount={
                    hand.players.find(({ profile }) => profile?.playerId === player.id)?.net ?? 0n
                  }
                />
              </td>
            )}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
