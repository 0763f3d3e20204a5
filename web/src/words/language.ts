/** The chosen language: its words, and its way with numbers and dates. */

import { computed, effect, signal } from "@preact/signals";
import type { TableSettings } from "@riverlog/client/v1/game_pb";
import { keepPreference, readPreference } from "../storage";
import { account } from "./account";
import { care } from "./care";
import { felt } from "./felt";
import { games } from "./games";
import { history } from "./history";
import { lobby } from "./lobby";
import { security } from "./security";
import { shell } from "./shell";
import { staff } from "./staff";
import { table } from "./table";
import { tournaments } from "./tournaments";

export type Language = "en" | "vi";

const KEY = "riverlog.language";
const COMPACT_FROM = 10_000_000n;
const MAX_DIGITS = 18;

const preferred = [readPreference<string>(KEY), ...navigator.languages]
  .map((tag) => tag?.slice(0, 2))
  .find((tag) => tag === "en" || tag === "vi");

export const language = signal<Language>(preferred ?? "en");

effect(() => {
  document.documentElement.lang = language.value;
});

export function chooseLanguage(chosen: Language): void {
  language.value = chosen;
  keepPreference(KEY, chosen);
}

const vocabulary = computed(() => {
  const { value: tag } = language;
  return {
    ...shell[tag],
    ...account[tag],
    ...lobby[tag],
    ...felt[tag],
    ...games[tag],
    ...table[tag],
    ...history[tag],
    ...security[tag],
    ...care[tag],
    ...staff[tag],
    ...tournaments[tag],
  };
});

/** A component that calls this is drawn again when the language changes. */
export const words = () => vocabulary.value;

const formats = computed(() => {
  const number = (options?: Intl.NumberFormatOptions) =>
    new Intl.NumberFormat(language.value, options);
  return {
    whole: number(),
    signed: number({ signDisplay: "exceptZero" }),
    compact: number({ notation: "compact", maximumSignificantDigits: 4 }),
    percent: number({ style: "percent", maximumFractionDigits: 2 }),
    moment: new Intl.DateTimeFormat(language.value, { dateStyle: "medium", timeStyle: "short" }),
  };
});

export const whole = (amount: bigint | number) => formats.value.whole.format(amount);
export const signed = (amount: bigint) => formats.value.signed.format(amount);
export const percent = (basisPoints: number) => formats.value.percent.format(basisPoints / 10_000);
export const moment = (timeMs: bigint) => formats.value.moment.format(Number(timeMs));
export const blinds = (stake: bigint, small = stake / 2n) =>
  `${whole(small)}\u00a0/\u00a0${whole(stake)}`;

/** At a tournament's table the small blind need not be half of the big one. */
export const blindsOf = (settings?: TableSettings) =>
  blinds(settings?.stake ?? 0n, settings?.tournament?.smallBlind);

/** A tournament's tables all have its name, and differ by their numbers. */
export function tableName(settings?: TableSettings): string {
  if (!settings?.tournament) return settings?.name ?? "";
  return `${settings.name} · ${words().tournament.tableNumber(settings.tournament.number)}`;
}

/** As a clock shows it: 4:05, or 1:04:05. */
export function clockTime(lengthMs: number): string {
  const seconds = Math.ceil(lengthMs / 1_000);
  const [hours, minutes] = [Math.floor(seconds / 3_600), Math.floor(seconds / 60) % 60];
  const parts = [...(hours ? [hours] : []), minutes, seconds % 60];
  return parts.map((part, index) => String(part).padStart(index ? 2 : 1, "0")).join(":");
}

/** What sets a table apart from the card room's own Hold'em; empty if nothing does. */
export function optionsOf(settings?: TableSettings): string {
  const { games: say } = words();
  const { game, ante, bigBlindAnte, straddle, runTwice } = settings?.options ?? {};
  return [
    game && say.names[game],
    ante && (bigBlindAnte ? say.bigBlindAnte : say.ante)(whole(ante)),
    straddle && say.straddle,
    runTwice && say.runTwice,
  ]
    .filter(Boolean)
    .join(" · ");
}

/** In the largest unit that it is a whole number of. */
export function duration(minutes: number): string {
  const units = [
    ["year", 525_960],
    ["day", 1_440],
    ["hour", 60],
  ] as const;
  const [unit, size] = units.find(([, each]) => minutes && minutes % each === 0) ?? ["minute", 1];
  const options = { style: "unit", unit, unitDisplay: "long" } as const;
  return new Intl.NumberFormat(language.value, options).format(minutes / size);
}

/** The device's time zone, in which all times are shown, with its present offset. */
export function timeZone(): string {
  const format = new Intl.DateTimeFormat(language.value, { timeZoneName: "shortOffset" });
  const offset = format.formatToParts().find(({ type }) => type === "timeZoneName");
  return `${format.resolvedOptions().timeZone} (${offset?.value})`;
}

/** For the felt, where there is no room for nine digits. */
export const brief = (amount: bigint) =>
  amount < COMPACT_FROM ? whole(amount) : formats.value.compact.format(amount);

/** Digits, grouped as the language does or not at all. A decimal mark is never skipped over. */
export function readWhole(text: string): bigint | undefined {
  const group = formats.value.whole.formatToParts(1e6).find(({ type }) => type === "group");
  const digits = text.replaceAll(group?.value ?? "", "").replaceAll(" ", "");
  return /^\d+$/.test(digits) && digits.length <= MAX_DIGITS ? BigInt(digits) : undefined;
}
