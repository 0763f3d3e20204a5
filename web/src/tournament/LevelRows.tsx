/** An operator's own levels, a row for each. */

import { Fragment } from "preact";
import { IconButton } from "../ui/Icon";
import { words } from "../words/language";
import { LEVEL_PARTS, type TypedLevel } from "./plan";

const MAX_LEVELS = 100;

interface Props {
  levels: TypedLevel[];
  /** Such as `levels[2].big_blind`, or `levels` for all of them. */
  fault?: { field: string; message: string };
  onChange(levels: TypedLevel[]): void;
}

export function LevelRows({ levels, fault, onChange }: Props) {
  const { plan: say, tournament } = words();
  const [, row = "-1", faultyPart] = /^levels\[(\d+)\]\.?(.*)/.exec(fault?.field ?? "") ?? [];
  const problem = fault && (
    <p class="problem" role="alert">
      {fault.message}
    </p>
  );
  const set = (index: number, change: Partial<TypedLevel>) =>
    onChange(levels.map((level, at) => (at === index ? { ...level, ...change } : level)));
  return (
    <fieldset class="level-rows" aria-label={tournament.levels}>
      <p class="hint">{say.lengthsHint}</p>
      <span />
      {LEVEL_PARTS.map((part) => (
        <small key={part}>{say.levelParts[part]}</small>
      ))}
      <span />
      {levels.map((level, index) => (
        <Fragment key={index}>
          <small>{index + 1}</small>
          {LEVEL_PARTS.map((part) => (
            <input
              key={part}
              type="text"
              autocomplete="off"
              aria-label={`${tournament.levelNumber(index + 1)}: ${say.levelParts[part]}`}
              aria-invalid={index === Number(row) && (!faultyPart || part === faultyPart)}
              value={level[part]}
              onInput={(event) => set(index, { [part]: event.currentTarget.value })}
            />
          ))}
          {levels.length > 1 ? (
            <IconButton
              class="quiet"
              name="close"
              label={say.removeLevel(index + 1)}
              onClick={() => onChange(levels.filter((_, at) => at !== index))}
            />
          ) : (
            <span />
          )}
          {index === Number(row) && problem}
        </Fragment>
      ))}
      {!levels[Number(row)] && problem}
      <button
        type="button"
        class="add-level"
        disabled={levels.length >= MAX_LEVELS}
        onClick={() => onChange([...levels, ...levels.slice(-1)])}
      >
        {say.addLevel}
      </button>
    </fieldset>
  );
}
