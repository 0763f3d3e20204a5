/**
 * One table: its bar, felt, dock and panel. Notes, sheets and the panel use only the felt's space,
 * so the bar and the dock are never moved or covered.
 */

import type { TableState } from "@riverlog/client";
import { useLayoutEffect, useState } from "preact/hooks";
import { client } from "../client";
import { Felt } from "../felt/Felt";
import { isWaitedFor } from "../room/seat";
import type { WatchedTable } from "../room/table";
import { TournamentBand } from "../tournament/AtTable";
import { useGuard } from "../ui/guard";
import { IconButton } from "../ui/Icon";
import { useShortcuts } from "../ui/shortcuts";
import { visible } from "../ui/visible";
import { words } from "../words/language";
import { Dock } from "./Dock";
import { RoomBar } from "./RoomBar";
import { Chat, HandLog } from "./SidePanel";
import { TableDialogs, useOpened } from "./TableDialogs";
import type { TableProps } from "./TableMenu";
import { TableNotes } from "./TableNotes";

interface Props {
  table: WatchedTable;
  state: TableState;
  number: number;
  marked: boolean;
}

export function Room({ table, state, number, marked }: Props) {
  const { table: say, shell } = words();
  const [opened, open] = useOpened(state);
  const [panelOpen, setPanelOpen] = useState(false);
  const lastLine = state.chat.at(-1);
  const [lastRead, setLastRead] = useState(lastLine);
  // The focus need not be in a sheet.
  useShortcuts(marked && opened ? { escape: () => open(undefined) } : {});
  const parts = { table, state, open };
  const isSeen = table.seen.value;
  useLayoutEffect(() => {
    if (visible.value) table.seen.value = true;
  }, [isSeen, visible.value]);

  function togglePanel() {
    setPanelOpen(!panelOpen);
    setLastRead(lastLine);
    open(undefined);
  }

  const looks = [panelOpen && "panel-open", isWaitedFor(state) && "calling"].filter(Boolean);
  return (
    <div class={`room ${looks.join(" ")}`}>
      <RoomBar {...parts} number={number} marked={marked}>
        <IconButton
          class={`panel-toggle ${!panelOpen && lastLine !== lastRead ? "unread" : ""}`}
          name={panelOpen ? "close" : "chat"}
          label={panelOpen ? shell.close : say.chatAndLog}
          onClick={togglePanel}
        />
      </RoomBar>
      <TableNotes table={table} />
      <LiveFelt {...parts} covered={opened !== undefined} />
      <p class="spoken" aria-live="assertive">
        {state.turn && `${shell.yourTurn}${number ? `: ${state.view.settings?.name}` : ""}`}
      </p>
      <Dock {...parts} hasKeys={marked && !opened} />
      <div class="side">
        <HandLog table={table} />
        <Chat table={table} />
      </div>
      {opened && (
        <div class="sheets">
          <TableDialogs {...parts} opened={opened} />
        </div>
      )}
    </div>
  );
}

function LiveFelt({ table, state, open, covered }: TableProps & { covered: boolean }) {
  const { view, own } = state;
  const terms = view.settings?.tournament;
  const leavers = table.leavers.value;
  const maySit = !state.seat && !view.closed && !terms;
  const guard = useGuard(`${maySit} ${covered} ${view.seats.map(({ seat }) => seat)}`);
  return (
    <div class="felt-place" {...(maySit ? guard.props : {})}>
      {terms && <TournamentBand {...{ table, state, open, terms, covered }} />}
      <Felt
        table={{ ...view, seats: [...view.seats, ...leavers] }}
        ownSeat={
          own.seat || (leavers.find(({ playerId }) => playerId === client.playerId)?.seat ?? 0)
        }
        holeCards={new Map([[own.seat, own.cards]])}
        story={table.story.value}
        onSit={maySit && !covered ? (sitAt) => open({ sitAt }) : undefined}
      />
    </div>
  );
}
