/** The dock's lowest band. Its left place always gives up a seat, and its right place gets one. */

import { LeaveReason } from "@riverlog/client/v1/game_pb";
import { SeatStatus } from "@riverlog/client/v1/view_pb";
import { client } from "../client";
import { isFull } from "../room/seat";
import { go, paths } from "../route";
import { TaskButton } from "../ui/Form";
import { useGuard } from "../ui/guard";
import { words } from "../words/language";
import { OwnClock } from "./OwnClock";
import type { TableProps } from "./TableMenu";
import { DepositLink } from "./TopUp";

type Offer = [label: string, task: () => unknown];

export function SeatBar(props: TableProps) {
  const { table: say } = words();
  const { table, state } = props;
  const { seat, view, turn, live } = state;
  const { out, into } = offers(props);
  const { hand } = view;
  const isShort = state.own.topUpPrompt || seat?.status === SeatStatus.TOPPING_UP;
  const mayShow = hand?.over && !hand.voided && seat?.dealtIn && !seat.shownCards.length;
  const show: Offer = [say.showCards, () => table.api.showCards()];
  return (
    <div class="seat-bar">
      {out && <Slot key={out[0]} look="out" offer={out} meaning={`${live}`} />}
      {mayShow && !isShort && <Slot look="aside" offer={show} meaning={`${live} ${hand.handId}`} />}
      {isShort && <DepositLink url={table.depositUrl} />}
      {turn && (
        <p class="aside">
          <OwnClock state={state} />
        </p>
      )}
      {into && <Slot key={into[0]} look="into" offer={into} meaning={`${live}`} />}
    </div>
  );
}

function Slot({ look, offer, meaning }: { look: string; offer: Offer; meaning: string }) {
  const [label, task] = offer;
  const guard = useGuard(meaning);
  return (
    <div class={look} {...guard.props}>
      <TaskButton class={look === "into" ? "primary" : undefined} task={async () => task()}>
        {label}
      </TaskButton>
    </div>
  );
}

function offers({ table, state, open }: TableProps): { out?: Offer; into?: Offer } {
  const { table: say, shell, tournament } = words();
  const { seat, view, own } = state;
  const sitDown: Offer = [say.sitDown, () => open({ sitAt: own.seat })];
  const stopWaiting = () => table.api.leaveWaitingList();
  const giveUp = () => table.api.answerTopUp(false);
  function keepSeat() {
    open("topUp");
    return table.api.answerTopUp(true);
  }
  const terms = view.settings?.tournament;
  if (terms && !seat) {
    // Entering costs WIN, so it is done on the tournament's page, which says how much.
    const toPage = () => go(paths.tournament(terms.tournamentId, table.code));
    const { mayEnter, own: entry } = table.tournament.value ?? {};
    if (mayEnter && entry) return { into: [tournament.enterAgain, toPage] };
    return table.departure.value?.reason === LeaveReason.MOVED
      ? {}
      : { out: [tournament.page, toPage] };
  }
  if (view.closed) return { out: [shell.toLobby, () => go(paths.lobby)] };
  if (table.moving.value) return {};
  if (own.topUpPrompt) return { out: [say.no, giveUp], into: [say.yes, keepSeat] };
  switch (seat?.status) {
    case undefined:
      if (view.waitingList.includes(client.playerId))
        return { out: [say.leaveWaiting, stopWaiting] };
      return {
        into: isFull(view) ? [say.joinWaiting, () => table.api.joinWaitingList()] : sitDown,
      };
    case SeatStatus.OFFERED:
      return { out: [say.decline, stopWaiting], into: sitDown };
    case SeatStatus.TOPPING_UP:
      return { out: [say.leaveSeat, giveUp], into: [say.chooseAmount, () => open("topUp")] };
    case SeatStatus.SITTING_OUT:
      return { into: [say.sitIn, () => table.api.sitIn()] };
    default:
      return {};
  }
}
