import { useEffect } from "preact/hooks";
import { places } from "./client";
import { useVisit } from "./room/context";
import { isWaitedFor } from "./room/seat";
import { paths, route } from "./route";
import { chime } from "./table/chime";
import { words } from "./words/language";

/** The way back to each of the player's other tables, which lights up when one is waiting. */
export function OwnTables() {
  const { shell } = words();
  const visit = useVisit();
  const waiting = [...visit.tables.value.values()].filter(({ state }) => isWaitedFor(state.value));
  const turns = waiting.map(({ id, state }) => `${id} ${state.value?.turn?.id}`).join();
  useEffect(() => void (turns && chime()), [turns]);
  useEffect(() => {
    document.title = turns ? `● ${shell.yourTurn} · Riverlog` : "Riverlog";
    return () => {
      document.title = "Riverlog";
    };
  }, [turns, shell]);

  const onScreen = route.value.page === "table" ? route.value.tableId : "";
  const others = (places.value ?? []).flatMap(({ table }) =>
    table && table.tableId !== onScreen ? [table] : [],
  );
  if (!others.length) return null;
  return (
    <nav class="own-tables" aria-label={shell.yourTables}>
      <span>{shell.yourTables}</span>
      {others.map(({ tableId, settings }) => {
        const calling = waiting.some(({ id }) => id === tableId);
        return (
          <a key={tableId} class={calling ? "calling" : ""} href={paths.table(tableId)}>
            <bdi>{settings?.name}</bdi>
            {calling && ` · ${shell.yourTurn}`}
          </a>
        );
      })}
    </nav>
  );
}
