import { type BeginSecondFactorResponse, SecurityService } from "@riverlog/client/v1/security_pb";
import { useState } from "preact/hooks";
import { client } from "../client";
import { Form } from "../ui/Form";
import { TextField } from "../ui/fields";
import { announce } from "../ui/Notices";
import { words } from "../words/language";

const api = client.service(SecurityService);

/** In place of every page, for staff who must have one. */
export function SecondFactorPage() {
  const { security } = words();
  return (
    <main class="page">
      <h1>{security.secondFactor}</h1>
      <p>{security.factorNeeded}</p>
      <div class="panel filters">
        <SecondFactorForm />
      </div>
    </main>
  );
}

export function SecondFactorForm({ onDone }: { onDone?(): void }) {
  const { account, security } = words();
  const [password, setPassword] = useState("");
  const [code, setCode] = useState("");
  const [begun, setBegun] = useState<BeginSecondFactorResponse>();
  async function confirm() {
    await api.confirmSecondFactor({ code });
    await client.resume(client.refreshToken);
    announce(security.factorSet);
    onDone?.();
  }
  if (!begun) {
    return (
      <Form
        key="begin"
        submit={security.begin}
        onSubmit={async () => setBegun(await api.beginSecondFactor({ password }))}
      >
        <TextField
          label={account.password}
          value={password}
          onChange={setPassword}
          autocomplete="current-password"
          secret
          required
        />
      </Form>
    );
  }
  return (
    <Form key="confirm" submit={security.confirm} onSubmit={confirm}>
      <p>{security.secret}</p>
      <code class="secret">{begun.secret}</code>
      <a href={begun.uri}>{security.openApp}</a>
      <TextField
        label={security.code}
        value={code}
        onChange={setCode}
        autocomplete="one-time-code"
        required
      />
    </Form>
  );
}
