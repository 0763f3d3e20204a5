/** Small forms that are described as data: in a dialog for a change, or in a bar for a filter. */

import { Reason, Refusal } from "@riverlog/client";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { duration, readWhole } from "../words/language";
import { Dialog } from "./Dialog";
import { Form } from "./Form";

export type Option = readonly [value: string | number, label: string];

export interface Question {
  label: string;
  type?: "date" | "datetime-local" | "checkbox";
  /** The first is chosen at the start. */
  options?: readonly Option[];
  optional?: boolean;
}

export type Answers<Name extends string> = Record<Name, string>;
export type Questions<Name extends string> = Record<Name, Question>;

export const lengths = (...minutes: number[]): Option[] =>
  minutes.map((each) => [each, duration(each)]);

export function amountOf(typed: string): bigint {
  const amount = readWhole(typed);
  if (amount === undefined) throw new Refusal({ reason: Reason.INVALID_FIELD, field: "amount" });
  return amount;
}

export function firstAnswers<Name extends string>(questions: Questions<Name>): Answers<Name> {
  const entries = Object.entries<Question>(questions);
  const first = entries.map(([name, { options }]) => [name, String(options?.[0]?.[0] ?? "")]);
  return Object.fromEntries(first);
}

function useAnswers<Name extends string>(
  questions: Questions<Name>,
  first = firstAnswers(questions),
) {
  const [answers, setAnswers] = useState(first);
  const inputs = Object.entries<Question>(questions).map(([name, question]) => (
    <Input
      key={name}
      {...question}
      value={answers[name as Name]}
      onChange={(value) => setAnswers((before) => ({ ...before, [name]: value }))}
    />
  ));
  return { answers, inputs };
}

interface InputProps extends Question {
  value: string;
  /** Why the value was refused. */
  problem?: string;
  onChange(value: string): void;
}

export function Input(props: InputProps) {
  const { label, type, options, optional, value, problem, onChange } = props;
  if (type === "checkbox") {
    return (
      <label class="check">
        <input
          type="checkbox"
          required={!optional}
          onChange={(event) => onChange(event.currentTarget.checked ? "yes" : "")}
        />
        <span>{label}</span>
      </label>
    );
  }
  return (
    // biome-ignore lint/a11y/noLabelWithoutControl: It holds one control or the other.
    <label class="field">
      <span>{label}</span>
      {options ? (
        <select value={value} onChange={(event) => onChange(event.currentTarget.value)}>
          {options.map(([each, text]) => (
            <option key={each} value={each}>
              {text}
            </option>
          ))}
        </select>
      ) : (
        <input
          type={type ?? "text"}
          autocomplete="off"
          required={!optional}
          aria-invalid={problem ? true : undefined}
          value={value}
          onInput={(event) => onChange(event.currentTarget.value)}
        />
      )}
      {problem && (
        <span class="problem" role="alert">
          {problem}
        </span>
      )}
    </label>
  );
}

export interface AskProps<Name extends string> {
  label: string;
  /** What the change is about, so that nobody acts on the wrong row. */
  about?: string;
  hint?: string;
  questions: Questions<Name>;
  /** What it gives, if anything, is shown in place of the form. */
  act(answers: Answers<Name>): Promise<ComponentChildren>;
  /** Called once the dialog has closed after a change. */
  onDone(): void;
}

/** A button that asks some questions, and then acts. */
export function AskButton<Name extends string>(props: AskProps<Name>) {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <button type="button" onClick={() => setOpen(true)}>
        {props.label}
      </button>
      {isOpen && <AskDialog {...props} onClose={() => setOpen(false)} />}
    </>
  );
}

function AskDialog<Name extends string>(props: AskProps<Name> & { onClose(): void }) {
  const { label, about, hint, questions, act, onDone, onClose } = props;
  const { answers, inputs } = useAnswers(questions);
  const [outcome, setOutcome] = useState<ComponentChildren>();
  function finish() {
    onClose();
    onDone();
  }
  async function submit() {
    const shown = await act(answers);
    if (shown) setOutcome(shown);
    else finish();
  }
  return (
    <Dialog title={label} onClose={outcome ? finish : onClose}>
      {outcome ?? (
        <Form submit={label} onSubmit={submit}>
          {about && <bdi class="strong">{about}</bdi>}
          {hint && <p class="hint">{hint}</p>}
          {inputs}
        </Form>
      )}
    </Dialog>
  );
}

/** A bar of filters, and what was last asked of it. `round` grows each time. */
export function useFilter<Name extends string>(
  submit: string,
  questions: Questions<Name>,
  first: Partial<Answers<Name>> = {},
) {
  const { answers, inputs } = useAnswers(questions, { ...firstAnswers(questions), ...first });
  const [sent, setSent] = useState({ asked: answers, round: 0 });
  function ask(event: Event) {
    event.preventDefault();
    setSent(({ round }) => ({ asked: answers, round: round + 1 }));
  }
  const bar = (
    <form class="panel filters" onSubmit={ask}>
      {inputs}
      <button type="submit" class="primary">
        {submit}
      </button>
    </form>
  );
  const again = () => setSent(({ asked, round }) => ({ asked, round: round + 1 }));
  return { ...sent, bar, again };
}
