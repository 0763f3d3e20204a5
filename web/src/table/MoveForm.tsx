/** Moving table: to any other of the stake, to one from the room's list, or by an invitation. */

import type { TableState } from "@riverlog/client";
import type { TableOptions, TableSettings } from "@riverlog/client/v1/game_pb";
import type { TableListing } from "@riverlog/client/v1/lobby_pb";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { usualBuyIn } from "../amounts";
import { asRefusal, client, places } from "../client";
import { readInvitation } from "../lobby/codes";
import { useVisit } from "../room/context";
import { holdsCards } from "../room/seat";
import type { WatchedTable } from "../room/table";
import { Problem } from "../ui/Form";
import { TextField } from "../ui/fields";
import { useAnswer } from "../ui/loading";
import { announce } from "../ui/Notices";
import { blinds, optionsOf, words } from "../words/language";
import { explain } from "../words/refusals";
import { BuyInForm } from "./BuyInForm";

const ANY = "";
const INVITED = "invited";

interface Props {
  table: WatchedTable;
  state: TableState;
  settings: TableSettings;
}

export function MoveForm({ table, state, settings }: Props) {
  const { table: tableWords, move: say, lobby } = words();
  const [picked, pick] = useState(ANY);
  const [pasted, paste] = useState("");
  const code = (picked === INVITED && readInvitation(pasted).code) || "";
  // It is read once, as a live list would change under the finger.
  const listed = useAnswer(() => otherTables(settings));
  const invited = useInvitation(code);
  const target =
    picked === INVITED ? invited.table : listed.answer?.find(({ tableId }) => tableId === picked);
  const { stake, minBuyIn, maxBuyIn } = target?.settings ?? settings;
  const move = useMove(table);
  const refusal = invited.refusal ?? listed.refusal;
  return (
    <BuyInForm
      label={tableWords.buyIn}
      submit={say.submit}
      range={{ min: minBuyIn, max: maxBuyIn }}
      stake={stake}
      suggested={usualBuyIn(stake)}
      stack={state.seat?.stack}
      ready={picked === ANY || target !== undefined}
      onSubmit={(buyIn) => move(buyIn, target?.tableId ?? "", code, target?.settings?.options)}
    >
      <p class="hint">{holdsCards(state) ? say.inHand : say.betweenHands}</p>
      <label class="field">
        <span>{say.to}</span>
        <select value={picked} onChange={(event) => pick(event.currentTarget.value)}>
          <option value={ANY}>{say.any}</option>
          <option value={INVITED}>{say.invited}</option>
          {listed.answer?.map((listing) => (
            <option key={listing.tableId} value={listing.tableId}>
              {describe(listing)}
            </option>
          ))}
        </select>
      </label>
      {picked === INVITED && (
        <TextField label={lobby.invitation} autocomplete="off" value={pasted} onChange={paste} />
      )}
      {invited.table && <p class="hint">{describe(invited.table)}</p>}
      {refusal && <Problem failure={refusal} />}
    </BuyInForm>
  );
}

function describe({ settings, freeSeats }: TableListing): string {
  const seats = settings?.seats ?? 0;
  const [stake, taken] = [blinds(settings?.stake ?? 0n), `${seats - freeSeats}/${seats}`];
  return [settings?.name, stake, optionsOf(settings), taken].filter(Boolean).join(" · ");
}

/** Those of the same stake come first. */
async function otherTables({ roomId, stake }: TableSettings): Promise<TableListing[]> {
  const lists = await Promise.all([
    client.tables(roomId, { minFreeSeats: 1, minStake: stake, maxStake: stake }),
    client.tables(roomId, { minFreeSeats: 1 }),
  ]);
  const byId = new Map(lists.flat().map((listing) => [listing.tableId, listing]));
  for (const { table } of places.peek() ?? []) byId.delete(table?.tableId ?? "");
  return [...byId.values()];
}

function useInvitation(code: string) {
  const find = async () => ({
    code,
    table: code ? await client.findInvitation(code) : undefined,
  });
  const { answer, refusal } = useAnswer(find, code);
  return { table: answer?.code === code ? answer.table : undefined, refusal };
}

/** The form closes when the seat is given up, so a later refusal must be told elsewhere. */
function useMove(table: WatchedTable) {
  const visit = useVisit();
  const isOpen = useRef(true);
  useLayoutEffect(
    () => () => {
      isOpen.current = false;
    },
    [],
  );
  return async (
    buyIn: bigint,
    toTableId: string,
    invitationCode: string,
    options?: TableOptions,
  ) => {
    table.failedMove.value = undefined;
    try {
      await visit.move(table, buyIn, { toTableId, invitationCode, options });
    } catch (failure) {
      if (isOpen.current && table.state.peek()?.seat) throw failure;
      table.failedMove.value = asRefusal(failure);
      if (visit.marked.peek() !== table.id) {
        announce(`${words().move.failed} ${explain(failure)}`, "bad");
      }
    }
  };
}
