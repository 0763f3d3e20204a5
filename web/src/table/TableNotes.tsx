/** What the player must not miss: play that a fault of ours undid, a move that failed, or a tournament's. */

import type { TableState } from "@riverlog/client";
import { isStaying } from "../room/seat";
import type { WatchedTable } from "../room/table";
import { useGuard } from "../ui/guard";
import { IconButton } from "../ui/Icon";
import { whole, words } from "../words/language";
import { explain } from "../words/refusals";

export function TableNotes({ table }: { table: WatchedTable }) {
  const { recovery, move, tournament } = words();
  const number = table.state.value?.view.settings?.tournament?.number;
  const [setback, failedMove] = [table.setback.value, table.failedMove.value];
  const outcome = isStaying(table.state.value) ? move.seatKept : move.seatGone;
  return (
    <div class="table-notes">
      {setback && (
        <Note
          text={setback === "tableGone" ? recovery.tableGone : sentences(setback)}
          source={table.setback}
        />
      )}
      {table.movedHere.value && number && (
        <Note text={tournament.moved(number)} source={table.movedHere} />
      )}
      {failedMove && (
        <Note text={`${move.failed} ${explain(failedMove)} ${outcome}`} source={table.failedMove} />
      )}
    </div>
  );
}

/** It stays until it is closed, which empties its source. */
function Note({ text, source }: { text: string; source: { value: unknown } }) {
  const guard = useGuard(text);
  const close = () => {
    source.value = undefined;
  };
  return (
    <div class="table-note" role="alert">
      <p>{text}</p>
      <span {...guard.props}>
        <IconButton class="quiet" name="close" label={words().shell.close} onClick={close} />
      </span>
    </div>
  );
}

function sentences({ doubt, voided, undoneFrom }: NonNullable<TableState["setback"]>): string {
  const { recovery: say } = words();
  return [
    voided && (voided === "unknown" ? say.maybeVoided : say.voided(whole(voided))),
    undoneFrom && say.undone(whole(undoneFrom)),
    say.doubts[doubt],
    say.replaced,
  ]
    .filter(Boolean)
    .join(" ");
}
