import type { TableListing } from "@riverlog/client/v1/lobby_pb";
import { useState } from "preact/hooks";
import { connection, places } from "../client";
import { paths } from "../route";
import { blinds, whole, words } from "../words/language";
import { useListings } from "./listings";

const ROWS_AT_ONCE = 50;

export function TableList({ roomId }: { roomId: string }) {
  const { lobby, shell, table: say } = words();
  const tables = useListings(roomId, connection.value === "online");
  const [rows, setRows] = useState(ROWS_AT_ONCE);
  if (!tables) return <p class="blank">{shell.loading}</p>;
  if (!tables.length) return <p class="blank">{lobby.noTables}</p>;
  const own = new Set(places.value?.map(({ table }) => table?.tableId));
  return (
    <>
      <table class="list">
        <thead>
          <tr>
            <th>{lobby.table}</th>
            <th>{lobby.blinds}</th>
            <th class="roomy">{say.buyIn}</th>
            <th>{lobby.players}</th>
            <td />
          </tr>
        </thead>
        <tbody>
          {tables.slice(0, rows).map((table) => (
            <Row key={table.tableId} table={table} own={own.has(table.tableId)} />
          ))}
        </tbody>
      </table>
      {tables.length > rows && (
        <button type="button" class="more" onClick={() => setRows(rows + ROWS_AT_ONCE)}>
          {shell.more}
        </button>
      )}
    </>
  );
}

function Row({ table, own }: { table: TableListing; own: boolean }) {
  const { lobby } = words();
  const { settings, freeSeats, waiting } = table;
  if (!settings) return null;
  const taken = settings.seats - freeSeats;
  return (
    <tr>
      <th scope="row">{settings.name}</th>
      <td class="figure">{blinds(settings.stake)}</td>
      <td class="figure roomy">
        {whole(settings.minBuyIn)} – {whole(settings.maxBuyIn)}
      </td>
      <td>
        <span class="occupancy roomy" style={{ "--taken": taken, "--seats": settings.seats }} />
        {taken}/{settings.seats} {waiting > 0 && <small>{lobby.waiting(whole(waiting))}</small>}
      </td>
      <td class="end">
        <a class="button" href={paths.table(table.tableId)}>
          {own ? lobby.goBack : freeSeats ? lobby.join : lobby.watch}
        </a>
      </td>
    </tr>
  );
}
