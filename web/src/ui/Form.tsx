/** Forms and buttons that start a request: one at a time, and never failing in silence. */

import type { Refusal } from "@riverlog/client";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { asRefusal } from "../client";
import { explain } from "../words/refusals";
import { complain } from "./Notices";

export function useTask(failed: (refusal: Refusal) => void = complain) {
  const [busy, setBusy] = useState(false);
  const running = useRef(false);
  async function run(task: () => Promise<unknown>): Promise<void> {
    if (running.current) return;
    running.current = true;
    setBusy(true);
    try {
      await task();
    } catch (failure) {
      failed(asRefusal(failure));
    } finally {
      running.current = false;
      setBusy(false);
    }
  }
  return { busy, run };
}

/** Not `disabled`, which would drop the focus. */
const whileBusy = (busy: boolean) => ({ "aria-busy": busy, "aria-disabled": busy || undefined });

interface FormProps {
  submit: string;
  onSubmit(): Promise<unknown>;
  ready?: boolean;
  children?: ComponentChildren;
}

export function Form({ submit, onSubmit, ready = true, children }: FormProps) {
  const [refusal, setRefusal] = useState<Refusal>();
  const { busy, run } = useTask(setRefusal);
  const form = useRef<HTMLFormElement>(null);
  // A small dialog scrolls, and the refusal may be out of sight.
  useLayoutEffect(() => {
    if (refusal) form.current?.querySelector(".problem")?.scrollIntoView({ block: "nearest" });
  }, [refusal]);
  function send(event: Event) {
    event.preventDefault();
    setRefusal(undefined);
    if (ready) void run(onSubmit);
  }
  return (
    <form ref={form} class="form" onSubmit={send}>
      {children}
      {refusal && <Problem failure={refusal} />}
      <button type="submit" class="primary" disabled={!ready} {...whileBusy(busy)}>
        {submit}
      </button>
    </form>
  );
}

export function Problem({ failure }: { failure: unknown }) {
  return (
    <p class="problem" role="alert">
      {explain(failure)}
    </p>
  );
}

interface ButtonProps {
  task(): Promise<unknown>;
  class?: string;
  disabled?: boolean;
  children: ComponentChildren;
}

export function TaskButton({ task, class: look, disabled, children }: ButtonProps) {
  const { busy, run } = useTask();
  return (
    <button
      type="button"
      class={look}
      disabled={disabled}
      {...whileBusy(busy)}
      onClick={() => run(task)}
    >
      {children}
    </button>
  );
}
