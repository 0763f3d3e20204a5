/** Choices in advance. Each has a place of its own, and whatever the table may yet play is shown. */

import type { TableState } from "@riverlog/client";
import { ActionKind } from "@riverlog/client/v1/game_pb";
import { Choice } from "@riverlog/client/v1/table_pb";
import { holdsCards, isStaying } from "../room/seat";
import type { WatchedTable } from "../room/table";
import { useGuard } from "../ui/guard";
import { complain } from "../ui/Notices";
import { brief, words } from "../words/language";

const CHOICES = [Choice.CHECK_FOLD, Choice.CHECK, Choice.CALL, Choice.CALL_ANY];

interface Props {
  table: WatchedTable;
  state: TableState;
}

export function choiceName(choice: Choice, price: bigint): string {
  const { actions, table: say } = words();
  if (choice === Choice.CHECK_FOLD) return say.checkFold;
  if (choice === Choice.CHECK) return actions[ActionKind.CHECK];
  if (choice === Choice.CALL_ANY) return say.callAny;
  return price ? `${actions[ActionKind.CALL]} ${brief(price)}` : actions[ActionKind.CALL];
}

export function AdvanceBar({ table, state }: Props) {
  const { table: say } = words();
  const { view, seat, turn, choice, earlierChoice } = state;
  const mayChoose =
    !turn && view.hand?.turn !== undefined && holdsCards(state) && isStaying(state) && !seat?.allIn;
  if (!mayChoose && !choice && !earlierChoice) return null;
  return (
    <section class="advance" aria-label={say.inAdvance}>
      {CHOICES.map((each) => (
        <ChoiceButton key={each} table={table} state={state} choice={each} mayChoose={mayChoose} />
      ))}
      {earlierChoice && earlierChoice !== choice ? (
        <p role="status">{say.stillStands(choiceName(earlierChoice, 0n))}</p>
      ) : null}
    </section>
  );
}

function ChoiceButton(props: Props & { choice: Choice; mayChoose: boolean }) {
  const { table, state, choice, mayChoose } = props;
  const { hand } = state.view;
  const toCall = state.seat?.toCall ?? 0n;
  const chosen = choice === state.choice;
  const fits = choice === Choice.CALL ? toCall > 0n : choice !== Choice.CHECK || !toCall;
  // A new price changes what each choice comes to, and a second tap would undo the first.
  const guard = useGuard(`${hand?.handId} ${hand?.street} ${toCall} ${state.live} ${chosen}`);
  const toggle = () =>
    table.api.chooseInAdvance(chosen ? Choice.UNSPECIFIED : choice, toCall).catch(complain);
  return (
    <button
      type="button"
      disabled={!chosen && !(mayChoose && fits)}
      aria-pressed={chosen || (choice === state.earlierChoice && "mixed")}
      onClick={toggle}
      {...guard.props}
    >
      {choiceName(choice, toCall)}
    </button>
  );
}
