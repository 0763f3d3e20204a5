import { Reason, Refusal } from "@riverlog/client";
import { useState } from "preact/hooks";
import { client } from "../client";
import { Form } from "../ui/Form";
import { TextField } from "../ui/fields";
import { announce } from "../ui/Notices";
import { words } from "../words/language";

export const MAX_NAME_LENGTH = 24;

export function PasswordForm({
  purpose,
  firstName = "",
}: {
  purpose: "signIn" | "register";
  firstName?: string;
}) {
  const { account, security } = words();
  const [code, setCode] = useState<string>();
  const [name, setName] = useState(firstName);
  const [password, setPassword] = useState("");
  const isNew = purpose === "register";
  async function signIn() {
    try {
      await client.signIn(name, password, { code });
    } catch (failure) {
      if (failure instanceof Refusal && failure.reason === Reason.SECOND_FACTOR_WRONG) setCode("");
      throw failure;
    }
  }
  return (
    <Form
      submit={account[purpose]}
      onSubmit={isNew ? () => client.register(name, password) : signIn}
    >
      <TextField
        label={account.name}
        value={name}
        onChange={setName}
        maxLength={MAX_NAME_LENGTH}
        autocomplete="username"
        required
      />
      <TextField
        label={account.password}
        value={password}
        onChange={setPassword}
        autocomplete={isNew ? "new-password" : "current-password"}
        secret
        required
      />
      {code !== undefined && (
        <TextField
          label={security.code}
          value={code}
          onChange={setCode}
          autocomplete="one-time-code"
          required
        />
      )}
      {isNew && <p class="hint">{account.passwordHint}</p>}
    </Form>
  );
}

export function ChangePasswordForm({ onDone }: { onDone(): void }) {
  const { account } = words();
  const [current, setCurrent] = useState("");
  const [wanted, setWanted] = useState("");
  const [repeated, setRepeated] = useState("");
  async function change() {
    await client.changePassword(current, wanted);
    onDone();
    announce(account.passwordChanged);
  }
  // Only staff can reset a password, so a slip in typing the new one would lock its owner out.
  const ready = wanted !== "" && wanted === repeated;
  const fresh = { autocomplete: "new-password", secret: true, required: true };
  return (
    <Form submit={account.changePassword} ready={ready} onSubmit={change}>
      <p class="hint">
        {account.passwordHint} {account.othersEnd}
      </p>
      <TextField
        label={account.currentPassword}
        value={current}
        onChange={setCurrent}
        autocomplete="current-password"
        secret
        required
      />
      <TextField label={account.newPassword} value={wanted} onChange={setWanted} {...fresh} />
      <TextField
        label={account.repeatPassword}
        value={repeated}
        onChange={setRepeated}
        {...fresh}
      />
      <p class="mismatch loss" aria-live="polite">
        {repeated && !ready ? account.passwordsDiffer : ""}
      </p>
    </Form>
  );
}

export function ResetPasswordForm({ onDone }: { onDone(): void }) {
  const { account, security } = words();
  const [code, setCode] = useState("");
  const [wanted, setWanted] = useState("");
  const [repeated, setRepeated] = useState("");
  async function reset() {
    announce(security.passwordSet(await client.resetPassword(code, wanted)));
    onDone();
  }
  const ready = wanted !== "" && wanted === repeated;
  const fresh = { autocomplete: "new-password", secret: true, required: true };
  return (
    <Form submit={security.setPassword} ready={ready} onSubmit={reset}>
      <p class="hint">{security.resetHint}</p>
      <TextField
        label={security.resetCode}
        value={code}
        onChange={setCode}
        autocomplete="one-time-code"
        required
      />
      <TextField label={account.newPassword} value={wanted} onChange={setWanted} {...fresh} />
      <TextField
        label={account.repeatPassword}
        value={repeated}
        onChange={setRepeated}
        {...fresh}
      />
      <p class="mismatch loss" aria-live="polite">
        {repeated && !ready ? account.passwordsDiffer : ""}
      </p>
    </Form>
  );
}
