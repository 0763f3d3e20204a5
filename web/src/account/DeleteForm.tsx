import type { Player } from "@riverlog/client";
import { useState } from "preact/hooks";
import { balance, client } from "../client";
import { Form } from "../ui/Form";
import { TextField } from "../ui/fields";
import { Pending, useAnswer } from "../ui/loading";
import { whole, words } from "../words/language";
import { deleteAccount } from "./leaving";

const plain = (name: string) => name.normalize("NFC").trim().toLowerCase();

/** The name must be typed, so no run of taps can get through. */
export function DeleteForm({ player }: { player: Player }) {
  const { account } = words();
  const [name, setName] = useState("");
  const [password, setPassword] = useState("");
  const loading = useAnswer(() => client.balance(), String(balance.value?.version));
  if (!loading.answer) return <Pending {...loading} />;
  const { available, atTables } = loading.answer;
  return (
    <div class="destructive">
      <Form
        submit={account.deleteForGood}
        ready={plain(name) === plain(player.name)}
        onSubmit={() => deleteAccount(player, password)}
      >
        <p class="caution">{account.deleteWarning(whole(available + atTables))}</p>
        <p class="hint">
          {account.deleteHint} <bdi class="strong">{player.name}</bdi>
        </p>
        <TextField label={account.typeName} value={name} onChange={setName} autocomplete="off" />
        {!player.guest && !player.outside && (
          <TextField
            label={account.password}
            value={password}
            onChange={setPassword}
            autocomplete="current-password"
            secret
            required
          />
        )}
      </Form>
    </div>
  );
}
