import { useEffect, useState } from "preact/hooks";
import { client } from "../client";
import { whole, words } from "../words/language";

const TICK_MS = 200;

/** The server's time, drawing the caller again as it passes. */
export function useServerNowMs(): number {
  const [, setTicks] = useState(0);
  useEffect(() => {
    const ticker = setInterval(() => setTicks((ticks) => ticks + 1), TICK_MS);
    return () => clearInterval(ticker);
  }, []);
  return client.serverNowMs();
}

export function secondsUntil(deadlineMs: bigint, nowMs: number): number {
  return Math.max(0, Math.ceil((Number(deadlineMs) - nowMs) / 1_000));
}

export function Countdown({ deadlineMs }: { deadlineMs: bigint }) {
  const seconds = secondsUntil(deadlineMs, useServerNowMs());
  return (
    <span class="countdown" role="timer">
      {words().shell.seconds(whole(seconds))}
    </span>
  );
}
