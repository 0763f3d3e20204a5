/** Choosing how much WIN to bring: within the table's range, and within the wallet. */

import { Reason, Refusal } from "@riverlog/client";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { RefillButton } from "../account/Refill";
import { clamp, least, most } from "../amounts";
import { asRefusal, balance } from "../client";
import { Form } from "../ui/Form";
import { AmountField, isWithin, type Range } from "../ui/fields";
import { whole, words } from "../words/language";
import { explain } from "../words/refusals";

interface Props {
  label: string;
  submit: string;
  range: Range;
  stake: bigint;
  suggested: bigint;
  onSubmit(amount: bigint): Promise<unknown>;
  /** Chips at a table that are paid out first, and so count as the wallet does. */
  stack?: bigint;
  ready?: boolean;
  children?: ComponentChildren;
}

export function BuyInForm(props: Props) {
  const { label, submit, stake, suggested, onSubmit, ready = true, children } = props;
  const { wallet } = words();
  const inWallet = balance.value?.available;
  const available = inWallet === undefined ? undefined : inWallet + (props.stack ?? 0n);
  const [chosen, setChosen] = useState<{ amount?: bigint; stake: bigint }>();
  // Only the table knows what a returning player must bring, and that can be above its cap.
  const [owed, setOwed] = useState(0n);
  const min = owed || props.range.min;
  const cap = most(owed, props.range.max);
  const range = { min, max: least(cap, available ?? cap) };
  const amount = chosen?.stake === stake ? chosen.amount : clamp(suggested, min, range.max);

  async function buy() {
    try {
      await onSubmit(amount ?? 0n);
    } catch (failure) {
      const refusal = asRefusal(failure);
      if (refusal.reason === Reason.RETURNING_WITH_LESS) {
        setOwed(refusal.error.limit ?? 0n);
        setChosen(undefined);
      }
      throw refusal;
    }
  }

  const short = range.max < min;
  return (
    <Form submit={submit} onSubmit={buy} ready={ready && isWithin(amount, range)}>
      {children}
      {short ? (
        <>
          <p class="problem" role="alert">
            {explain(new Refusal({ reason: Reason.NOT_ENOUGH_WIN, limit: available }))}{" "}
            {explain(new Refusal({ reason: Reason.AMOUNT_TOO_SMALL, limit: min }))}
          </p>
          <RefillButton />
        </>
      ) : (
        <AmountField
          label={label}
          value={amount}
          range={range}
          step={stake}
          onChange={(amount) => setChosen({ amount, stake })}
        />
      )}
      {!short && inWallet !== undefined && (
        <p class="hint holds">{wallet.holds(whole(inWallet))}</p>
      )}
    </Form>
  );
}
