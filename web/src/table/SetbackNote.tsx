/** Says what a fault of ours has undone at the table. It stays until it is closed. */

import type { TableState } from "@riverlog/client";
import type { WatchedTable } from "../room/table";
import { IconButton } from "../ui/Icon";
import { whole, words } from "../words/language";

export function SetbackNote({ table }: { table: WatchedTable }) {
  const setback = table.setback.value;
  if (!setback) return null;
  const close = () => {
    table.setback.value = undefined;
  };
  return (
    <div class="setback" role="alert">
      <p>{setback === "tableGone" ? words().recovery.tableGone : sentences(setback)}</p>
      <IconButton class="quiet" name="close" label={words().shell.close} onClick={close} />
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
