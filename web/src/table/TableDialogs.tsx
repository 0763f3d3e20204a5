import type { TableState } from "@riverlog/client";
import { SeatStatus } from "@riverlog/client/v1/view_pb";
import { usualBuyIn } from "../amounts";
import { isSeated } from "../room/seat";
import type { WatchedTable } from "../room/table";
import { paths } from "../route";
import { Dialog } from "../ui/Dialog";
import { Form } from "../ui/Form";
import { LinkDialog } from "../ui/LinkDialog";
import { complain } from "../ui/Notices";
import { words } from "../words/language";
import { BuyInForm } from "./BuyInForm";
import { type Opened, TableMenu } from "./TableMenu";
import { TopUpForm } from "./TopUp";

interface Props {
  table: WatchedTable;
  state: TableState;
  opened: Opened;
  open(dialog: Opened): void;
}

export function TableDialogs({ table, state, opened, open }: Props) {
  const { table: say } = words();
  const [seat, settings] = [state.seat, state.view.settings];
  const close = () => open(undefined);
  if (!settings) return null;

  if (seat?.status === SeatStatus.TOPPING_UP) {
    const decline = () => table.api.answerTopUp(false).catch(complain);
    return (
      <Dialog key="held" title={say.topUp} onClose={decline}>
        <TopUpForm table={table} seat={seat} settings={settings} />
      </Dialog>
    );
  }
  if (opened === "topUp" && seat) {
    return (
      <Dialog key={opened} title={say.topUp} onClose={close}>
        <TopUpForm table={table} seat={seat} settings={settings} onDone={close} />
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
  if (opened === "leave" && isSeated(state)) {
    return (
      <Dialog key={opened} title={say.leaveTitle} onClose={close}>
        <Form submit={say.leave} onSubmit={() => table.api.leave().then(close)}>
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
      />
    </Dialog>
  );
}
