/** Commands that have no answer yet. Each keeps its id through retries and reconnections. */

import { create, type MessageInitShape } from "@bufbuild/protobuf";
import { Reason } from "../gen/riverlog/v1/errors_pb.js";
import { type Command, CommandSchema, type Result } from "../gen/riverlog/v1/table_pb.js";
import { encode, invalid, Refusal, unavailable } from "../refusal.js";
import { after, isWorthRetrying, newCommandId, waitMs } from "../retry.js";

export type Draft = Omit<MessageInitShape<typeof CommandSchema>, "$typeName">;

export const MAX_UNANSWERED = 256;
/** The gateway's refusal of an oversized message names no command, so none is sent. */
const MAX_COMMAND_BYTES = 4_096;
/** These have limits of their own, and a retry after the wait could undo the player's next wish. */
const TOLD_WHEN_TOO_FAST = [
  "chat",
  "sitIn",
  "setAutoTopUp",
  "setStraddle",
  "setRunTwice",
  "host",
  "joinWaitingList",
  "leaveWaitingList",
];
const NO_ANSWER = "The table has not answered. The command may or may not have been applied.";

interface Unanswered {
  command: Command;
  wanted(): boolean;
  failures: number;
  callOffRetry?(): void;
  settle(outcome: bigint | Refusal): void;
}

export class Outbox {
  private readonly unanswered = new Map<string, Unanswered>();
  private ended?: Refusal;

  constructor(
    private readonly write: (command: Command) => void,
    private readonly patienceMs: number,
  ) {}

  /** Gives the result's sequence number. A command that is no longer `wanted` is not sent again. */
  async send(draft: Draft, wanted = () => true): Promise<bigint> {
    if (this.ended) throw this.ended;
    const command = create(CommandSchema, { ...draft, id: draft.id ?? newCommandId() });
    if (encode(CommandSchema, command).length > MAX_COMMAND_BYTES) {
      throw invalid(command.kind.case ?? "", `A command holds at most ${MAX_COMMAND_BYTES} bytes.`);
    }
    if (this.unanswered.size >= MAX_UNANSWERED) {
      throw unavailable(`${MAX_UNANSWERED} commands have no answer yet.`);
    }
    return new Promise((resolve, reject) => {
      const entry: Unanswered = {
        command,
        wanted,
        failures: 0,
        settle: (outcome) => {
          this.unanswered.delete(command.id);
          callOffDeadline();
          entry.callOffRetry?.();
          if (outcome instanceof Refusal) reject(outcome);
          else resolve(outcome);
        },
      };
      const callOffDeadline = after(this.patienceMs, () => entry.settle(unavailable(NO_ANSWER)));
      this.unanswered.set(command.id, entry);
      this.write(command);
    });
  }

  sendAllAgain(): void {
    for (const entry of [...this.unanswered.values()]) this.sendAgain(entry);
  }

  answer({ commandId, error, seq }: Result): void {
    const entry = this.unanswered.get(commandId);
    if (!entry) return;
    const tooFast =
      error?.reason === Reason.RATE_LIMITED &&
      TOLD_WHEN_TOO_FAST.includes(entry.command.kind.case ?? "");
    if (error && isWorthRetrying(error) && !tooFast) {
      entry.callOffRetry?.();
      entry.callOffRetry = after(waitMs(entry.failures++, error), () => this.sendAgain(entry));
    } else {
      entry.settle(error ? new Refusal(error) : seq);
    }
  }

  end(refusal: Refusal): void {
    this.ended = refusal;
    this.refuseAll(refusal);
  }

  refuseAll(refusal: Refusal): void {
    for (const entry of [...this.unanswered.values()]) entry.settle(refusal);
  }

  private sendAgain(entry: Unanswered): void {
    entry.callOffRetry?.();
    if (entry.wanted()) this.write(entry.command);
    else entry.settle(unavailable(NO_ANSWER));
  }
}
