/** A table's dialogs. Only the player opens one, and closing one never sends anything. */

import type { TableState } from "@riverlog/client";
import { useState } from "preact/hooks";
import { usualBuyIn } from "../amounts";
import { client } from "../client";
import { HostControls } from "../hosting/HostControls";
import { Scores } from "../hosting/Scores";
import { isStaying } from "../room/seat";
import { paths } from "../route";
import { TournamentSheet } from "../tournament/AtTable";
import { Dialog } from "../ui/Dialog";
import { Form } from "../ui/Form";
import { LinkDialog } from "../ui/LinkDialog";
import { optionsOf, words } from "../words/language";
import { BuyInForm } from "./BuyInForm";
import { MoveForm } from "./MoveForm";
import { type Opened, TableMenu, type TableProps } from "./TableMenu";
import { TopUpForm } from "./TopUp";

/** A dialog about the player's seat or role ends with it, and does not come back with the next. */
export function useOpened(state: TableState): [Opened, (dialog: Opened) => void] {
  const [opened, open] = useState<Opened>();
  const needsSeat = opened === "topUp" || opened === "move" || opened === "leave";
  const needsHost = opened === "host" || opened === "close";
  const isHost = state.view.hosting?.hostId === client.playerId && !state.view.closed;
  if ((!needsSeat || isStaying(state)) && (!needsHost || isHost)) return [opened, open];
  open(undefined);
  return [undefined, open];
}

export function TableDialogs({ table, state, opened, open }: TableProps & { opened: Opened }) {
  const { table: say, move, hosting } = words();
  const [seat, settings] = [state.seat, state.view.settings];
  const close = () => open(undefined);
  if (!settings) return null;

  if (opened === "topUp" && seat) {
    return (
      <Dialog key={opened} title={say.topUp} onClose={close}>
        <TopUpForm table={table} seat={seat} settings={settings} onDone={close} />
      </Dialog>
    );
  }
  if (opened === "move") {
    return (
      <Dialog key={opened} title={move.title} onClose={close}>
        <MoveForm table={table} state={state} settings={settings} />
      </Dialog>
    );
  }
  if (opened === "tournament" && settings.tournament) {
    return (
      <Dialog key={opened} title={settings.name} onClose={close}>
        <TournamentSheet table={table} terms={settings.tournament} />
      </Dialog>
    );
  }
  if (opened === "invite") {
    const path = settings.private ? paths.invite(table.code) : paths.table(table.id);
    return <LinkDialog title={say.invite} hint={say.inviteHint} path={path} onClose={close} />;
  }
  if (opened === "menu") {
    return (
      <Dialog key={opened} title={say.menu} onClose={close}>
        <TableMenu table={table} state={state} open={open} />
      </Dialog>
    );
  }
  if (opened === "host" && state.view.hosting) {
    return (
      <Dialog key={opened} title={hosting.controls} onClose={close}>
        <HostControls table={table} state={state} open={open} hosting={state.view.hosting} />
      </Dialog>
    );
  }
  if (opened === "close") {
    const order = () => table.api.host({ case: "close", value: true }).then(close);
    return (
      <Dialog key={opened} title={hosting.close} onClose={close}>
        <Form submit={hosting.close} onSubmit={order}>
          <p class="hint">{hosting.closeHint}</p>
        </Form>
      </Dialog>
    );
  }
  if (opened === "scores") {
    return (
      <Dialog key={opened} title={hosting.scores} onClose={close}>
        <Scores tableId={table.id} view={state.view} />
      </Dialog>
    );
  }
  if (opened === "leave") {
    return (
      <Dialog key={opened} title={say.leaveTitle} onClose={close}>
        <Form submit={say.leave} onSubmit={() => table.api.leave()}>
          <p class="hint">{say.leaveWarning}</p>
        </Form>
      </Dialog>
    );
  }
  if (typeof opened !== "object") return null;
  return (
    <Dialog key="buyIn" title={say.buyIn} onClose={close}>
      <BuyInForm
        label={say.amount}
        submit={say.sitDown}
        range={{ min: settings.minBuyIn, max: settings.maxBuyIn }}
        stake={settings.stake}
        suggested={usualBuyIn(settings.stake)}
        onSubmit={(amount) => table.api.takeSeat(amount, { seat: opened.sitAt }).then(close)}
      >
        {settings.options && <p class="hint">{optionsOf(settings)}</p>}
      </BuyInForm>
    </Dialog>
  );
}
