/** The strip under the felt: whatever the viewer can do next. */

import type { TableState } from "@riverlog/client";
import { SeatStatus, type SeatView, type TableView } from "@riverlog/client/v1/view_pb";
import { client } from "../client";
import type { WatchedTable } from "../room/table";
import { paths } from "../route";
import { Countdown } from "../ui/Countdown";
import { TaskButton } from "../ui/Form";
import { whole, words } from "../words/language";
import { ActionBar } from "./ActionBar";
import { AdvanceBar } from "./AdvanceBar";
import { TopUpQuestion } from "./TopUp";

interface Props {
  table: WatchedTable;
  state: TableState;
  view: TableView;
  onSit(): void;
}

export function Dock(props: Props) {
  const { table, state, view } = props;
  const { table: say, shell } = words();
  const [seat, turn, prompt] = [state.seat, state.turn, state.own.topUpPrompt];
  if (view.closed) {
    return (
      <div class="prompt">
        <p>{say.closed}</p>
        <a class="button" href={paths.lobby}>
          {shell.toLobby}
        </a>
      </div>
    );
  }
  if (!seat) return <Standing {...props} />;
  if (seat.status === SeatStatus.OFFERED) return <Offer {...props} seat={seat} />;
  if (prompt) return <TopUpQuestion table={table} prompt={prompt} />;
  if (!turn) return <Seated {...props} seat={seat} />;
  const [totalPot, stake] = [view.hand?.totalPot ?? 0n, view.settings?.stake ?? 1n];
  return <ActionBar key={String(turn.id)} {...{ table, turn, seat, totalPot, stake }} />;
}

function Standing({ table, view, onSit }: Props) {
  const { table: say } = words();
  const position = view.waitingList.indexOf(client.playerId) + 1;
  const departure = table.departure.value;
  const wait = () => table.api.joinWaitingList();
  if (position) {
    return (
      <div class="prompt">
        <p>{say.inLine(position)}</p>
        <TaskButton task={() => table.api.leaveWaitingList()}>{say.leaveWaiting}</TaskButton>
      </div>
    );
  }
  const full = view.seats.length >= (view.settings?.seats ?? 0);
  return (
    <div class="prompt">
      <p>{say.spectating}</p>
      <p class="hint">
        {departure && `${say.departures[departure.reason] ?? ""} `}
        {departure?.amount ? `${say.paidOut(whole(departure.amount))} ` : null}
        {full && say.full}
      </p>
      {full ? (
        <TaskButton class="primary" task={wait}>
          {say.joinWaiting}
        </TaskButton>
      ) : (
        <button type="button" class="primary" onClick={onSit}>
          {say.sitDown}
        </button>
      )}
    </div>
  );
}

function Offer({ table, seat, onSit }: Props & { seat: SeatView }) {
  const { table: say } = words();
  return (
    <div class="prompt urgent" role="alert">
      <p class="question">
        {say.offered} <Countdown deadlineMs={seat.deadlineMs} />
      </p>
      <div class="buttons">
        <button type="button" class="primary" onClick={onSit}>
          {say.sitDown}
        </button>
        <TaskButton task={() => table.api.leaveWaitingList()}>{say.decline}</TaskButton>
      </div>
    </div>
  );
}

/** Choices in advance keep clear of the row where the actions appear, so a late click is harmless. */
function Seated({ table, state, view, seat }: Props & { seat: SeatView }) {
  const { table: say } = words();
  const { hand } = view;
  const mayChoose = hand?.turn && seat.dealtIn && !seat.folded && !seat.allIn;
  const mayShow = hand?.over && !hand.voided && seat.dealtIn && !seat.shownCards.length;
  return (
    <div class="between-turns">
      <div class="row">
        {mayChoose && seat.status !== SeatStatus.LEAVING && (
          <AdvanceBar table={table} state={state} toCall={seat.toCall} />
        )}
        {mayShow && <TaskButton task={() => table.api.showCards()}>{say.showCards}</TaskButton>}
      </div>
      {seat.status === SeatStatus.SITTING_OUT ? (
        <div class="row">
          <p class="hint">
            {say.sittingOut} <Countdown deadlineMs={seat.deadlineMs} />
          </p>
          <TaskButton class="primary" task={() => table.api.sitIn()}>
            {say.sitIn}
          </TaskButton>
        </div>
      ) : (
        <p class="row hint">{situation(view, seat)}</p>
      )}
    </div>
  );
}

function situation({ hand, seats, paused }: TableView, seat: SeatView): string {
  const { table: say, felt } = words();
  if (seat.status === SeatStatus.LEAVING) return say.leaving;
  if (seat.status === SeatStatus.WAITING_FOR_BIG_BLIND) {
    return `${say.waitReasons[seat.waitReason] ?? ""} ${say.waitingForBlind}`.trim();
  }
  if (paused && (!hand || hand.over)) return say.paused;
  if (seats.length < 2) return say.waitingForPlayers;
  if (!hand || hand.over || !seat.dealtIn) return say.nextHand;
  const actor = seats.find((other) => other.seat === hand.turn?.seat);
  return actor ? say.toAct(actor.name || felt.seat(actor.seat)) : "";
}
