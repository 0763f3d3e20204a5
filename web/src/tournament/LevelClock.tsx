import { useServerNowMs } from "../ui/Countdown";
import { clockTime } from "../words/language";
import type { View } from "./view";

/** What is left of the level or the break. It stands still while the tournament's clock does. */
export function LevelClock({ view: { levelEndsMs, levelLeftMs } }: { view: View }) {
  const nowMs = useServerNowMs();
  const leftMs = levelEndsMs ? Number(levelEndsMs) - nowMs : Number(levelLeftMs);
  return (
    <span class="level-clock" role="timer">
      {clockTime(Math.max(leftMs, 0))}
    </span>
  );
}
