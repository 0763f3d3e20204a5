/** A tournament's plan as it is typed, and how it is read. What makes sense is for the server to say. */

import type { MessageInitShape } from "@bufbuild/protobuf";
import { Game, MinRaise } from "@riverlog/client/v1/game_pb";
import type { Level, TournamentPlanSchema } from "@riverlog/client/v1/tournament_pb";
import { clockTime, readWhole, words } from "../words/language";

export type Plan = MessageInitShape<typeof TournamentPlanSchema>;

const MAX_COUNT = 2 ** 32 - 1;

export const LEVEL_PARTS = ["small_blind", "big_blind", "ante", "length_ms", "break_ms"] as const;
export type TypedLevel = Record<(typeof LEVEL_PARTS)[number], string>;

/** By the names of the API's fields, so that a refusal finds its place. */
export const FIRST_DRAFT = {
  name: "",
  buy_in: "",
  fee: "",
  guarantee: "",
  scheduled: "",
  starts_ms: "",
  min_entries: "2",
  max_entries: "",
  seats: "9",
  game: String(Game.HOLDEM),
  min_raise: String(MinRaise.DOUBLE),
  structure: "regular",
  starting_stack: "",
  late_entry_levels: "",
  re_entries: "",
  prizes_bp: "",
  repeat_ms: "0",
  once: "",
  why: "",
};
export type Draft = typeof FIRST_DRAFT;

/** Text that is not what its field asks for. */
export class Unreadable extends Error {
  constructor(
    readonly field: string,
    message: string,
  ) {
    super(message);
  }
}

export function typedLevel(level: Level): TypedLevel {
  return {
    small_blind: String(level.smallBlind),
    big_blind: String(level.bigBlind),
    ante: String(level.ante),
    length_ms: clockTime(level.lengthMs),
    break_ms: level.breakMs ? clockTime(level.breakMs) : "",
  };
}

/** Without `levels`, the structure gives the stack and the levels. */
export function readPlan(draft: Draft, levels: TypedLevel[] | undefined): Plan {
  const amountAt = (field: keyof Draft) => amount(field, draft[field]);
  const countAt = (field: keyof Draft) => count(field, Number(amountAt(field)));
  const schedule = () => ({
    startsMs: time(draft.starts_ms),
    minEntries: countAt("min_entries"),
    lateEntryLevels: countAt("late_entry_levels"),
    reEntries: countAt("re_entries"),
    repeatMs: BigInt(draft.repeat_ms) * 60_000n,
  });
  return {
    name: draft.name.trim(),
    buyIn: amountAt("buy_in"),
    fee: amountAt("fee"),
    guarantee: amountAt("guarantee"),
    maxEntries: countAt("max_entries"),
    seats: Number(draft.seats),
    game: Number(draft.game),
    minRaise: Number(draft.min_raise),
    structure: draft.structure,
    prizesBp: shares(draft.prizes_bp),
    ...(draft.scheduled ? schedule() : { once: Boolean(draft.once) }),
    ...(levels && { startingStack: amountAt("starting_stack"), levels: levels.map(readLevel) }),
  };
}

function readLevel(level: TypedLevel, index: number) {
  const at = (part: keyof TypedLevel) => [`levels[${index}].${part}`, level[part]] as const;
  return {
    smallBlind: amount(...at("small_blind")),
    bigBlind: amount(...at("big_blind")),
    ante: amount(...at("ante")),
    lengthMs: lengthMs(...at("length_ms")),
    breakMs: lengthMs(...at("break_ms")),
  };
}

function amount(field: string, typed: string): bigint {
  const read = typed.trim() ? readWhole(typed) : 0n;
  if (read === undefined) throw new Unreadable(field, words().plan.notWhole);
  return read;
}

function count(field: string, value: number): number {
  if (value > MAX_COUNT) throw new Unreadable(field, words().plan.tooLarge);
  return value;
}

function lengthMs(field: string, typed: string): number {
  const parts = /^(\d*)((?::[0-5]\d){0,2})$/.exec(typed.trim());
  if (!parts) throw new Unreadable(field, words().plan.notLength);
  const units = (parts[2] ? parts[0] : `${parts[1]}:00`).split(":");
  return count(field, 1_000 * units.reduce((sum, unit) => sum * 60 + Number(unit), 0));
}

function time(typed: string): bigint {
  const timeMs = Date.parse(typed);
  if (!(timeMs > 0)) throw new Unreadable("starts_ms", words().plan.notTime);
  return BigInt(timeMs);
}

/** Either decimal mark will do, as only a space parts two shares. */
function shares(typed: string): number[] {
  return (typed.match(/\S+/g) ?? []).map((share) => {
    const digits = /^(\d{1,3}(?:[.,]\d{1,2})?)%?[,;]?$/.exec(share)?.[1];
    if (!digits) throw new Unreadable("prizes_bp", words().plan.notPercentages);
    return Math.round(Number(digits.replace(",", ".")) * 100);
  });
}
