import type { Room } from "@riverlog/client/v1/lobby_pb";
import { useState } from "preact/hooks";
import { RefillButton } from "../account/Refill";
import { clamp, least, usualBuyIn } from "../amounts";
import { balance, client, player } from "../client";
import { Fan } from "../felt/Fan";
import { TaskButton } from "../ui/Form";
import { Pending, useAnswer } from "../ui/loading";
import { blinds, percent, whole, words } from "../words/language";
import { InvitationForm } from "./Invitation";
import { CreateTableDialog, QuickSeatDialog, quickSeat } from "./SeatDialogs";
import { TableList } from "./TableList";

export function LobbyPage() {
  const { lobby: say } = words();
  const loading = useAnswer(() => client.rooms());
  const [roomId, setRoomId] = useState("");
  const [dialog, setDialog] = useState<"quick" | "create">();
  const rooms = loading.answer ?? [];
  const cheapest = [...rooms].sort((a, b) => Number(a.minStake - b.minStake))[0];
  if (!cheapest) return <Pending {...loading} />;
  const room = rooms.find((each) => each.roomId === roomId) ?? cheapest;
  const close = () => setDialog(undefined);
  return (
    <main class="page">
      <PlayNow room={cheapest} />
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
              {whole(each.minStake)} – {whole(each.maxStake)}
            </span>
            {each.rakeBp > 0 && <span>{say.rake(percent(each.rakeBp))}</span>}
          </button>
        ))}
      </section>
      <section class="panel">
        <div class="panel-head">
          <h2>{room.name}</h2>
          <button type="button" onClick={() => setDialog("quick")}>
            {say.quickSeat}
          </button>
          <button type="button" onClick={() => setDialog("create")}>
            {say.createTable}
          </button>
        </div>
        <TableList key={room.roomId} roomId={room.roomId} />
      </section>
      <InvitationForm />
      {dialog === "quick" && <QuickSeatDialog room={room} onClose={close} />}
      {dialog === "create" && <CreateTableDialog room={room} onClose={close} />}
    </main>
  );
}

/** A quick seat at the house's lowest stake, which is where the bots play. */
function PlayNow({ room }: { room: Room }) {
  const { lobby: say } = words();
  const available = balance.value?.available;
  const stake = room.minStake;
  const [min, max] = [stake * BigInt(room.minBuyInStakes), stake * BigInt(room.maxBuyInStakes)];
  const buyIn = least(clamp(usualBuyIn(stake), min, max), available ?? max);
  const broke = buyIn < min;
  return (
    <section class="hero">
      <div>
        <h1>{say.greeting(player.value?.name ?? "")}</h1>
        <p>{broke ? say.broke : say.playNowTerms(blinds(stake), whole(buyIn))}</p>
        {broke ? (
          <RefillButton primary />
        ) : (
          <TaskButton class="primary big" task={() => quickSeat(room, stake, buyIn)}>
            {say.playNow}
          </TaskButton>
        )}
      </div>
      <Fan />
    </section>
  );
}
