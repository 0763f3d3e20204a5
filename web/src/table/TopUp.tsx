/** Buying more chips: by choice, or when the table asks. */

import type { TableSettings } from "@riverlog/client/v1/game_pb";
import { SeatStatus, type SeatView, type TopUpPrompt } from "@riverlog/client/v1/view_pb";
import { useEffect, useRef } from "preact/hooks";
import { most, usualBuyIn } from "../amounts";
import { balance as fedBalance } from "../client";
import type { WatchedTable } from "../room/table";
import { Countdown } from "../ui/Countdown";
import { TaskButton } from "../ui/Form";
import { whole, words } from "../words/language";
import { BuyInForm } from "./BuyInForm";

/** It sits under the felt, so that the player can still see the hand that cost the chips. */
export function TopUpQuestion({ table, prompt }: { table: WatchedTable; prompt: TopUpPrompt }) {
  const { table: say, wallet } = words();
  const balance = fedBalance.value?.available ?? prompt.balance;
  const panel = useRef<HTMLDivElement>(null);
  useEffect(() => panel.current?.querySelector("button")?.focus(), []);
  const answer = (yes: boolean) => () => table.api.answerTopUp(yes);
  return (
    <div ref={panel} class="prompt urgent" role="alertdialog" aria-label={say.topUpQuestion}>
      <p class="question">
        {say.topUpQuestion} <Countdown deadlineMs={prompt.deadlineMs} />
      </p>
      <p class="hint">
        {balance !== undefined && wallet.holds(whole(balance))}{" "}
        <DepositLink url={prompt.depositUrl} />
      </p>
      <div class="buttons">
        <TaskButton class="primary" task={answer(true)}>
          {say.yes}
        </TaskButton>
        <TaskButton task={answer(false)}>{say.no}</TaskButton>
      </div>
    </div>
  );
}

interface Props {
  table: WatchedTable;
  seat: SeatView;
  settings: TableSettings;
  onDone?(): void;
}

export function TopUpForm({ table, seat, settings, onDone }: Props) {
  const { table: say } = words();
  const held = seat.status === SeatStatus.TOPPING_UP || seat.status === SeatStatus.ASKED_TO_TOP_UP;
  const has = seat.stack + seat.bet + seat.incoming;
  const range = {
    min: held ? most(settings.minBuyIn - has, 1n) : 1n,
    max: settings.maxBuyIn - has,
  };
  if (range.max < range.min) return <p class="hint">{say.atCap}</p>;
  return (
    <BuyInForm
      label={say.amount}
      submit={say.topUp}
      range={range}
      stake={settings.stake}
      suggested={most(usualBuyIn(settings.stake) - has, settings.minBuyIn)}
      onSubmit={(amount) => table.api.topUp(amount).then(onDone)}
    >
      {held ? (
        <p class="question">
          {say.seatHeld} {seat.deadlineMs > 0n && <Countdown deadlineMs={seat.deadlineMs} />}{" "}
          <DepositLink url={table.depositUrl} />
        </p>
      ) : (
        <p class="hint">{say.topUpLater}</p>
      )}
    </BuyInForm>
  );
}

function DepositLink({ url }: { url: string }) {
  if (!/^https?:\/\//i.test(url)) return null;
  return (
    <a href={url} target="_blank" rel="noreferrer">
      {words().wallet.deposit}
    </a>
  );
}
