import type { TableState } from "@riverlog/client";
import type { TableView } from "@riverlog/client/v1/view_pb";
import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import { Felt } from "../felt/Felt";
import { useVisit } from "../room/context";
import { isWaitedFor } from "../room/seat";
import type { WatchedTable } from "../room/table";
import { paths } from "../route";
import { Icon, IconButton } from "../ui/Icon";
import { Pending } from "../ui/loading";
import { blinds, whole, words } from "../words/language";
import { Dock } from "./Dock";
import { SetbackNote } from "./SetbackNote";
import { Chat, HandLog } from "./SidePanel";
import { TableDialogs } from "./TableDialogs";
import { type Opened, TableButtons } from "./TableMenu";

export function TablePage({ tableId, code }: { tableId: string; code: string }) {
  const visit = useVisit();
  useLayoutEffect(() => visit.show({ tableId, code }), [visit, tableId, code]);
  useLayoutEffect(() => () => visit.show(), [visit]);
  const table = visit.tables.value.get(tableId);
  const state = table?.state.value;
  const refusal = table?.refusal.value;
  return (
    <>
      {table && <SetbackNote table={table} />}
      {!table || !state || (refusal && !state.view.closed) ? (
        <Pending refusal={refusal} retry={() => table?.watch()} />
      ) : (
        <Table table={table} state={state} view={state.view} />
      )}
    </>
  );
}

function Table({
  table,
  state,
  view,
}: {
  table: WatchedTable;
  state: TableState;
  view: TableView;
}) {
  const { table: say, shell, lobby } = words();
  const live = state.live || view.closed;
  const [opened, open] = useState<Opened>();
  const [panelOpen, setPanelOpen] = useState(false);
  const lastLine = state.chat.at(-1);
  const [lastRead, setLastRead] = useState(lastLine);
  const seat = state.own.seat;
  const { settings, hand } = view;

  // Nothing may cover a question whose clock is running.
  const waitedFor = isWaitedFor(state);
  const asked = state.own.topUpPrompt !== undefined;
  useEffect(() => void (waitedFor && setPanelOpen(false)), [waitedFor]);
  useEffect(() => void (asked && open(undefined)), [asked]);

  function togglePanel() {
    setPanelOpen(!panelOpen);
    setLastRead(lastLine);
  }

  return (
    <main class={`room ${panelOpen ? "panel-open" : ""}`}>
      <div class="room-bar">
        <a class="button square quiet" href={paths.lobby} aria-label={shell.toLobby}>
          <Icon name="back" />
        </a>
        <div class="room-title">
          <h1>{settings?.name}</h1>
          <p>
            {lobby.blinds} {blinds(settings?.stake ?? 0n)}
            {hand && ` · ${say.hand(whole(hand.number))}`}
            {settings?.private && ` · ${say.private}`}
            {view.waitingList.length > 0 && ` · ${lobby.waiting(whole(view.waitingList.length))}`}
          </p>
        </div>
        <TableButtons table={table} state={state} open={open} />
        <IconButton
          class={`panel-toggle ${!panelOpen && lastLine !== lastRead ? "unread" : ""}`}
          name={panelOpen ? "close" : "chat"}
          label={panelOpen ? shell.close : say.chatAndLog}
          onClick={togglePanel}
        />
        <IconButton name="menu" label={say.menu} onClick={() => open("menu")} />
      </div>
      <Felt
        table={view}
        ownSeat={seat}
        holeCards={new Map([[seat, state.own.cards]])}
        story={table.story.value}
        onSit={state.seat || view.closed ? undefined : (sitAt) => open({ sitAt })}
      />
      <p class="spoken" aria-live="assertive">
        {state.turn && shell.yourTurn}
      </p>
      <fieldset class="dock" disabled={!live}>
        <Dock table={table} state={state} view={view} onSit={() => open({ sitAt: seat })} />
      </fieldset>
      <aside class="side">
        <HandLog table={table} />
        <Chat table={table} />
      </aside>
      <TableDialogs table={table} state={state} opened={opened} open={open} />
    </main>
  );
}
