/** Between turns, words fill the place of the turn's controls. */

import type { TableState } from "@riverlog/client";
import { SeatStatus, type SeatView, type TableView } from "@riverlog/client/v1/view_pb";
import { balance, client } from "../client";
import { isFull } from "../room/seat";
import type { WatchedTable } from "../room/table";
import { tournamentNews } from "../tournament/situation";
import { whole, words } from "../words/language";
import { OwnClock } from "./OwnClock";

interface Props {
  table: WatchedTable;
  state: TableState;
}

export function Situation({ table, state }: Props) {
  const { table: say, wallet, move } = words();
  const { view, seat, own } = state;
  const available = balance.value?.available ?? own.topUpPrompt?.balance;
  const holds = available === undefined ? "" : wallet.holds(whole(available));
  const told = view.settings?.tournament && tournamentNews(table, state);
  if (told) return <Told {...told} />;
  if (view.closed) return <Told news={say.closed} />;
  if (table.moving.value) return <Told news={move.underWay} more={seat && move.waiting} />;
  if (!seat) return <Standing table={table} state={state} />;
  if (own.topUpPrompt) return <Asked state={state} question={say.topUpQuestion} more={holds} />;
  switch (seat.status) {
    case SeatStatus.OFFERED:
      return <Asked state={state} question={say.offered} />;
    case SeatStatus.TOPPING_UP:
      return <Asked state={state} question={say.seatHeld} more={holds} />;
    case SeatStatus.SITTING_OUT:
      return (
        <div class="situation">
          <p>
            {say.sittingOut} <OwnClock state={state} />
          </p>
        </div>
      );
    default:
      return <Told more={progress(view, seat)} />;
  }
}

function Told({ news, more }: { news?: string; more?: string }) {
  return (
    <div class="situation">
      {news && <p>{news}</p>}
      {more && <p class="hint">{more}</p>}
    </div>
  );
}

function Asked({ state, question, more }: { state: TableState; question: string; more?: string }) {
  return (
    <div class="situation urgent">
      <p class="question">
        <span role="alert">{question}</span> <OwnClock state={state} />
      </p>
      {more && <p class="hint">{more}</p>}
    </div>
  );
}

function Standing({ table, state: { view } }: Props) {
  const { table: say } = words();
  const position = view.waitingList.indexOf(client.playerId) + 1;
  if (position) return <Told news={say.inLine(position)} />;
  const departure = table.departure.value;
  const more = [
    departure && say.departures[departure.reason],
    departure?.amount && say.paidOut(whole(departure.amount)),
    isFull(view) && say.full,
  ];
  return <Told news={say.spectating} more={more.filter(Boolean).join(" ")} />;
}

function progress(view: TableView, seat: SeatView): string {
  const { table: say, felt, hosting } = words();
  const { hand, seats, paused } = view;
  if (seat.removed) return hosting.removed;
  if (view.closing) return hosting.closing;
  if (seat.status === SeatStatus.LEAVING) return say.leaving;
  if (seat.status === SeatStatus.WAITING_FOR_BIG_BLIND) {
    return `${say.waitReasons[seat.waitReason] ?? ""} ${say.waitingForBlind}`.trim();
  }
  if (paused && (!hand || hand.over)) return view.hosting?.paused ? hosting.paused : say.paused;
  if (seats.length < 2) return say.waitingForPlayers;
  if (!hand || hand.over || !seat.dealtIn) return say.nextHand;
  const actor = seats.find((other) => other.seat === hand.turn?.seat);
  return actor ? say.toAct(actor.name || felt.seat(actor.seat)) : "";
}
