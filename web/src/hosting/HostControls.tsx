/** What the host of a private table can do. */

import type { Table } from "@riverlog/client";
import { AccountService } from "@riverlog/client/v1/account_pb";
import type { Hosting } from "@riverlog/client/v1/view_pb";
import { useState } from "preact/hooks";
import { client } from "../client";
import { useVisit } from "../room/context";
import type { TableProps } from "../table/TableMenu";
import { TaskButton } from "../ui/Form";
import { CheckField } from "../ui/fields";
import { useAnswer } from "../ui/loading";
import { complain } from "../ui/Notices";
import { Input } from "../ui/questions";
import { words } from "../words/language";

export function HostControls({ table, state, open, hosting }: TableProps & { hosting: Hosting }) {
  const { hosting: say } = words();
  const visit = useVisit();
  const { seats, waitingList } = state.view;
  const present = new Set([...seats.map(({ playerId }) => playerId), ...waitingList]);
  present.delete(hosting.hostId);
  const nameOf = useNames([...present, ...hosting.barredPlayerIds]);
  const order = (kind: Parameters<Table["host"]>[0]) => table.api.host(kind);
  // A choice lapses with its player, so that no tap can hit somebody else.
  const [picked, pick] = useState("");
  const value = present.has(picked) ? picked : "";
  return (
    <div class="form">
      <CheckField
        label={say.pause}
        checked={hosting.paused}
        onChange={(value) => order({ case: "pause", value }).catch(complain)}
      />
      <CheckField
        label={say.noSpectators}
        checked={hosting.noSpectators}
        onChange={(value) => order({ case: "noSpectators", value }).catch(complain)}
      />
      <Input
        label={say.choosePlayer}
        optional
        options={[
          ["", present.size ? "—" : say.nobodyElse],
          ...[...present].map((id) => [id, nameOf(id)] as const),
        ]}
        value={value}
        onChange={pick}
      />
      <div class="buttons">
        <TaskButton disabled={!value} task={() => order({ case: "removePlayerId", value })}>
          {say.remove}
        </TaskButton>
        <TaskButton disabled={!value} task={() => order({ case: "barPlayerId", value })}>
          {say.bar}
        </TaskButton>
        <TaskButton disabled={!value} task={() => order({ case: "newHostId", value })}>
          {say.handOver}
        </TaskButton>
      </div>
      <p class="hint">{say.removeHint}</p>
      {hosting.barredPlayerIds.length > 0 && (
        <section class="buttons" aria-label={say.barred}>
          {hosting.barredPlayerIds.map((id) => (
            <TaskButton key={id} task={() => order({ case: "unbarPlayerId", value: id })}>
              {say.unbar(nameOf(id))}
            </TaskButton>
          ))}
        </section>
      )}
      <div class="buttons">
        <TaskButton task={() => visit.changeInvitation(table).then(() => open("invite"))}>
          {say.newCode}
        </TaskButton>
        <button type="button" disabled={state.view.closing} onClick={() => open("close")}>
          {say.close}
        </button>
      </div>
    </div>
  );
}

function useNames(playerIds: string[]): (playerId: string) => string {
  const load = () => client.service(AccountService).getProfiles({ playerIds });
  const profiles = useAnswer(load, playerIds.join()).answer?.profiles;
  return (id) => profiles?.find(({ playerId }) => playerId === id)?.name || id;
}
