/** The way in without a password: as the guest whom this browser keeps, or else as a new one. */

import { useState } from "preact/hooks";
import { Form, Problem, TaskButton } from "../ui/Form";
import { TextField } from "../ui/fields";
import { words } from "../words/language";
import { MAX_NAME_LENGTH } from "./forms";
import { createGuest, goOnAs, keptGuests, lookUp, lookup } from "./guests";

export function GuestEntry() {
  const { account, shell } = words();
  if (keptGuests.value.length) return <KeptGuests />;
  if (lookup.value === "done") return <NewGuest />;
  if (lookup.value === "pending") return <p class="looking hint">{account.looking}</p>;
  return (
    <div class="form">
      <p class="hint">{account.lookupFailed}</p>
      <Problem failure={lookup.value} />
      <TaskButton task={() => lookUp()}>{shell.tryAgain}</TaskButton>
    </div>
  );
}

function KeptGuests() {
  const { account } = words();
  return (
    <div class="form">
      <p>{account.kept}</p>
      {keptGuests.value.map((guest) => (
        <TaskButton key={guest.id} class="primary go-on" task={() => goOnAs(guest)}>
          <span>
            {account.goOnAs} <bdi>{guest.name}</bdi>
          </span>
        </TaskButton>
      ))}
      <p class="hint">{account.notYou}</p>
    </div>
  );
}

function NewGuest() {
  const { account } = words();
  const [name, setName] = useState("");
  return (
    <Form submit={account.playAsGuest} onSubmit={() => createGuest(name.trim())}>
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
