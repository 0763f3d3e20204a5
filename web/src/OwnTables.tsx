import { places } from "./client";
import { chooseSideBySide, hasRoomForTiles, sideBySide } from "./room/arrangement";
import { useVisit } from "./room/context";
import type { WatchedTable } from "./room/table";
import { choiceName } from "./table/AdvanceBar";
import { callOf } from "./table/calls";
import { useGuard } from "./ui/guard";
import { Icon } from "./ui/Icon";
import { blindsOf, words } from "./words/language";
import "./styles/tiles.css";

/**
 * The way to each of the player's tables. The table page always has it, and other pages have it at
 * their foot, so that it moves nothing when it appears. A link that lights up keeps its place and size.
 */
export function OwnTables() {
  const { shell, table: say } = words();
  const visit = useVisit();
  const tables = [...visit.tables.value.values()];
  const guard = useGuard(tables.map(({ id }) => id).join());
  if (!tables.length) return null;
  const calling = tables.some(({ isCalling }) => isCalling);
  const mayTile = hasRoomForTiles.value && visit.tiles.value.length > 1;
  return (
    <nav class={`table-strip ${calling ? "calling" : ""}`} aria-label={shell.yourTables}>
      <span>{shell.yourTables}</span>
      <div {...guard.props}>
        {tables.map((table) => (
          <TableLink key={table.id} table={table} />
        ))}
      </div>
      {mayTile && (
        <button
          type="button"
          aria-pressed={sideBySide.value}
          onClick={() => chooseSideBySide(!sideBySide.value)}
        >
          <Icon name="tiles" /> {say.sideBySide}
        </button>
      )}
    </nav>
  );
}

function TableLink({ table }: { table: WatchedTable }) {
  const { table: say } = words();
  const visit = useVisit();
  const state = table.state.value;
  const listing = places.value?.find((place) => place.table?.tableId === table.id)?.table;
  const settings = state?.view.settings ?? listing?.settings;
  const calling = table.isCalling;
  const choices = table.choices.value.map((choice) =>
    choiceName(choice, state?.seat?.toCall ?? 0n),
  );
  const news = [calling && callOf(table), ...choices.map((name) => `✓ ${name}`)].filter(Boolean);
  return (
    <a
      class={calling ? "calling" : choices.length ? "chosen" : undefined}
      href={visit.pathTo(table.id)}
      title={choices.length ? `${say.inAdvance}: ${choices.join(", ")}` : settings?.name}
      aria-current={visit.marked.value === table.id && "page"}
    >
      <bdi>{settings?.name || say.table}</bdi>{" "}
      <small>{news.join(" · ") || (settings && blindsOf(settings))}</small>
    </a>
  );
}
