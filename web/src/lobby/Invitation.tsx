import { Reason } from "@riverlog/client";
import { useEffect, useState } from "preact/hooks";
import { asRefusal, client } from "../client";
import { go, paths } from "../route";
import { useTask } from "../ui/Form";
import { PendingPage, useAnswer } from "../ui/loading";
import { words } from "../words/language";
import { readInvitation } from "./codes";

const MAX_CODE_LENGTH = 64;

/** The address of the table or tournament, with the code as it will want it. */
async function pathFor(typed: string): Promise<string> {
  const { tableId, tournamentId, code: found } = readInvitation(typed);
  if (tournamentId) return paths.tournament(tournamentId, found);
  if (tableId) return paths.table(tableId);
  // The lobby refuses what is no code.
  const code = found ?? typed.slice(0, MAX_CODE_LENGTH);
  try {
    return paths.table((await client.findInvitation(code)).tableId, code);
  } catch (failure) {
    if (asRefusal(failure).reason !== Reason.TABLE_NOT_FOUND) throw failure;
    const { listing } = await client.tournaments.get("", code).catch(() => Promise.reject(failure));
    return paths.tournament(listing?.tournamentId ?? "", code);
  }
}

/** Turns a code into its table or tournament. */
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
