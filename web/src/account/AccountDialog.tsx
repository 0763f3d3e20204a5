import type { Player } from "@riverlog/client";
import { useState } from "preact/hooks";
import { client } from "../client";
import { Dialog } from "../ui/Dialog";
import { Form, TaskButton } from "../ui/Form";
import { CheckField } from "../ui/fields";
import { useAnswer } from "../ui/loading";
import { words } from "../words/language";
import { DeleteForm } from "./DeleteForm";
import { ChangePasswordForm, PasswordForm } from "./forms";
import { keptGuests } from "./guests";
import { signOut } from "./leaving";
import { beginOutsideSignIn } from "./outside";
import { isStaff } from "./roles";
import { findHeld, type Held, SeatWarning } from "./SeatWarning";
import { SecondFactorForm } from "./SecondFactor";
import { Sessions } from "./Sessions";

type Step =
  | { name: "title" | "changePassword" | "delete" | "sessions" | "secondFactor" }
  | { name: "signIn" | "signOut"; held: Held };

/** Each step is a dialog of its own, so that it takes the focus and is announced. */
export function AccountDialog({ player, onClose }: { player: Player; onClose(): void }) {
  const { account, security } = words();
  const titles = { ...security, ...account };
  const [step, setStep] = useState<Step>({ name: "title" });
  return (
    <Dialog key={`${step.name} ${player.guest}`} title={titles[step.name]} onClose={onClose}>
      {step.name === "title" && <Overview player={player} onStep={setStep} />}
      {step.name === "changePassword" && <ChangePasswordForm onDone={onClose} />}
      {step.name === "sessions" && <Sessions />}
      {step.name === "secondFactor" && <SecondFactorForm onDone={onClose} />}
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
  const { account, history, security } = words();
  async function leave() {
    const held = isStaff(player) ? [] : await findHeld();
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
      {player.guest && <KeepWallet name={player.name} />}
      <div class="account-choices">
        {player.guest && (
          <TaskButton task={async () => onStep({ name: "signIn", held: await findHeld() })}>
            {account.haveAccount}
          </TaskButton>
        )}
        {!player.guest && !player.outside && (
          <button type="button" onClick={() => onStep({ name: "changePassword" })}>
            {account.changePassword}
          </button>
        )}
        {!player.guest && (
          <button type="button" onClick={() => onStep({ name: "sessions" })}>
            {security.sessions}
          </button>
        )}
        {isStaff(player) && (
          <button type="button" onClick={() => onStep({ name: "secondFactor" })}>
            {security.secondFactor}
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

/** The ways in which a guest can get an account that works on other devices. */
function KeepWallet({ name }: { name: string }) {
  const { account, security } = words();
  const open = useAnswer(() => client.waysIn()).answer;
  return (
    <>
      {open?.password !== false && <p class="hint">{account.registerHint}</p>}
      {open?.password !== false && <PasswordForm purpose="register" firstName={name} />}
      {open?.outside && <p class="hint">{security.outsideHint}</p>}
      {open?.outside && <TaskButton task={beginOutsideSignIn}>{security.outside}</TaskButton>}
    </>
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
