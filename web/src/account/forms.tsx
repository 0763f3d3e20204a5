import { useState } from "preact/hooks";
import { client } from "../client";
import { Form } from "../ui/Form";
import { TextField } from "../ui/fields";
import { words } from "../words/language";

const MAX_NAME_LENGTH = 24;

export function GuestForm() {
  const { account } = words();
  const [name, setName] = useState("");
  return (
    <Form submit={account.playAsGuest} onSubmit={() => client.createGuest(name.trim())}>
      <TextField
        label={account.optionalName}
        value={name}
        onChange={setName}
        maxLength={MAX_NAME_LENGTH}
        autocomplete="nickname"
      />
    </Form>
  );
}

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
