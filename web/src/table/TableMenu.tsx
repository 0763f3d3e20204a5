/** The table's buttons: in its bar on a wide screen, and in a dialog on a narrow one. */

import type { TableState } from "@riverlog/client";
import { SeatStatus } from "@riverlog/client/v1/view_pb";
import { clamp, usualBuyIn } from "../amounts";
import { isSeated } from "../room/seat";
import type { WatchedTable } from "../room/table";
import { TaskButton } from "../ui/Form";
import { CheckField } from "../ui/fields";
import { LanguageSwitch } from "../ui/LanguageSwitch";
import { complain } from "../ui/Notices";
import { whole, words } from "../words/language";
import { chooseSound, soundOn } from "./chime";

export type Opened = "menu" | "invite" | "topUp" | "leave" | { sitAt: number } | undefined;

interface Props {
  table: WatchedTable;
  state: TableState;
  open(dialog: Opened): void;
}

export function TableButtons({ table, state, open }: Props) {
  const { table: say } = words();
  const seat = state.seat;
  const staying = seat && isSeated(state) && seat.status !== SeatStatus.LEAVING;
  const away = seat?.status === SeatStatus.SITTING_OUT;
  const holdsCards = seat?.dealtIn && !seat.folded && !state.view.hand?.over;
  const send = (command: "sitOut" | "sitIn" | "leave") => () => {
    open(undefined);
    return table.api[command]();
  };
  return (
    <div class="table-buttons">
      <button type="button" onClick={() => open("invite")}>
        {say.invite}
      </button>
      {staying && (
        <>
          <button type="button" onClick={() => open("topUp")}>
            {say.topUp}
          </button>
          {!away && <TaskButton task={send("sitOut")}>{say.sitOut}</TaskButton>}
          {away && state.turn && <TaskButton task={send("sitIn")}>{say.sitIn}</TaskButton>}
          <TaskButton task={holdsCards ? async () => open("leave") : send("leave")}>
            {say.leave}
          </TaskButton>
        </>
      )}
    </div>
  );
}

export function TableMenu({ table, state, open }: Props) {
  const { table: say } = words();
  const [seat, settings] = [state.seat, state.view.settings];
  const usual = settings && clamp(usualBuyIn(settings.stake), settings.minBuyIn, settings.maxBuyIn);
  const setAutoTopUp = (on: boolean) => table.api.setAutoTopUp((on && usual) || 0n).catch(complain);
  return (
    <div class="form">
      <TableButtons {...{ table, state, open }} />
      {seat && usual && isSeated(state) && (
        <CheckField
          label={say.autoTopUp(whole(seat.autoTopUpTo || usual))}
          checked={seat.autoTopUpTo > 0n}
          onChange={setAutoTopUp}
        />
      )}
      <CheckField label={say.sound} checked={soundOn.value} onChange={chooseSound} />
      <LanguageSwitch />
    </div>
  );
}
