/** A table whose gateway is the test, for what a working one seldom or never does. */

import { create } from "@bufbuild/protobuf";
import { vi } from "vitest";
import { Witness } from "../fairness/witness.js";
import { ErrorSchema, Reason } from "../gen/riverlog/v1/errors_pb.js";
import { type Command, ResultSchema } from "../gen/riverlog/v1/table_pb.js";
import type { Request } from "../play/connection.js";
import { Outbox } from "../play/outbox.js";
import { Shelf } from "../shelf.js";
import { Table } from "./table.js";
import { Watch } from "./watch.js";

export const PATIENCE_MS = 60_000;

export function errorOf(reason: Reason) {
  const retryable = reason === Reason.RATE_LIMITED || reason === Reason.UNAVAILABLE;
  return create(ErrorSchema, { reason, retryable, limit: 100n });
}

/** With the shelves of an earlier one, it is the same tab after a reload. */
export function scriptedTable({ shelf, tabShelf } = { shelf: new Shelf(), tabShelf: new Shelf() }) {
  const [requests, commands] = [[] as Request[], [] as Command[]];
  const outbox = new Outbox((command) => commands.push(command), PATIENCE_MS);
  const watch = new Watch("t", "", {
    ...{ playerId: "an", sendSeeds: true, patienceMs: PATIENCE_MS, outbox, shelf, tabShelf },
    witness: new Witness(shelf, "an"),
    send: (request) => requests.push(request),
    ended() {},
  });

  /** Accepts the latest command, or refuses it for `reason`. */
  async function answer(reason?: Reason, seq = 0n) {
    await vi.advanceTimersByTimeAsync(0);
    const error = reason && errorOf(reason);
    outbox.answer(
      create(ResultSchema, { commandId: commands.at(-1)?.id, seq, ...(error && { error }) }),
    );
    await vi.advanceTimersByTimeAsync(0);
  }

  return { table: new Table(watch), watch, outbox, requests, commands, answer };
}
