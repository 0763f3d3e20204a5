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
  const { account } = words();
  const [name, setName] = useState(firstName);
  const [password, setPassword] = useState("");
  const isNew = purpose === "register";
  return (
    <Form submit={account[purpose]} onSubmit={() => client[purpose](name, password)}>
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
  // A forgotten password cannot be reset, so a slip in typing the new one would cost the account.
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
