/** Defining a tournament: in brief for a player's private one, and in full for an operator's. */

import { Reason } from "@riverlog/client";
import { Game, MinRaise } from "@riverlog/client/v1/game_pb";
import type { Structure } from "@riverlog/client/v1/tournament_pb";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { asRefusal } from "../client";
import { Form } from "../ui/Form";
import { CheckField } from "../ui/fields";
import { Pending, useAnswer } from "../ui/loading";
import { Input, lengths, type Option, type Question } from "../ui/questions";
import { clockTime, timeZone, whole, words } from "../words/language";
import { explain } from "../words/refusals";
import { LevelRows } from "./LevelRows";
import {
  type Draft,
  FIRST_DRAFT,
  type Plan,
  readPlan,
  type TypedLevel,
  typedLevel,
  Unreadable,
} from "./plan";
import { api } from "./view";

const SEAT_COUNTS = [9, 8, 7, 6, 5, 4, 3, 2];
const REPEATS_IN_MINUTES = [15, 30, 60, 120, 360, 1_440, 10_080];

type Field = readonly [name: keyof Draft, question: Question];

interface Props {
  /** For an operator: with a fee, a guarantee, repeats, own levels and prizes, and a reason. */
  full?: boolean;
  submit: string;
  onSubmit(plan: Plan, why: string): Promise<unknown>;
}

export function PlanForm({ full = false, submit, onSubmit }: Props) {
  const { plan: say, staff, tournament } = words();
  const loading = useAnswer(() => api.listStructures({}));
  const [draft, setDraft] = useState(FIRST_DRAFT);
  const [levels, setLevels] = useState<TypedLevel[]>();
  const [fault, setFault] = useState<{ field: string; message: string }>();
  const frame = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (fault) frame.current?.querySelector(".problem")?.scrollIntoView({ block: "center" });
  }, [fault]);
  if (!loading.answer) return <Pending {...loading} />;

  const { structures } = loading.answer;
  const set = (change: Partial<Draft>) => setDraft((before) => ({ ...before, ...change }));
  const terms = termsToAsk(draft, full, structures);
  const stack: Field[] = levels ? [["starting_stack", { label: tournament.startingStack }]] : [];
  const last: Field[] = full
    ? [
        ["prizes_bp", { label: say.prizes, optional: true }],
        ["why", { label: staff.why }],
      ]
    : [];
  const faultyName = fault && nameOf(fault.field);

  async function send() {
    setFault(undefined);
    try {
      await onSubmit(readPlan(draft, levels), draft.why);
    } catch (failure) {
      const found = failure instanceof Unreadable ? failure : faultOf(failure);
      const shown = [...terms, ...stack, ...last].map(([name]): string => name);
      if (![...shown, levels && "levels"].includes(nameOf(found.field))) throw failure;
      setFault(found);
    }
  }

  function chooseOwnLevels(own: boolean) {
    const from = structures.find(({ name }) => name === draft.structure);
    setLevels(own ? from?.levels.map(typedLevel) : undefined);
    set({ starting_stack: String(from?.startingStack ?? "") });
  }

  const input = ([name, question]: Field) => (
    <Input
      key={name}
      {...question}
      value={draft[name]}
      problem={name === faultyName ? fault?.message : undefined}
      onChange={(value) => set({ [name]: value })}
    />
  );
  return (
    <div ref={frame} class="plan">
      <Form submit={submit} onSubmit={send}>
        {!full && <p class="hint">{say.privateHint}</p>}
        <div class="plan-fields">{terms.map(input)}</div>
        {full && !draft.scheduled && (
          <CheckField
            label={say.openNext}
            checked={!draft.once}
            onChange={(on) => set({ once: on ? "" : "yes" })}
          />
        )}
        {full && (
          <CheckField label={say.ownLevels} checked={Boolean(levels)} onChange={chooseOwnLevels} />
        )}
        {stack.map(input)}
        {levels && (
          <LevelRows
            levels={levels}
            fault={faultyName === "levels" ? fault : undefined}
            onChange={setLevels}
          />
        )}
        {last.map(input)}
      </Form>
    </div>
  );
}

const nameOf = (field: string) => field.replace(/[[.].*/, "");

function faultOf(failure: unknown) {
  const { reason, field } = asRefusal(failure).error;
  const named = reason === Reason.GUARANTEE_NOT_COVERED ? "guarantee" : field;
  return { field: named.replace(/^plan\./, ""), message: explain(failure) };
}

function termsToAsk({ scheduled }: Draft, full: boolean, structures: Structure[]): Field[] {
  const { plan: say, games, lobby, tournament } = words();
  const optional = (label: string) => ({ label, optional: true });
  const only = (condition: unknown, ...fields: Field[]) => (condition ? fields : []);
  const choice = (label: string, ...options: Option[]) => ({ label, options });
  return [
    ["name", { label: say.name }],
    ["buy_in", { label: say.buyIn }],
    ...only(full, ["fee", optional(say.fee)], ["guarantee", optional(say.guarantee)]),
    ["scheduled", choice(say.kind, ["", say.whenFull], ["yes", say.atTime])],
    ...only(!scheduled, ["max_entries", { label: say.players }]),
    ...only(
      scheduled,
      ["starts_ms", { label: say.startsAt(timeZone()), type: "datetime-local" }],
      ["min_entries", optional(say.minEntries)],
      ["max_entries", optional(say.maxEntries)],
      ["late_entry_levels", optional(say.lateEntryLevels)],
      ["re_entries", optional(say.reEntries)],
    ),
    ...only(scheduled && full, [
      "repeat_ms",
      choice(tournament.repeats, [0, say.never], ...lengths(...REPEATS_IN_MINUTES)),
    ]),
    [
      "seats",
      choice(tournament.seats, ...SEAT_COUNTS.map((seats): Option => [seats, whole(seats)])),
    ],
    [
      "game",
      choice(
        games.game,
        ...[Game.HOLDEM, Game.OMAHA].map((game): Option => [game, games.names[game]]),
      ),
    ],
    ...only(full, [
      "min_raise",
      choice(lobby.minRaise, [MinRaise.DOUBLE, lobby.double], [MinRaise.STANDARD, lobby.standard]),
    ]),
    ["structure", choice(say.structure, ...structures.map(described))],
  ];
}

function described({ name, startingStack, levels }: Structure): Option {
  const { plan: say } = words();
  const known: Record<string, string> = say.structures;
  const pace = say.describe(whole(startingStack), clockTime(levels[0]?.lengthMs ?? 0));
  return [name, `${known[name] ?? name}: ${pace}`];
}
