/** The table's buttons: in its bar on a wide screen, and in a sheet on a narrow one. */

import type { TableState } from "@riverlog/client";
import { SeatStatus } from "@riverlog/client/v1/view_pb";
import { clamp, usualBuyIn } from "../amounts";
import { client } from "../client";
import { holdsCards, isStaying } from "../room/seat";
import type { WatchedTable } from "../room/table";
import { paths } from "../route";
import { TaskButton } from "../ui/Form";
import { CheckField } from "../ui/fields";
import { useGuard } from "../ui/guard";
import { LanguageSwitch } from "../ui/LanguageSwitch";
import { complain } from "../ui/Notices";
import { optionsOf, whole, words } from "../words/language";
import { chooseSound, soundOn } from "./chime";

type Named =
  "menu" | "invite" | "topUp" | "move" | "leave" | "host" | "close" | "scores" | "tournament";
export type Opened = Named | { sitAt: number } | undefined;

export interface TableProps {
  table: WatchedTable;
  state: TableState;
  open(dialog: Opened): void;
}

/** All are always there, so that none slides into another's place. */
export function TableButtons({ table, state, open }: TableProps) {
  const { table: say, move, tournament } = words();
  const staying = isStaying(state) && !table.moving.value;
  const away = state.seat?.status === SeatStatus.SITTING_OUT;
  const guard = useGuard(`${staying}`);
  const send = (command: "sitOut" | "leave") => () => {
    open(undefined);
    return table.api[command]();
  };
  const sitOut = (
    <TaskButton disabled={!staying || away} task={send("sitOut")}>
      {say.sitOut}
    </TaskButton>
  );
  if (state.view.settings?.tournament) {
    return (
      <div class="table-buttons" {...guard.props}>
        {sitOut}
        <button type="button" onClick={() => open("tournament")}>
          {tournament.prizes}
        </button>
      </div>
    );
  }
  return (
    <div class="table-buttons" {...guard.props}>
      <button type="button" onClick={() => open("invite")}>
        {say.invite}
      </button>
      <button type="button" disabled={!staying} onClick={() => open("topUp")}>
        {say.topUp}
      </button>
      {sitOut}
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
  const { table: say, shell, games, hosting } = words();
  const [seat, settings] = [state.seat, state.view.settings];
  const usual = settings && clamp(usualBuyIn(settings.stake), settings.minBuyIn, settings.maxBuyIn);
  const isHost = state.view.hosting?.hostId === client.playerId;
  const setAutoTopUp = (on: boolean) => table.api.setAutoTopUp((on && usual) || 0n).catch(complain);
  return (
    <div class="form">
      {settings?.options && <p class="hint">{optionsOf(settings)}</p>}
      <TableButtons {...{ table, state, open }} />
      {state.view.hosting && (
        <div class="buttons">
          {isHost && (
            <button type="button" onClick={() => open("host")}>
              {hosting.controls}
            </button>
          )}
          <button type="button" disabled={!isHost && !seat} onClick={() => open("scores")}>
            {hosting.scores}
          </button>
        </div>
      )}
      {settings?.options?.straddle && (
        <CheckField
          label={games.setStraddle(whole(2n * settings.stake))}
          checked={Boolean(seat?.straddles)}
          disabled={!isStaying(state)}
          onChange={(on) => table.api.setStraddle(on).catch(complain)}
        />
      )}
      {settings?.options?.runTwice && (
        <CheckField
          label={games.setRunTwice}
          checked={Boolean(seat?.runsTwice)}
          disabled={!isStaying(state)}
          onChange={(on) => table.api.setRunTwice(on).catch(complain)}
        />
      )}
      {!settings?.tournament && (
        <CheckField
          label={say.autoTopUp(whole(seat?.autoTopUpTo || usual || 0n))}
          checked={Boolean(seat?.autoTopUpTo)}
          disabled={!isStaying(state)}
          onChange={setAutoTopUp}
        />
      )}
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
