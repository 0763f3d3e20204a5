/** The tables on screen: one, or up to four side by side. */

import { Reason } from "@riverlog/client";
import { useLayoutEffect, useRef } from "preact/hooks";
import { SitUnseen } from "../hosting/SitUnseen";
import { sideBySide } from "../room/arrangement";
import { useVisit } from "../room/context";
import type { WatchedTable } from "../room/table";
import { paths } from "../route";
import { AsSheets } from "../ui/Dialog";
import { guardAll } from "../ui/guard";
import { IconButton } from "../ui/Icon";
import { Pending } from "../ui/loading";
import { typing, useShortcuts } from "../ui/shortcuts";
import { words } from "../words/language";
import { Room } from "./Room";
import { TableNotes } from "./TableNotes";

export function TablePage() {
  const { table: say } = words();
  const visit = useVisit();
  const shown = sideBySide.value ? visit.tiles.value : [visit.marked.value];
  const count = useRef(shown.length);
  useLayoutEffect(() => {
    if (count.current !== shown.length) guardAll();
    count.current = shown.length;
  });
  useShortcuts(
    Object.fromEntries(
      visit.tiles.value.map((id, place) => [place + 1, id ? () => visit.mark(id) : undefined]),
    ),
  );
  return (
    <main class="tiles" data-count={shown.length}>
      <AsSheets.Provider value={true}>
        {shown.map((id, place) => {
          const table = visit.tables.value.get(id);
          return table ? (
            <Tile key={id} table={table} number={shown.length > 1 ? place + 1 : 0} />
          ) : (
            <div key={`gap ${place}`} class="tile gap">
              <a class="button" href={paths.lobby}>
                {say.findTable}
              </a>
            </div>
          );
        })}
      </AsSheets.Provider>
    </main>
  );
}

/** `number` is 0 for a table that is alone on screen. */
function Tile({ table, number }: { table: WatchedTable; number: number }) {
  const { table: say } = words();
  const visit = useVisit();
  const [state, refusal] = [table.state.value, table.refusal.value];
  const marked = visit.marked.value === table.id;
  const mark = () => visit.mark(table.id);
  return (
    <section
      class={`tile ${marked && !typing.value ? "has-keys" : ""}`}
      aria-label={state?.view.settings?.name || say.table}
      aria-current={marked}
      onPointerDownCapture={mark}
      // Not on focus, which also comes back by itself when a dialog closes.
      onKeyUp={({ key }) => key === "Tab" && mark()}
    >
      {state && (!refusal || state.view.closed) ? (
        <Room table={table} state={state} number={number} marked={marked} />
      ) : (
        <div class="no-table">
          <TableNotes table={table} />
          <Pending refusal={refusal} retry={() => table.watch()} />
          {refusal?.reason === Reason.NO_SPECTATORS && <SitUnseen table={table} />}
          {number > 0 && refusal && (
            <IconButton
              name="close"
              label={say.closeTile}
              onClick={() => visit.closeTile(table.id)}
            />
          )}
        </div>
      )}
    </section>
  );
}
