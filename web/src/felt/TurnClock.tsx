import type { Turn } from "@riverlog/client/v1/view_pb";
import { secondsUntil, useServerNowMs } from "../ui/Countdown";
import { whole, words } from "../words/language";

/** The turn's own time runs down first, then the time bank. */
export function TurnClock({ turn, turnMs }: { turn: Turn; turnMs: number }) {
  const { felt, shell } = words();
  const nowMs = useServerNowMs();
  const bankMs = Number(turn.bankDeadlineMs - turn.deadlineMs);
  const inBank = bankMs > 0 && nowMs >= turn.deadlineMs;
  const [endMs, spanMs] = inBank ? [turn.bankDeadlineMs, bankMs] : [turn.deadlineMs, turnMs];
  const left = Math.min(Math.max((Number(endMs) - nowMs) / spanMs, 0), 1);
  const seconds = shell.seconds(whole(secondsUntil(endMs, nowMs)));
  return (
    <>
      <span class={`clock ${inBank ? "bank" : ""}`} style={{ "--left": left }} />
      <span class={`tag time ${inBank ? "bank" : ""}`} role="timer">
        {inBank && <span class="bank-label">{felt.timeBank} </span>}
        {seconds}
        {!inBank && bankMs > 0 && (
          <small title={felt.timeBank}> +{whole(Math.ceil(bankMs / 1_000))}</small>
        )}
      </span>
    </>
  );
}
