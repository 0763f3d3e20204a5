/** The table's buttons: in its bar on a wide screen, and in a sheet on a narrow one. */

import type { TableState } from "@riverlog/client";
import { SeatStatus } from "@riverlog/client/v1/view_pb";
import { clamp, usualBuyIn } from "../amounts";
import { holdsCards, isStaying } from "../room/seat";
import type { WatchedTable } from "../room/table";
import { paths } from "../route";
import { TaskButton } from "../ui/Form";
import { CheckField } from "../ui/fields";
import { useGuard } from "../ui/guard";
import { LanguageSwitch } from "../ui/LanguageSwitch";
import { complain } from "../ui/Notices";
import { whole, words } from "../words/language";
import { chooseSound, soundOn } from "./chime";

export type Opened = "menu" | "invite" | "topUp" | "move" | "leave" | { sitAt: number } | undefined;

export interface TableProps {
  table: WatchedTable;
  state: TableState;
  open(dialog: Opened): void;
}

/** All are always there, so that none slides into another's place. */
export function TableButtons({ table, state, open }: TableProps) {
  const { table: say, move } = words();
  const staying = isStaying(state) && !table.moving.value;
  const away = state.seat?.status === SeatStatus.SITTING_OUT;
  const guard = useGuard(`${staying}`);
  const send = (command: "sitOut" | "leave") => () => {
    open(undefined);
    return table.api[command]();
  };
  return (
    <div class="table-buttons" {...guard.props}>
      <button type="button" onClick={() => open("invite")}>
        {say.invite}
      </button>
      <button type="button" disabled={!staying} onClick={() => open("topUp")}>
        {say.topUp}
      </button>
      <TaskButton disabled={!staying || away} task={send("sitOut")}>
        {say.sitOut}
      </TaskButton>
      <button type="button" disabled={!staying} onClick={() => open("move")}>
        {move.title}
      </button>
      <TaskButton
        disabled={!staying}
        task={holdsCards(state) ? async () => open("leave") : send("leave")}
      >
        {say.leave}
      </TaskButton>
    </div>
  );
}

export function TableMenu({ table, state, open }: TableProps) {
  const { table: say, shell } = words();
  const [seat, settings] = [state.seat, state.view.settings];
  const usual = settings && clamp(usualBuyIn(settings.stake), settings.minBuyIn, settings.maxBuyIn);
  const setAutoTopUp = (on: boolean) => table.api.setAutoTopUp((on && usual) || 0n).catch(complain);
  return (
    <div class="form">
      <TableButtons {...{ table, state, open }} />
      <CheckField
        label={say.autoTopUp(whole(seat?.autoTopUpTo || usual || 0n))}
        checked={Boolean(seat?.autoTopUpTo)}
        disabled={!isStaying(state)}
        onChange={setAutoTopUp}
      />
      <CheckField label={say.sound} checked={soundOn.value} onChange={chooseSound} />
      <div class="buttons">
        <a class="button quiet" href={paths.wallet}>
          {shell.wallet}
        </a>
        <LanguageSwitch />
      </div>
    </div>
  );
}
