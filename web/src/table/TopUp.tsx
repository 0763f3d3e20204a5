/** Buying more chips: by choice, or when the table asks. */

import type { TableSettings } from "@riverlog/client/v1/game_pb";
import { SeatStatus, type SeatView } from "@riverlog/client/v1/view_pb";
import { useState } from "preact/hooks";
import { most, usualBuyIn } from "../amounts";
import type { WatchedTable } from "../room/table";
import { paths } from "../route";
import { words } from "../words/language";
import { BuyInForm } from "./BuyInForm";

interface Props {
  table: WatchedTable;
  seat: SeatView;
  settings: TableSettings;
  onDone(): void;
}

export function TopUpForm({ table, seat, settings, onDone }: Props) {
  const { table: say, shell } = words();
  const held = seat.status === SeatStatus.TOPPING_UP || seat.status === SeatStatus.ASKED_TO_TOP_UP;
  const has = seat.stack + seat.bet + seat.incoming;
  // It does not follow the stack, or it would change as the player reaches for the button.
  const [suggested] = useState(most(usualBuyIn(settings.stake) - has, settings.minBuyIn));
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
      suggested={suggested}
      onSubmit={(amount) => table.api.topUp(amount).then(onDone)}
    >
      {held ? (
        <p class="hint">
          {say.heldWhileAway} <a href={paths.wallet}>{shell.wallet}</a>
        </p>
      ) : (
        <p class="hint">{say.topUpLater}</p>
      )}
    </BuyInForm>
  );
}

export function DepositLink({ url }: { url: string }) {
  if (!/^https?:\/\//i.test(url)) return null;
  return (
    <a class="aside" href={url} target="_blank" rel="noreferrer">
      {words().wallet.deposit}
    </a>
  );
}
