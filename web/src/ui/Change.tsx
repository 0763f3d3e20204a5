import { signed } from "../words/language";

const LONG_FROM = 100_000_000n;

/** An amount won or lost. */
export function Change({ amount }: { amount: bigint }) {
  const tone = amount > 0n ? "gain" : amount < 0n ? "loss" : "hint";
  const isLong = amount >= LONG_FROM || -amount >= LONG_FROM;
  return <span class={isLong ? `${tone} long` : tone}>{signed(amount)}</span>;
}
