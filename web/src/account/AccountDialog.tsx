import type { Player } from "@riverlog/client";
import { useState } from "preact/hooks";
import { Dialog } from "../ui/Dialog";
import { Form, TaskButton } from "../ui/Form";
import { CheckField } from "../ui/fields";
import { words } from "../words/language";
import { DeleteForm } from "./DeleteForm";
import { ChangePasswordForm, PasswordForm } from "./forms";
import { keptGuests } from "./guests";
import { signOut } from "./leaving";
import { findHeld, type Held, SeatWarning } from "./SeatWarning";

type Step =
  { name: "title" | "changePassword" | "delete" } | { name: "signIn" | "signOut"; held: Held };

/** Each step is a dialog of its own, so that it takes the focus and is announced. */
export function AccountDialog({ player, onClose }: { player: Player; onClose(): void }) {
  const { account } = words();
  const [step, setStep] = useState<Step>({ name: "title" });
  return (
    <Dialog key={`${step.name} ${player.guest}`} title={account[step.name]} onClose={onClose}>
      {step.name === "title" && <Overview player={player} onStep={setStep} />}
      {step.name === "changePassword" && <ChangePasswordForm onDone={onClose} />}
      {step.name === "delete" && <DeleteForm player={player} />}
      {step.name === "signIn" && (
        <div class="form">
          <SeatWarning held={step.held} onReturn={onClose} />
          <p class="hint">{account.guestStays}</p>
          <PasswordForm purpose="signIn" />
        </div>
      )}
      {step.name === "signOut" && (
        <div class="form">
          <SeatWarning held={step.held} onReturn={onClose} />
          <SignOutAnyway />
        </div>
      )}
    </Dialog>
  );
}

function Overview({ player, onStep }: { player: Player; onStep(step: Step): void }) {
  const { account, history } = words();
  async function leave() {
    const held = await findHeld();
    if (held === "unknown" || held.length) onStep({ name: "signOut", held });
    else await signOut();
  }
  return (
    <div class="form account">
      <p>
        <bdi class="strong">{player.name}</bdi>{" "}
        {player.guest && <span class="badge">{account.guest}</span>}
        <small class="block">
          {history.playerId}: {player.id}
        </small>
      </p>
      {player.guest && <p class="hint">{account.registerHint}</p>}
      {player.guest && <PasswordForm purpose="register" firstName={player.name} />}
      <div class="account-choices">
        {player.guest ? (
          <TaskButton task={async () => onStep({ name: "signIn", held: await findHeld() })}>
            {account.haveAccount}
          </TaskButton>
        ) : (
          <button type="button" onClick={() => onStep({ name: "changePassword" })}>
            {account.changePassword}
          </button>
        )}
        <TaskButton task={leave}>{account.signOut}</TaskButton>
      </div>
      {keptGuests.value.length > 0 && (
        <p class="hint">{player.guest ? account.sharedDevice : account.guestWaits}</p>
      )}
      <button type="button" class="quiet delete" onClick={() => onStep({ name: "delete" })}>
        {account.delete}
      </button>
    </div>
  );
}

/** It takes taps in two places, so a double tap on the way here cannot pass the warning. */
function SignOutAnyway() {
  const { account } = words();
  const [understood, setUnderstood] = useState(false);
  return (
    <Form submit={account.signOutAnyway} ready={understood} onSubmit={signOut}>
      <CheckField label={account.letClocksRun} checked={understood} onChange={setUnderstood} />
    </Form>
  );
}
