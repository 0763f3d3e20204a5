/**
 * Whatever the viewer can do next, in three bands that never lend each other a place: choices in
 * advance, the turn, and the seat. So a press that comes late lands on nothing, and one that comes
 * early meets a guard.
 */

import { questionOf } from "../room/seat";
import { words } from "../words/language";
import { ActionBar } from "./ActionBar";
import { AdvanceBar } from "./AdvanceBar";
import { SeatBar } from "./SeatBar";
import { Situation } from "./Situation";
import type { TableProps } from "./TableMenu";

export function Dock({ table, state, open, hasKeys }: TableProps & { hasKeys: boolean }) {
  const { table: say, tournament } = words();
  const { turn, seat, view, live } = state;
  return (
    <fieldset class="dock" disabled={!live && !view.closed}>
      <AdvanceBar table={table} state={state} />
      {turn && seat ? (
        <ActionBar
          key={questionOf(state)}
          {...{ table, turn, seat, live, hasKeys }}
          totalPot={view.hand?.totalPot ?? 0n}
          amountLabel={view.settings?.tournament ? tournament.chips : say.amount}
          stake={view.settings?.stake ?? 1n}
        />
      ) : (
        <Situation table={table} state={state} />
      )}
      <SeatBar table={table} state={state} open={open} />
    </fieldset>
  );
}
