import { Game } from "@riverlog/client/v1/game_pb";
import { useState } from "preact/hooks";
import { isStaff } from "../account/roles";
import { places, player } from "../client";
import { paths } from "../route";
import { blinds, brief, optionsOf, whole, words } from "../words/language";
import { type Listed, useListings } from "./listings";

const ROWS_AT_ONCE = 50;

/** `game` is unspecified for all games. */
export function TableList({ roomId, game }: { roomId: string; game: Game }) {
  const { lobby, shell, table: say } = words();
  const listed = useListings(roomId)?.filter(
    ({ table }) => !game || game === (table.settings?.options?.game || Game.HOLDEM),
  );
  const [rows, setRows] = useState(ROWS_AT_ONCE);
  if (!listed) return <p class="blank">{shell.loading}</p>;
  if (!listed.length) return <p class="blank">{lobby.noTables}</p>;
  const own = new Set(places.value?.map(({ table }) => table?.tableId));
  return (
    <>
      <table class="list table-list">
        <thead>
          <tr>
            <th>{lobby.table}</th>
            <th class="roomy blinds">{lobby.blinds}</th>
            <th class="roomy buy-ins">{say.buyIn}</th>
            <th class="players">{lobby.players}</th>
            <td class="way-in" />
          </tr>
        </thead>
        <tbody>
          {listed.slice(0, rows).map((row) => (
            <Row key={row.table.tableId} {...row} own={own.has(row.table.tableId)} />
          ))}
        </tbody>
      </table>
      {listed.length > rows && (
        <button type="button" class="more" onClick={() => setRows(rows + ROWS_AT_ONCE)}>
          {shell.more}
        </button>
      )}
    </>
  );
}

function Row({ table, closedAtMs, own }: Listed & { own: boolean }) {
  const { lobby } = words();
  const { settings, freeSeats, waiting, playing, paused } = table;
  if (!settings) return null;
  const closed = closedAtMs !== undefined;
  const taken = closed ? 0 : settings.seats - freeSeats;
  const mayJoin = freeSeats > 0 && !isStaff(player.value);
  const activity = playing > 1 && !paused ? lobby.dealing : lobby.idle;
  return (
    <tr class={closed ? "closed" : undefined}>
      <th scope="row">
        <bdi>{settings.name}</bdi>
        <small class="cramped">
          {lobby.blinds} {blinds(settings.stake)}
        </small>
        {settings.options && <small class="options">{optionsOf(settings)}</small>}
      </th>
      <td class="figure roomy">{blinds(settings.stake)}</td>
      <td class="figure roomy">
        {brief(settings.minBuyIn)} – {brief(settings.maxBuyIn)}
      </td>
      <td>
        <span class="occupancy roomy" style={{ "--taken": taken, "--seats": settings.seats }} />
        {taken}/{settings.seats}
        <small class="activity">
          {!closed && (waiting > 0 ? lobby.waiting(whole(waiting)) : activity)}
        </small>
      </td>
      <td class="end">
        {closed ? (
          lobby.closed
        ) : (
          // All three words do the same: they open the table, and buy nothing.
          <a class="button" href={paths.table(table.tableId)}>
            {own ? lobby.goBack : mayJoin ? lobby.join : lobby.watch}
          </a>
        )}
      </td>
    </tr>
  );
}
