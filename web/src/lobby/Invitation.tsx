import { useEffect, useState } from "preact/hooks";
import { client } from "../client";
import { go, paths } from "../route";
import { Pending, useAnswer } from "../ui/loading";
import { words } from "../words/language";

/** Turns a code into its table. */
export function InvitationPage({ code }: { code: string }) {
  const found = useAnswer(() => client.findInvitation(code));
  const tableId = found.answer?.tableId;
  useEffect(() => {
    if (tableId) location.replace(paths.table(tableId, code));
  }, [tableId, code]);
  return <Pending {...found} />;
}

export function InvitationForm() {
  const { lobby: say } = words();
  const [text, setText] = useState("");
  function open(event: Event) {
    event.preventDefault();
    const [code = "", fragment] = text.trim().split("#");
    go(fragment ? `#${fragment}` : paths.invite(code));
  }
  return (
    <form class="invitation" onSubmit={open}>
      <input
        type="text"
        required
        autocomplete="off"
        aria-label={say.invitation}
        placeholder={say.invitation}
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
      />
      <button type="submit">{say.open}</button>
    </form>
  );
}
