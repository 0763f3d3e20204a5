import type { RefObject } from "preact";
import { TextField } from "../ui/fields";
import { timeZone, words } from "../words/language";
import { NO_QUERY, type Query } from "./query";

const MAX_LENGTH = 64;
/** In every time zone it is after 1970 began, before which the API has no times. */
const EARLIEST = "1970-01-02T00:00";
const LATEST = "9999-12-31T23:59";

interface Props {
  form: RefObject<HTMLFormElement>;
  typed: Query;
  onType(change: Partial<Query>): void;
  onSearch(query: Query): void;
}

export function SearchForm({ form, typed, onType, onSearch }: Props) {
  const { history: say } = words();
  const text = (field: "playerName" | "playerId" | "tableId" | "handId") => (
    <TextField
      label={say[field]}
      value={typed[field]}
      maxLength={MAX_LENGTH}
      autocomplete="off"
      onChange={(value) => onType({ [field]: value })}
    />
  );
  const time = (field: "from" | "to", min: string) => (
    <label class="field">
      <span>{say[field]}</span>
      <input
        type="datetime-local"
        min={min}
        max={LATEST}
        value={typed[field]}
        aria-describedby="time-zone"
        onInput={(event) => onType({ [field]: event.currentTarget.value })}
      />
    </label>
  );
  function search(event: Event) {
    event.preventDefault();
    onSearch(typed);
  }
  function clear() {
    // A time that is half typed has no value, so only a reset empties it.
    form.current?.reset();
    onType(NO_QUERY);
    onSearch(NO_QUERY);
  }
  return (
    <form ref={form} class="panel search" onSubmit={search}>
      {text("playerName")}
      {time("from", EARLIEST)}
      {time("to", typed.from || EARLIEST)}
      <p id="time-zone" class="hint">
        {say.timesIn(timeZone())}
      </p>
      {text("playerId")}
      {text("tableId")}
      {text("handId")}
      <div class="search-foot">
        <p class="hint">{say.audited}</p>
        <button type="button" onClick={clear}>
          {say.clear}
        </button>
        <button type="submit" class="primary">
          {say.search}
        </button>
      </div>
    </form>
  );
}
