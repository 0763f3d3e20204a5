import type { TableState } from "@riverlog/client";
import { ActionKind } from "@riverlog/client/v1/game_pb";
import { Choice } from "@riverlog/client/v1/table_pb";
import type { WatchedTable } from "../room/table";
import { complain } from "../ui/Notices";
import { whole, words } from "../words/language";

interface Props {
  table: WatchedTable;
  state: TableState;
  toCall: bigint;
}

export function AdvanceBar({ table, state, toCall }: Props) {
  const { actions, table: say } = words();
  const chosen = state.choice;
  const choices: [Choice, string][] = [
    [Choice.CHECK_FOLD, toCall ? actions[ActionKind.FOLD] : say.checkFold],
    toCall
      ? [Choice.CALL, `${actions[ActionKind.CALL]} ${whole(toCall)}`]
      : [Choice.CHECK, actions[ActionKind.CHECK]],
    [Choice.CALL_ANY, say.callAny],
  ];
  const toggle = (choice: Choice) =>
    table.api
      .chooseInAdvance(choice === chosen ? Choice.UNSPECIFIED : choice, toCall)
      .catch(complain);
  return (
    <section class="advance" aria-label={say.inAdvance}>
      {choices.map(([choice, label]) => (
        <button
          key={choice}
          type="button"
          aria-pressed={choice === chosen}
          onClick={() => toggle(choice)}
        >
          {label}
        </button>
      ))}
    </section>
  );
}
