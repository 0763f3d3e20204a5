import { useEffect, useState } from "preact/hooks";
import { client } from "../client";
import { go, paths } from "../route";
import { useTask } from "../ui/Form";
import { PendingPage, useAnswer } from "../ui/loading";
import { words } from "../words/language";
import { readInvitation } from "./codes";

const MAX_CODE_LENGTH = 64;

/** The table's address, with the code as the table will want it. The lobby refuses what is no code. */
async function pathFor(typed: string): Promise<string> {
  const { tableId, code = typed.slice(0, MAX_CODE_LENGTH) } = readInvitation(typed);
  if (tableId) return paths.table(tableId);
  return paths.table((await client.findInvitation(code)).tableId, code);
}

/** Turns a code into its table. */
export function InvitationPage({ code }: { code: string }) {
  const found = useAnswer(() => pathFor(code));
  useEffect(() => {
    if (found.answer) location.replace(found.answer);
  }, [found.answer]);
  return <PendingPage {...found} />;
}

/** A code that opens nothing stays in the field, to be corrected. */
export function InvitationForm() {
  const { lobby: say } = words();
  const [text, setText] = useState("");
  const { busy, run } = useTask();
  function open(event: Event) {
    event.preventDefault();
    void run(async () => go(await pathFor(text)));
  }
  return (
    <form class="invitation" onSubmit={open}>
      <input
        type="text"
        required
        autocomplete="off"
        autocapitalize="none"
        spellcheck={false}
        aria-label={say.invitation}
        placeholder={say.invitation}
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
      />
      <button type="submit" aria-busy={busy}>
        {say.open}
      </button>
    </form>
  );
}
