/** How long to wait before sending the same request again, and when to stop. */

import { bytesToHex, randomBytes } from "@noble/hashes/utils";
import { type Error as ApiError, Reason } from "./gen/riverlog/v1/errors_pb.js";

const FIRST_WAIT_MS = 250;
const LONGEST_WAIT_MS = 5_000;
/** A timer that is set for longer than this fires at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** For a request's `commandId`, by which the server knows a retry. */
export const newCommandId = (): string => bytesToHex(randomBytes(12));

/** Jitter keeps the clients of a restarted gateway from coming back all at once. */
export function waitMs(failures: number, error?: ApiError): number {
  if (error?.reason === Reason.RATE_LIMITED) return Number(error.limit ?? LONGEST_WAIT_MS);
  return Math.min(FIRST_WAIT_MS * 2 ** failures, LONGEST_WAIT_MS) * (0.5 + Math.random() / 2);
}

/** A rate limit with a long wait is the caller's to know: a page should say so, and not hang. */
export function isWorthRetrying(error: ApiError): boolean {
  return error.retryable && waitMs(0, error) <= LONGEST_WAIT_MS;
}

/** Returns the function that calls it off. `ms` may be infinite. */
export function after(ms: number, action: () => void): () => void {
  const timer = setTimeout(action, Math.min(ms, LONGEST_TIMER_MS));
  return () => clearTimeout(timer);
}

/** Ends early, with no error, when `signal` aborts. */
export function pause(ms: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const end = () => {
      callOff();
      signal.removeEventListener("abort", end);
      resolve();
    };
    const callOff = after(signal.aborted ? 0 : ms, end);
    signal.addEventListener("abort", end);
  });
}
