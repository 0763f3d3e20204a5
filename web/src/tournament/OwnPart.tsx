/** What the viewer has to do with a tournament. WIN moves only from a dialog that says how much. */

import { Reason, Refusal } from "@riverlog/client";
import { EntryStatus, TournamentStatus } from "@riverlog/client/v1/tournament_pb";
import { useState } from "preact/hooks";
import { RefillButton } from "../account/Refill";
import { isOperator, isStaff } from "../account/roles";
import { balance, client, entryNews, player } from "../client";
import { paths } from "../route";
import { TournamentActs } from "../staff/Tournaments";
import { Dialog } from "../ui/Dialog";
import { Form, Problem } from "../ui/Form";
import { useGuard } from "../ui/guard";
import { LinkDialog } from "../ui/LinkDialog";
import { whole, words } from "../words/language";
import { costOf, hasEnded, outcomeOf, type View } from "./view";

type Opened = "enter" | "withdraw" | "invite" | "callOff";

export function OwnPart({ view, onChange }: { view: View; onChange(): void }) {
  const { tournament: say, table } = words();
  const [opened, open] = useState<Opened>();
  const { listing, own, invitationCode, nextTournamentId } = view;
  const { tournamentId } = listing;
  const mayEnter = view.mayEnter && !isStaff(player.value);
  const isOpen = listing.status === TournamentStatus.OPEN;
  const isEntered = own?.status === EntryStatus.ENTERED;
  const mayCallOff = isOpen && listing.private && listing.creatorId === client.playerId;
  const guard = useGuard(`${mayEnter} ${own?.status} ${listing.status}`);
  const close = () => open(undefined);
  function done() {
    close();
    onChange();
  }
  const button = (dialog: Opened, label: string, look?: string) => (
    <button key={dialog} type="button" class={look} onClick={() => open(dialog)}>
      {label}
    </button>
  );
  return (
    <>
      <p class="own-part" role="status">
        {standingOf(view)}
      </p>
      <div class="hero-buttons" {...guard.props}>
        {mayEnter &&
          button(
            "enter",
            own?.status === EntryStatus.PLACED ? say.enterAgain : say.enter,
            "primary",
          )}
        {isOpen && isEntered && button("withdraw", say.withdraw)}
        {own?.tableId && (
          <a class="button primary" href={paths.table(own.tableId, invitationCode)}>
            {say.toTable}
          </a>
        )}
        {!hasEnded(listing) && button("invite", table.invite)}
        {mayCallOff && button("callOff", say.callOff)}
        {isOperator(player.value) && <TournamentActs listing={listing} onDone={onChange} />}
        {nextTournamentId && (
          <a class="button" href={paths.tournament(nextTournamentId)}>
            {say.nextOne}
          </a>
        )}
      </div>
      {opened === "enter" && (
        <Dialog title={listing.plan.name} onClose={close}>
          <EntryForm view={view} onDone={done} />
        </Dialog>
      )}
      {opened === "withdraw" && (
        <Dialog title={listing.plan.name} onClose={close}>
          <Form
            submit={say.withdraw}
            onSubmit={() => client.tournaments.withdraw(tournamentId).then(done)}
          >
            <p>{say.getBack(whole(costOf(listing.plan)))}</p>
          </Form>
        </Dialog>
      )}
      {opened === "callOff" && (
        <Dialog title={listing.plan.name} onClose={close}>
          <Form
            submit={say.callOff}
            onSubmit={() => client.tournaments.cancelPrivate(tournamentId).then(done)}
          >
            <p>{say.callOffHint}</p>
          </Form>
        </Dialog>
      )}
      {opened === "invite" && (
        <LinkDialog
          title={table.invite}
          hint={say.inviteHint}
          path={paths.tournament(tournamentId, invitationCode)}
          onClose={close}
        />
      )}
    </>
  );
}

function standingOf({ listing, own, mayEnter }: View): string {
  const { tournament: say } = words();
  if (own?.status === EntryStatus.ENTERED) return say.entered;
  if (own?.status === EntryStatus.PLAYING) return say.playing;
  const news = entryNews.value;
  const outcome = outcomeOf(own, listing);
  return [
    own?.status !== EntryStatus.SHARED_OUT && say.cancellations[listing.cancellation],
    !own &&
      news?.tournamentId === listing.tournamentId &&
      news.status === EntryStatus.REFUNDED &&
      say.refunded,
    outcome?.news,
    outcome?.more,
    mayEnter && say.costs(whole(costOf(listing.plan))),
  ]
    .filter(Boolean)
    .join(" ");
}

function EntryForm({ view, onDone }: { view: View; onDone(): void }) {
  const { tournament: say, wallet } = words();
  const { tournamentId, plan, status, entries } = view.listing;
  const [cost, available] = [costOf(plan), balance.value?.available];
  const isShort = available !== undefined && available < cost;
  const isLast = !plan.startsMs && entries + 1 >= plan.maxEntries;
  const beforeStart = isLast ? say.startsWithYou : say.mayWithdraw;
  const enter = () => client.tournaments.enter(tournamentId, view.invitationCode).then(onDone);
  return (
    <Form submit={say.enterFor(whole(cost))} ready={!isShort} onSubmit={enter}>
      <p>
        <b>{say.costs(whole(cost))}</b>{" "}
        {plan.fee ? say.costParts(whole(plan.buyIn), whole(plan.fee)) : say.allToPool}
      </p>
      <p class="hint">
        {say.youGet(whole(plan.startingStack))} {say.chipsAreNotWin}
      </p>
      <p class="hint">{status === TournamentStatus.OPEN ? beforeStart : say.noWayBack}</p>
      {isShort ? (
        <>
          <Problem failure={new Refusal({ reason: Reason.NOT_ENOUGH_WIN, limit: available })} />
          <RefillButton />
        </>
      ) : (
        available !== undefined && <p class="hint">{wallet.holds(whole(available))}</p>
      )}
    </Form>
  );
}
