import type { TableState } from "@riverlog/client";
import { Countdown, useServerNowMs } from "../ui/Countdown";

/** The time left for whatever the viewer is asked: a turn and then its bank, or a seat's deadline. */
export function OwnClock({ state: { turn, seat } }: { state: TableState }) {
  const nowMs = useServerNowMs();
  const turnEndMs = turn && (nowMs < turn.deadlineMs ? turn.deadlineMs : turn.bankDeadlineMs);
  const deadlineMs = turnEndMs ?? seat?.deadlineMs;
  return deadlineMs ? <Countdown deadlineMs={deadlineMs} /> : null;
}
