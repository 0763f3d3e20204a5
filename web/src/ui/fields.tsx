import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { clamp } from "../amounts";
import { readWhole, whole, words } from "../words/language";

type TextProps = Pick<
  JSX.InputHTMLAttributes<HTMLInputElement>,
  "autocomplete" | "maxLength" | "minLength" | "required"
> & { label: string; value: string; onChange(value: string): void; secret?: boolean };

export function TextField({ label, onChange, secret, ...input }: TextProps) {
  return (
    <label class="field">
      <span>{label}</span>
      <input
        {...input}
        type={secret ? "password" : "text"}
        onInput={(event) => onChange(event.currentTarget.value)}
      />
    </label>
  );
}

interface CheckProps {
  label: string;
  checked: boolean;
  disabled?: boolean;
  onChange(checked: boolean): void;
}

export function CheckField({ label, checked, disabled, onChange }: CheckProps) {
  return (
    <label class="check">
      <input
        type="checkbox"
        checked={checked}
        disabled={disabled}
        onChange={(e) => onChange(e.currentTarget.checked)}
      />
      <span>{label}</span>
    </label>
  );
}

export interface Range {
  min: bigint;
  max: bigint;
}

export function isWithin(amount: bigint | undefined, { min, max }: Range): amount is bigint {
  return amount !== undefined && amount >= min && amount <= max;
}

interface AmountProps {
  label: string;
  /** Undefined while the text is not a number. */
  value: bigint | undefined;
  range: Range;
  /** The slider moves in multiples of this, and still reaches both ends. */
  step: bigint;
  onChange(value: bigint | undefined): void;
}

export function AmountInput({ label, value, range, step, onChange }: AmountProps) {
  const [typed, setTyped] = useState<string>();
  const { min, max } = range;
  const notchOf = (amount: bigint) =>
    Number(amount === min ? min / step : (amount + step - 1n) / step);
  return (
    <div class="amount-input" style={{ "--characters": whole(max).length }}>
      <input
        type="text"
        inputMode="numeric"
        autocomplete="off"
        aria-label={label}
        aria-invalid={!isWithin(value, range)}
        value={typed ?? (value === undefined ? "" : whole(value))}
        onFocus={(event) => event.currentTarget.select()}
        onBlur={() => setTyped(undefined)}
        onInput={({ currentTarget }) => {
          setTyped(currentTarget.value);
          onChange(readWhole(currentTarget.value));
        }}
      />
      <input
        type="range"
        aria-label={label}
        aria-valuetext={whole(value ?? min)}
        min={notchOf(min)}
        max={notchOf(max)}
        value={notchOf(value ?? min)}
        onInput={(event) =>
          onChange(clamp(BigInt(event.currentTarget.valueAsNumber) * step, min, max))
        }
      />
    </div>
  );
}

export function AmountField(props: AmountProps) {
  const { min, max } = props.range;
  return (
    <div class="field">
      <span>{props.label}</span>
      <AmountInput {...props} />
      <small>{words().shell.between(whole(min), whole(max))}</small>
    </div>
  );
}
