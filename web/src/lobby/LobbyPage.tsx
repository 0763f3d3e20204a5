import { Game } from "@riverlog/client/v1/game_pb";
import { useState } from "preact/hooks";
import { isStaff } from "../account/roles";
import { client, player } from "../client";
import { Fan } from "../felt/Fan";
import { PendingPage, useAnswer } from "../ui/loading";
import { brief, percent, words } from "../words/language";
import { InvitationForm } from "./Invitation";
import { PlayNow } from "./PlayNow";
import { CreateTableDialog, QuickSeatDialog } from "./SeatDialogs";
import { TableList } from "./TableList";

export function LobbyPage() {
  const { lobby: say, games } = words();
  const loading = useAnswer(() => client.rooms());
  const [roomId, setRoomId] = useState("");
  const [game, setGame] = useState(Game.UNSPECIFIED);
  const [dialog, setDialog] = useState<"quick" | "create">();
  const rooms = loading.answer ?? [];
  const cheapest = [...rooms].sort((a, b) => Number(a.minStake - b.minStake))[0];
  if (!cheapest) return <PendingPage {...loading} />;
  const room = rooms.find((each) => each.roomId === roomId) ?? cheapest;
  const close = () => setDialog(undefined);
  const mayPlay = !isStaff(player.value);
  return (
    <main class="page">
      <section class="hero">
        <div>
          <h1>{say.greeting(player.value?.name ?? "")}</h1>
          {mayPlay ? <PlayNow room={cheapest} /> : <p>{say.staffWatch}</p>}
        </div>
        <Fan />
      </section>
      <div class="rooms-head">
        <h2 class="roomy">{say.rooms}</h2>
        <InvitationForm />
      </div>
      <section class="rooms" aria-label={say.rooms}>
        {rooms.map((each) => (
          <button
            key={each.roomId}
            type="button"
            aria-pressed={each === room}
            onClick={() => setRoomId(each.roomId)}
          >
            <b>{each.name}</b>
            <span>
              <span class="roomy">{say.stakes} </span>
              {brief(each.minStake)} – {brief(each.maxStake)}
            </span>
            {each.rakeBp > 0 && <span>{say.rake(percent(each.rakeBp))}</span>}
          </button>
        ))}
      </section>
      <section class="panel">
        <div class="panel-head">
          <h2>{room.name}</h2>
          <select
            class="game-filter"
            aria-label={games.game}
            value={game}
            onChange={(event) => setGame(Number(event.currentTarget.value))}
          >
            <option value={Game.UNSPECIFIED}>{games.allGames}</option>
            <option value={Game.HOLDEM}>{games.names[Game.HOLDEM]}</option>
            <option value={Game.OMAHA}>{games.names[Game.OMAHA]}</option>
          </select>
          {mayPlay && (
            <div class="buttons">
              <button type="button" onClick={() => setDialog("quick")}>
                {say.quickSeat}
              </button>
              <button type="button" onClick={() => setDialog("create")}>
                {say.createTable}
              </button>
            </div>
          )}
        </div>
        <TableList key={room.roomId} roomId={room.roomId} game={game} />
      </section>
      {dialog === "quick" && <QuickSeatDialog room={room} onClose={close} />}
      {dialog === "create" && <CreateTableDialog room={room} onClose={close} />}
    </main>
  );
}
