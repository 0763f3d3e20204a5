import type { ComponentChildren } from "preact";
import { places } from "../client";
import { chooseSideBySide } from "../room/arrangement";
import { useVisit } from "../room/context";
import { paths } from "../route";
import { useGuard } from "../ui/guard";
import { Icon, IconButton } from "../ui/Icon";
import { blindsOf, optionsOf, tableName, whole, words } from "../words/language";
import { TableButtons, type TableProps } from "./TableMenu";

interface Props extends TableProps {
  /** The tile's, or 0 for a table that is alone on screen. */
  number: number;
  marked: boolean;
  children: ComponentChildren;
}

export function RoomBar({ table, state, open, number, marked, children }: Props) {
  const { table: say, shell, lobby } = words();
  const { settings, hand, waitingList } = state.view;
  return (
    <div class="room-bar">
      {number ? (
        <span class="tile-key" role="img" {...named(marked ? say.hasKeys : say.getsKeys(number))}>
          {marked ? <Icon name="keyboard" /> : number}
        </span>
      ) : (
        <a class="button square quiet" href={paths.lobby} aria-label={shell.toLobby}>
          <Icon name="back" />
        </a>
      )}
      <div class="room-title">
        <h1 title={tableName(settings)}>{tableName(settings)}</h1>
        <p>
          {lobby.blinds} {blindsOf(settings)}
          {optionsOf(settings) && ` · ${optionsOf(settings)}`}
          {hand && ` · ${say.hand(whole(hand.number))}`}
          {settings?.private && ` · ${say.private}`}
          {waitingList.length > 0 && ` · ${lobby.waiting(whole(waitingList.length))}`}
        </p>
      </div>
      <TableButtons table={table} state={state} open={open} />
      {number > 0 && <TileButton tableId={table.id} />}
      {children}
      <IconButton name="menu" label={say.menu} onClick={() => open("menu")} />
    </div>
  );
}

const named = (label: string) => ({ "aria-label": label, title: label });

/** A table where the player has a place cannot be closed, so that no clock runs unseen. */
function TileButton({ tableId }: { tableId: string }) {
  const { table: say } = words();
  const visit = useVisit();
  const isOwn = places.value?.some(({ table }) => table?.tableId === tableId);
  const guard = useGuard(`${isOwn}`);
  function showAlone() {
    visit.mark(tableId);
    chooseSideBySide(false);
  }
  return (
    <span {...guard.props}>
      {isOwn ? (
        <IconButton key="alone" name="expand" label={say.showAlone} onClick={showAlone} />
      ) : (
        <IconButton
          key="close"
          name="close"
          label={say.closeTile}
          onClick={() => visit.closeTile(tableId)}
        />
      )}
    </span>
  );
}
