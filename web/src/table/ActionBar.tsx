/** The player's turn. It offers exactly the turn's legal actions. */

import { ActionKind } from "@riverlog/client/v1/game_pb";
import type { LegalAction, SeatView, Turn } from "@riverlog/client/v1/view_pb";
import { useRef, useState } from "preact/hooks";
import { clamp } from "../amounts";
import type { WatchedTable } from "../room/table";
import { useTask } from "../ui/Form";
import { AmountInput, isWithin } from "../ui/fields";
import { useGuard } from "../ui/guard";
import { leaveOnEscape, useShortcuts } from "../ui/shortcuts";
import { whole, words } from "../words/language";

const POT_SHARES = [
  ["1/2", 2n],
  ["3/4", 3n],
  ["", 4n],
] as const;

interface Props {
  table: WatchedTable;
  turn: Turn;
  seat: SeatView;
  totalPot: bigint;
  stake: bigint;
  amountLabel: string;
  live: boolean;
  hasKeys: boolean;
}

export function ActionBar(props: Props) {
  const { table, turn, seat, totalPot, stake, amountLabel, live, hasKeys } = props;
  const { actions, table: say, felt } = words();
  const legal = (...kinds: ActionKind[]) => turn.actions.find(({ kind }) => kinds.includes(kind));
  const fold = legal(ActionKind.FOLD);
  const stay = legal(ActionKind.CHECK, ActionKind.CALL);
  const raise = legal(ActionKind.BET, ActionKind.RAISE);
  const allIn = legal(ActionKind.ALL_IN);
  const range = raise && { min: raise.minAmount, max: raise.maxAmount };

  const [amount, setAmount] = useState(raise?.minAmount);
  const push = !raise || amount === allIn?.minAmount ? allIn : raise;
  const canPush = push !== undefined && (!range || isWithin(amount, range));
  const form = useRef<HTMLFormElement>(null);
  const { busy, run } = useTask();
  const guard = useGuard(`${live}`);

  function act(action: LegalAction | undefined) {
    if (!action || !guard.ready || !table.api.state.live) return;
    void run(() =>
      table.api.act(action.kind, action === raise ? amount : action.minAmount, { turn }),
    );
  }

  const toAmount = () => form.current?.querySelector<HTMLElement>("input, [type=submit]")?.focus();
  useShortcuts(
    hasKeys && guard.ready ? { f: () => act(fold), c: () => act(stay), r: toAmount } : {},
  );

  const presets: [string, bigint][] = range
    ? [
        [say.min, range.min],
        ...POT_SHARES.map(([share, quarters]): [string, bigint] => [
          share ? say.potShare(share) : felt.pot,
          clamp(
            seat.bet + seat.toCall + ((totalPot + seat.toCall) * quarters) / 4n,
            range.min,
            range.max,
          ),
        ]),
      ]
    : [];
  // Under a pot limit, the pot is the most that there is to choose.
  if (range && allIn) presets.push([actions[ActionKind.ALL_IN], range.max]);

  return (
    <form
      ref={form}
      class="action-bar"
      aria-label={say.yourActions}
      aria-busy={busy}
      {...guard.props}
      aria-disabled={busy || guard.props["aria-disabled"]}
      onKeyDown={leaveOnEscape}
      onSubmit={(event) => {
        event.preventDefault();
        if (canPush) act(push);
      }}
    >
      {range && (
        <div class="sizing">
          <div class="presets">
            {presets.map(([label, preset]) => (
              <button
                key={label}
                type="button"
                aria-pressed={preset === amount}
                onClick={() => setAmount(preset)}
              >
                {label}
              </button>
            ))}
          </div>
          <AmountInput
            label={amountLabel}
            value={amount}
            range={range}
            step={stake}
            onChange={setAmount}
          />
        </div>
      )}
      <div class="moves">
        {fold && (
          <button
            type="button"
            class="fold"
            data-key="F"
            aria-keyshortcuts="F"
            onClick={() => act(fold)}
          >
            {actions[fold.kind]}
          </button>
        )}
        {stay && (
          <button
            type="button"
            class="stay"
            data-key="C"
            aria-keyshortcuts="C"
            onClick={() => act(stay)}
          >
            {actions[stay.kind]} {stay.minAmount > 0n && <Price amount={stay.minAmount} />}
          </button>
        )}
        {push && (
          <button type="submit" class="primary push" data-key="R" disabled={!canPush}>
            {push.kind === ActionKind.RAISE ? say.raiseTo : actions[push.kind]}{" "}
            <Price amount={amount ?? push.minAmount} />
          </button>
        )}
      </div>
    </form>
  );
}

/** Never rounded: a long one gets smaller type. */
function Price({ amount }: { amount: bigint }) {
  const text = whole(amount);
  return <b style={{ "--characters": text.length }}>{text}</b>;
}
