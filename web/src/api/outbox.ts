/** Commands that have no answer yet. Each keeps its id through retries and reconnections. */

import { create, type MessageInitShape } from "@bufbuild/protobuf";
import { Reason } from "../gen/riverlog/v1/errors_pb";
import { type Command, CommandSchema, type Result } from "../gen/riverlog/v1/table_pb";
import { Refusal, refusalFor } from "./refusal";
import { COMMAND_TRIES, newCommandId, waitMs } from "./retry";

export type Draft = Omit<MessageInitShape<typeof CommandSchema>, "id" | "$typeName">;

const MAX_UNANSWERED = 128;
/** These have limits of their own, and a retry after the wait could undo the player's next wish. */
const TOLD_WHEN_TOO_FAST = ["chat", "sitIn", "setAutoTopUp", "joinWaitingList", "leaveWaitingList"];

interface Unanswered {
  command: Command;
  wanted: () => boolean;
  failures: number;
  resolve(): void;
  reject(refusal: Refusal): void;
}

export class Outbox {
  private readonly unanswered = new Map<string, Unanswered>();

  constructor(private readonly write: (command: Command) => void) {}

  /** Settles with the answer. A command that is no longer `wanted` is not sent again. */
  send(draft: Draft, wanted = () => true): Promise<void> {
    if (this.unanswered.size >= MAX_UNANSWERED) {
      return Promise.reject(refusalFor(Reason.UNAVAILABLE));
    }
    const command = create(CommandSchema, { ...draft, id: newCommandId() });
    return new Promise((resolve, reject) => {
      this.unanswered.set(command.id, { command, wanted, failures: 0, resolve, reject });
      this.write(command);
    });
  }

  sendAllAgain(): void {
    for (const id of [...this.unanswered.keys()]) this.sendAgain(id);
  }

  answer({ commandId, error }: Result): void {
    const entry = this.unanswered.get(commandId);
    if (!entry) return;
    const tooFast =
      error?.reason === Reason.RATE_LIMITED &&
      TOLD_WHEN_TOO_FAST.includes(entry.command.kind.case ?? "");
    if (error?.retryable && !tooFast && ++entry.failures < COMMAND_TRIES) {
      setTimeout(() => this.sendAgain(commandId), waitMs(entry.failures, error));
      return;
    }
    this.unanswered.delete(commandId);
    if (error) entry.reject(new Refusal(error));
    else entry.resolve();
  }

  private sendAgain(id: string): void {
    const entry = this.unanswered.get(id);
    if (entry?.wanted()) {
      this.write(entry.command);
    } else {
      this.unanswered.delete(id);
      entry?.resolve();
    }
  }
}
