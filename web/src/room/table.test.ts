import { create, type MessageInitShape } from "@bufbuild/protobuf";
import { beforeEach, expect, test } from "vitest";
import type { Connection, Request } from "../api/connection";
import { Outbox } from "../api/outbox";
import { Witness } from "../fairness/witness";
import { ErrorSchema, Reason } from "../gen/riverlog/v1/errors_pb";
import { Doubt } from "../gen/riverlog/v1/game_pb";
import { type Command, ResultSchema } from "../gen/riverlog/v1/table_pb";
import { type TableViewSchema, UpdateSchema } from "../gen/riverlog/v1/view_pb";
import { tabShelf } from "../storage";
import { WatchedTable } from "./table";

const doubt = Doubt.COMMITS_LOST;
const recovery = { id: "r", doubt, handNumber: 4n };
const error = (reason: Reason) =>
  create(ErrorSchema, { reason, retryable: reason === Reason.RATE_LIMITED });

beforeEach(() => {
  for (const key of tabShelf.keys("")) tabShelf.remove(key);
});

function open() {
  const [requests, commands] = [[] as Request[], [] as Command[]];
  const connection = { send: (request) => void requests.push(request) } as Connection;
  const outbox = new Outbox((command) => commands.push(command));
  const witness = new Witness(tabShelf, "an");
  const table = new WatchedTable("t", "", { playerId: "an", connection, outbox, witness });
  const snapshot = (
    lastSeq: bigint,
    view: Omit<MessageInitShape<typeof TableViewSchema>, "$typeName">,
  ) => {
    const seated = { tableId: "t", own: { seat: 1 }, table: { seats: [{ seat: 1 }], ...view } };
    table.apply(create(UpdateSchema, { snapshot: true, lastSeq, ...seated }));
  };
  return { table, snapshot, requests, commands, outbox };
}

test("a watch names its recovery, also after a reload, and goes on from a lower number", () => {
  const { table, snapshot, requests } = open();
  snapshot(90n, {});
  table.watch();
  expect(requests.at(-1)?.value).toMatchObject({ afterSeq: 90n, recoveryId: "" });
  table.watchEnded(error(Reason.CANNOT_RESUME));
  expect(requests.at(-1)?.value).not.toHaveProperty("afterSeq");
  snapshot(40n, { recovery });
  const reloaded = open();
  reloaded.table.watch();
  expect(reloaded.requests.at(-1)?.value).toMatchObject({ afterSeq: 40n, recoveryId: "r" });
  table.apply(create(UpdateSchema, { firstSeq: 41n, lastSeq: 42n, table: { recovery } }));
  expect(table.update.value?.lastSeq).toBe(42n);
});

test.each([
  ["a voided hand", 3n, { number: 3n, voided: true }, { doubt, voided: 3n }],
  ["nothing between hands", 3n, { number: 3n, over: true }, { doubt }],
  ["lost hands", 9n, { number: 3n, voided: true }, { doubt, voided: 3n, undoneFrom: 4n }],
  ["what it cannot tell", 3n, { number: 5n }, { doubt, voided: "unknown" }],
])("a recovery reports %s", (_, number, hand, setback) => {
  const { table, snapshot } = open();
  snapshot(90n, { hand: { number } });
  snapshot(38n, { hand: { number: 3n } });
  snapshot(40n, { hand, recovery });
  expect(table.setback.value).toEqual(setback);
});

test("a recovery from before the first look is no news", () => {
  const { table, snapshot } = open();
  snapshot(40n, { recovery });
  snapshot(50n, { recovery });
  expect(table.setback.value).toBeUndefined();
});

test("a table that is gone stops calling the player", () => {
  const { table, snapshot } = open();
  snapshot(90n, { hand: { turn: { seat: 1 } } });
  table.watchEnded(error(Reason.TABLE_NOT_FOUND));
  expect([table.update.value, table.setback.value]).toEqual([undefined, "tableGone"]);
});

test("a replaced deck gets a new seed", () => {
  const { snapshot, commands } = open();
  snapshot(90n, { hand: { number: 3n }, nextCommitment: Uint8Array.of(1) });
  snapshot(40n, { hand: { number: 3n }, nextCommitment: Uint8Array.of(2), recovery });
  expect(commands.map(({ seed }) => seed?.commitment[0])).toEqual([1, 2]);
  expect(commands[0]?.seed?.value).not.toEqual(commands[1]?.seed?.value);
});

test("sitting in too often is told, and not tried again behind the player's back", async () => {
  const { table, commands, outbox } = open();
  const sitting = table.send({ case: "sitIn", value: {} });
  outbox.answer(
    create(ResultSchema, { commandId: commands[0]?.id, error: error(Reason.RATE_LIMITED) }),
  );
  await expect(sitting).rejects.toMatchObject({ reason: Reason.RATE_LIMITED });
});
